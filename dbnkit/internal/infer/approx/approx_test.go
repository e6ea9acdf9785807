package approx

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/partition"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/oracle"
)

var (
	bk, loopy           = driver.Opener(BoyenKoller), driver.Opener(Loopy)
	meanfield, sampling = driver.Opener(MeanField), driver.Opener(Gibbs)
)

type opener = func(*engine.Job) (driver.Runner, error)

var shapes = []oracle.Shape{{}, {Extreme: true}, {Positive: true}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// asOne puts all the discrete nodes in one cluster.
func asOne(open opener) opener {
	return func(job *engine.Job) (driver.Runner, error) {
		job.Clusters = [][]string{nil}
		for _, v := range job.Net.Nodes() {
			if v.Discrete() {
				job.Clusters[0] = append(job.Clusters[0], v.Name)
			}
		}
		return open(job)
	}
}

func apart(open opener) opener {
	return func(job *engine.Job) (driver.Runner, error) {
		job.Clusters = [][]string{}
		return open(job)
	}
}

func unsuited(err error) bool {
	var cause *engine.UnsuitedError
	return errors.As(err, &cause)
}

func TestOneClusterIsExact(t *testing.T) {
	refused := 0
	for seed := range 240 {
		c := oracle.Random(seed, shapes[seed%3])
		if err := c.Check(asOne(bk), 1e-9, engine.Filter, engine.Smooth, engine.Score, engine.Fit); err != nil {
			t.Fatalf("bk, seed %d: %v", seed, err)
		}
		err := errors.Join(c.Check(asOne(meanfield), 1e-9, engine.Smooth, engine.Score, engine.Fit), c.Check(asOne(sampling), 1e-9, engine.Smooth))
		if unsuited(err) {
			refused++
		} else if err != nil {
			t.Fatalf("chain by chain, seed %d: %v", seed, err)
		}
	}
	if refused > 10 {
		t.Errorf("%d cases were refused", refused)
	}
}

// isForest reports whether the unrolled factor graph has no loop.
func isForest(c oracle.Case) bool {
	b := base{Graph: must(factor.New(c.Job(engine.Smooth)))}
	all, nodes := b.slices(), len(c.Net.Variables)
	p := partition.New(nodes * b.Data.Longest())
	for position := range b.Data.Longest() {
		for _, f := range all[min(position, len(all)-1)].Factors {
			for i := 1; i < len(f.Scope); i++ {
				x, y := (position-f.Scope[0].Lag)*nodes+f.Scope[0].Variable, (position-f.Scope[i].Lag)*nodes+f.Scope[i].Variable
				if p.Of(x) == p.Of(y) {
					return false
				}
				p.Join(x, y)
			}
		}
	}
	return true
}

func TestLoopyIsExactWithoutLoops(t *testing.T) {
	forests := 0
	for seed := range 300 {
		if c := oracle.Random(seed, shapes[2*(seed%2)]); isForest(c) {
			forests++
			if err := c.Check(apart(loopy), 1e-6, engine.Smooth, engine.Fit); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
	if forests < 100 {
		t.Errorf("only %d cases have no loop", forests)
	}
}

func TestGibbsApproachesEnumeration(t *testing.T) {
	for seed := range 60 {
		c := oracle.Random(seed, shapes[2*(seed%2)])
		job := c.Job(engine.Smooth)
		job.Sweeps, job.Clusters = 1500, [][]string{}
		out, got := c.Output(false)
		e := must(sampling(job))
		if err := e.Smooth(out); err != nil {
			t.Fatal(seed, err)
		}
		stats, _, err := e.Expect()
		if gap := max(oracle.Gap(got.Flat(), c.Smooth().Flat()), oracle.Gap(oracle.Flatten(stats), oracle.Flatten(c.Expect()))); err != nil || gap > 0.06 {
			t.Errorf("seed %d: off by %.3g, %v", seed, gap, err)
		}
	}
}

func TestMeanFieldBoundRisesAndHolds(t *testing.T) {
	for seed := range 150 {
		c := oracle.Random(seed, shapes[seed%3])
		before := math.Inf(-1)
		for _, sweeps := range []int{1, 2, 3, 100} {
			job := c.Job(engine.Score)
			job.Sweeps = sweeps
			bound, exact := floats.Sum(must(must(apart(meanfield)(job)).Score())), floats.Sum(c.Score())
			if slack := 1e-9 * max(1, math.Abs(bound)); !(bound >= before-slack && bound <= exact+slack) {
				t.Fatalf("seed %d: after %d sweeps the bound goes from %v to %v, and the likelihood is %v", seed, sweeps, before, bound, exact)
			}
			before = bound
		}
	}
}

// No engine may call possible evidence impossible, or rule out a state that can occur, through zeros or underflow.
func TestEveryEngineGivesDistributions(t *testing.T) {
	for seed := range 200 {
		c := oracle.Random(seed, shapes[seed%2])
		for i, open := range []opener{bk, apart(bk), loopy, apart(loopy), meanfield, sampling} {
			job := c.Job(engine.Smooth)
			job.Sweeps = 25
			out, got := c.Output(false)
			if err := must(open(job)).Smooth(out); err != nil {
				t.Fatalf("seed %d, engine %d: %v", seed, i, err)
			}
			for node, rows := range got {
				for _, row := range rows {
					if floats.HasNaN(row) || c.Net.Variables[node].Discrete() && !(math.Abs(floats.Sum(row)-1) < 1e-9) {
						t.Fatalf("seed %d, engine %d, node %d: %v", seed, i, node, row)
					}
				}
			}
		}
	}
}

func TestStreamEqualsBatch(t *testing.T) {
	for seed := range 150 {
		c := oracle.Random(seed, shapes[2*(seed%2)])
		c = c.Steps(0, c.Data.Bounds[1])
		for i, open := range []opener{bk, apart(bk), loopy, apart(loopy)} {
			batch, want := c.Output(false)
			if err := must(open(c.Job(engine.Filter))).Filter(batch); err != nil {
				t.Fatal(err)
			}
			stepper := must(must(open(c.Job(engine.Stream))).(*driver.Run).NewStepper())
			out, got := c.Output(false)
			out.Logliks = make([]float64, c.Data.Steps())
			states := []engine.State{nil}
			for step := range c.Data.Steps() {
				states = append(states, must(stepper.Advance(last(states), step, step+1, out)))
			}
			loglik := must(must(open(c.Job(engine.Score))).Score())
			if gap := oracle.Gap(append(got.Flat(), floats.Sum(out.Logliks)), append(want.Flat(), loglik...)); gap > []float64{1e-12, 1e-12, 1e-5, 1e-5}[i] {
				t.Fatalf("seed %d, engine %d: off by %.3g", seed, i, gap)
			}
			if slices.ContainsFunc(last(states), func(x float64) bool { return math.IsInf(x, 0) || math.IsNaN(x) }) {
				t.Fatalf("seed %d: the state %v cannot be saved", seed, last(states))
			}
		}
	}
}

func TestSmoothFromAStateIsExactWithOneCluster(t *testing.T) {
	for seed := range 100 {
		c := oracle.Random(seed, shapes[seed%3])
		c = c.Steps(0, c.Data.Bounds[1])
		stepper, half := must(must(asOne(bk)(c.Job(engine.Stream))).(*driver.Run).NewStepper()), c.Data.Steps()/2
		out, got := c.Output(false)
		if err := stepper.SmoothFrom(must(stepper.Advance(nil, 0, half, out)), half, c.Data.Steps(), out); err != nil {
			t.Fatal(err)
		}
		for node, want := range c.Smooth() {
			if gap := oracle.Gap(slices.Concat(got[node][half:]...), slices.Concat(want[half:]...)); gap > 1e-9 {
				t.Fatalf("seed %d: off by %.3g", seed, gap)
			}
		}
	}
}

func TestMeanFieldDecodesExactlyAsOneAndScoresItsOwnPathApart(t *testing.T) {
	served := 0
	for seed := range 200 {
		c := oracle.Random(seed, shapes[seed%3])
		if err := c.Check(asOne(meanfield), 1e-9, engine.Decode); unsuited(err) {
			continue
		} else if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		served++
		out, path := c.Output(true)
		got := must(must(apart(meanfield)(c.Job(engine.Decode))).Decode(out))
		if _, given := c.Decode(path); !(oracle.Gap(got, given) < 1e-9) {
			t.Fatalf("seed %d: it reports %v for a path of %v", seed, got, given)
		}
	}
	if served < 100 {
		t.Errorf("only %d cases were served", served)
	}
}

func TestGibbsPathsFollowThePosterior(t *testing.T) {
	const draws = 1000
	for seed := range 20 {
		c := oracle.Random(seed, shapes[2])
		outputs, paths := make([]*engine.Output, draws), make([]oracle.Table, draws)
		for i := range outputs {
			outputs[i], paths[i] = c.Output(true)
		}
		if err := must(apart(sampling)(c.Job(engine.Sample))).SamplePaths(outputs); err != nil {
			t.Fatal(err)
		}
		for node, rows := range c.Smooth() {
			for step := 0; c.Net.Variables[node].Discrete() && step < len(rows); step++ {
				shares := make([]float64, len(rows[step]))
				for _, path := range paths {
					shares[int(path[node][step][0])] += 1.0 / draws
				}
				if oracle.Gap(shares, rows[step]) > 0.07 {
					t.Errorf("seed %d, node %d, step %d: drew %.3f, not %.3f", seed, node, step, shares, rows[step])
				}
			}
		}
	}
}
