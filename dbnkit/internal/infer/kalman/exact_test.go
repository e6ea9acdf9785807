package kalman_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/kalman"
)

const tolerance = 1e-9

var families = map[string]traits{
	"plain": {}, "singular": {singular: true}, "diffuse": {diffuse: true}, "switched": {switched: true}, "driven": {driven: true},
	"continuous": {continuous: true, driven: true}, "singular and diffuse": {singular: true, diffuse: true},
	"generic": {singular: true, generic: true}, "generic and diffuse": {singular: true, diffuse: true, generic: true},
	"all but continuous": {singular: true, diffuse: true, switched: true, driven: true},
}

var exactly = dbnkit.Engine("kalman")

// sound panics on an error, which fails the test.
func sound[T any](value T, err error) T {
	dbnkit.Check(err)
	return value
}

func wantNear(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= within*max(1, math.Abs(got))) || math.IsInf(got, 0) != math.IsInf(want, 0) {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func cell(f dataframe.DataFrame, row int, column string) float64 {
	return f.Elem(row, slices.Index(f.Names(), column)).Float()
}

func eachNetwork(t *testing.T, seeds, steps int, check func(*testing.T, *network, *dbnkit.Model)) {
	for name, has := range families {
		for seed := range seeds {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				defer func() {
					if fault := recover(); fault != nil {
						t.Fatal(fault)
					}
				}()
				n := newNetwork(seed+1000*len(name), steps, has)
				check(t, n, sound(n.model()))
			})
		}
	}
}

// wantStep compares whatever a row of a result says about a step.
func (j *joint) wantStep(t *testing.T, what string, result dataframe.DataFrame, row, step int) {
	t.Helper()
	names, first := result.Names(), j.index(step, 0, 0)
	for a, name := range j.columns {
		if !slices.Contains(names, name+".mean") {
			continue
		}
		what := fmt.Sprintf("%s, step %d, %s", what, step, name)
		got, want := cell(result, row, name+".sd"), j.sd(first+a)
		if wantNear(t, what+" variance", got*got, want*want, tolerance); math.IsInf(want, 1) {
			continue
		}
		wantNear(t, what+" mean", cell(result, row, name+".mean"), j.mean(first+a), tolerance)
		for b, other := range j.columns {
			if column := "cov(" + name + "," + other + ")"; slices.Contains(names, column) && !math.IsInf(j.sd(first+b), 1) {
				wantNear(t, what+" "+column, cell(result, row, column), j.cov(first+a, first+b), tolerance)
			}
		}
	}
}

func TestMarginalsMatchTheJointGaussian(t *testing.T) {
	const steps = 6
	eachNetwork(t, 70, steps, func(t *testing.T, n *network, m *dbnkit.Model) {
		j, obs, loglik := n.joint(), n.frame(0, steps), 0.0
		whole := []dbnkit.Option{exactly, n.everyNode(), dbnkit.Covariances()}
		filtered, brief := sound(dbnkit.Filter(m, obs, whole...)), sound(dbnkit.Filter(m, obs, exactly))
		for step := range steps {
			if loglik += j.read(step); n.switched {
				loglik += math.Log(0.5)
			}
			j.wantStep(t, "Filter", filtered, step, step)
			j.wantStep(t, "Filter of hidden nodes", brief, step, step)
			if step == 2 && !n.switched && !n.continuous {
				future := dbnkit.Future(n.frame(3, steps).Select([]string{"u"}))
				ahead := sound(dbnkit.Predict(m, n.frame(0, 3), steps-3, append(whole, future)...))
				for row := range ahead.Nrow() {
					j.wantStep(t, "Predict", ahead, row, 3+row)
				}
			}
		}
		smoothed, brief := sound(dbnkit.Smooth(m, obs, whole...)), sound(dbnkit.Smooth(m, obs, exactly))
		for step := range steps {
			j.wantStep(t, "Smooth", smoothed, step, step)
			j.wantStep(t, "Smooth of hidden nodes", brief, step, step)
		}
		// With singular noise, the density depends on which readings are taken as free.
		if !n.singular {
			wantNear(t, "loglik", cell(sound(dbnkit.Score(m, obs)), 0, "loglik"), loglik, tolerance)
		}
		j.wantPath(t, m, obs, loglik)
	})
}

func (j *joint) wantPath(t *testing.T, m *dbnkit.Model, obs dataframe.DataFrame, logProb float64) {
	path, err := dbnkit.Decode(m, obs, exactly, j.everyNode())
	if !j.settled() {
		if err == nil || !strings.Contains(err.Error(), "diffuse") {
			t.Fatalf("an unsettled start was decoded: %v", err)
		}
		return
	}
	dbnkit.Check(err)
	for a := range j.means {
		wantNear(t, "the path", cell(path, a/len(j.columns), j.columns[a%len(j.columns)]), j.mean(a), tolerance)
	}
	if j.singular || j.diffuse {
		return
	}
	// Hidden nodes are maximised, and so is whatever has evidence below it.
	maximised := map[arc]bool{}
	for step := len(j.obs) - 1; step >= 0; step-- {
		for node, v := range slices.Backward(j.nodes) {
			counted := maximised[arc{node, step}]
			for d := 0; (counted || !v.observed) && d < len(v.columns); d++ {
				term, _ := j.condition(j.index(step, node, d), j.mean(j.index(step, node, d)))
				logProb += term
			}
			_, arcs := j.at(node, step)
			for _, p := range arcs {
				if counted || slices.ContainsFunc(j.obs[step][node], func(y float64) bool { return !math.IsNaN(y) }) {
					maximised[arc{p.node, step - p.lag}] = true
				}
			}
		}
	}
	wantNear(t, "logprob", cell(path, 0, "logprob"), logProb, tolerance)
}

func TestStreamsAndFixedLagsMatchTheJointGaussian(t *testing.T) {
	const steps, lag = 6, 2
	eachNetwork(t, 10, steps, func(t *testing.T, n *network, m *dbnkit.Model) {
		if n.switched {
			return // a stream may lack the switch, which makes it a switching model
		}
		j, stream := n.joint(), sound(dbnkit.NewStream(m, exactly, n.everyNode()))
		lagged := sound(dbnkit.Smooth(m, n.frame(0, steps), exactly, n.everyNode(), dbnkit.Lag(lag)))
		for first, size := 0, 1; first < steps; first, size = first+size, size+1 {
			pushed := sound(stream.Push(n.frame(first, first+size)))
			for step := first; step < first+size; step++ {
				j.read(step)
				if j.wantStep(t, "Push", pushed, step-first, step); step >= lag {
					j.wantStep(t, "Lag", lagged, step-lag, step-lag)
				}
			}
		}
	})
}

func TestPathSamplesHaveThePosteriorMoments(t *testing.T) {
	const steps, draws = 5, 1500
	eachNetwork(t, 4, steps, func(t *testing.T, n *network, m *dbnkit.Model) {
		j := n.joint()
		j.readAll()
		paths, err := dbnkit.SamplePaths(m, n.frame(0, steps), draws, exactly, n.everyNode())
		if !j.settled() {
			if err == nil || !strings.Contains(err.Error(), "diffuse") {
				t.Fatalf("an unsettled start was sampled: %v", err)
			}
			return
		}
		dbnkit.Check(err)
		samples := mat.NewDense(draws, len(j.means), nil)
		for a, name := range j.columns {
			for row, x := range paths.Col(name).Float() {
				samples.Set(row/steps, j.index(row%steps, 0, a), x)
			}
		}
		var cov mat.SymDense
		stat.CovarianceMatrix(&cov, samples, nil)
		within := func(what string, got, want, se float64) {
			if !(math.Abs(got-want) <= 5.5*se/math.Sqrt(draws)+1e-7) {
				t.Fatalf("%s is %v, want %v", what, got, want)
			}
		}
		for a := range j.means {
			within(fmt.Sprint("mean ", a), stat.Mean(mat.Col(nil, a, samples), nil), j.mean(a), j.sd(a))
			for b := range a + 1 {
				within(fmt.Sprint("covariance ", a, b), cov.At(a, b), j.cov(a, b), math.Hypot(j.sd(a)*j.sd(b), j.cov(a, b)))
			}
		}
	})
}

func wantSameFrames(t *testing.T, got, want dataframe.DataFrame) {
	t.Helper()
	for _, name := range want.Names() {
		values := got.Col(name).Float()
		for row, x := range want.Col(name).Float() {
			if strings.HasSuffix(name, ".sd") {
				x, values[row] = x*x, values[row]*values[row]
			}
			wantNear(t, fmt.Sprint(name, " in row ", row), values[row], x, tolerance)
		}
	}
}

func TestCheckpointsAndSharedLinksChangeNothing(t *testing.T) {
	const steps = 37
	eachNetwork(t, 15, steps, func(t *testing.T, n *network, m *dbnkit.Model) {
		obs := n.frame(0, steps)
		want := sound(dbnkit.Smooth(m, obs, exactly, n.everyNode()))
		kalman.ShrinkMemory(t)
		wantSameFrames(t, sound(dbnkit.Smooth(m, obs, exactly, n.everyNode())), want)
	})
}

// regression is a node's least squares on its parents and a constant, under the posterior.
func (j *joint) regression(node int) (weights, cov *mat.Dense) {
	v := j.nodes[node]
	dim, regressors := v.cases[0].weights.Dims()
	sums, rows := mat.NewDense(regressors+dim, regressors+dim, nil), 0.0
	parent := slices.ContainsFunc(j.nodes, func(child randomNode) bool {
		return slices.ContainsFunc(child.arcs, func(a arc) bool { return a.node == node })
	})
	for step := v.lag; step < len(j.obs); step++ {
		if !parent && !slices.ContainsFunc(j.obs[step][node], func(y float64) bool { return !math.IsNaN(y) }) {
			continue
		}
		var places []int // -1 for a known number
		var means []float64
		add := func(a arc) {
			for d := 0; a.node >= 0 && d < j.width(a); d++ {
				places, means = append(places, j.index(step-a.lag, a.node, d)), append(means, j.mean(j.index(step-a.lag, a.node, d)))
			}
			if a.node < 0 {
				places, means = append(places, -1), append(means, j.u[step-a.lag])
			}
		}
		for _, a := range v.arcs {
			add(a)
		}
		places, means, rows = append(places, -1), append(means, 1), rows+1
		add(arc{node, 0})
		sums.Apply(func(a, b int, sum float64) float64 {
			if places[a] >= 0 && places[b] >= 0 {
				sum += j.cov(places[a], places[b])
			}
			return sum + means[a]*means[b]
		}, sums)
	}
	if int(rows) < regressors+dim+1 {
		return nil, nil
	}
	weights, cov = &mat.Dense{}, &mat.Dense{}
	cross := sums.Slice(0, regressors, regressors, regressors+dim)
	dbnkit.Check(weights.Solve(sums.Slice(0, regressors, 0, regressors), cross))
	cov.Mul(cross.T(), weights)
	cov.Sub(sums.Slice(regressors, regressors+dim, regressors, regressors+dim), cov)
	return weights, scaled(1/rows, cov)
}

func TestAnEMStepIsTheRegressionUnderTheJointGaussian(t *testing.T) {
	const steps = 13
	compared := 0
	for seed := range 16 {
		n := newNetwork(seed, steps, traits{diffuse: seed%2 == 0})
		j := n.joint()
		if j.readAll(); !j.settled() {
			continue
		}
		fit := sound(dbnkit.Fit(sound(n.model()), n.frame(0, steps), dbnkit.Using("em"), dbnkit.MaxIter(1), dbnkit.Tol(0), dbnkit.Pseudocount(0)))
		for _, fitted := range fit.Model.Nodes() {
			weights, cov := j.regression(int(fitted.Name[0] - 'a'))
			if weights == nil {
				continue
			}
			got, what := fitted.CPD.Cases[0], fmt.Sprint("seed ", seed, ", node ", fitted.Name)
			for i, mean := range got.Mean {
				own := []float64{mean}
				if got.Weights != nil {
					own = append(slices.Clone(got.Weights[i]), mean)
				}
				for k, x := range own {
					wantNear(t, what+": a weight", x, weights.At(k, i), tolerance)
				}
				for k, x := range got.Cov[i] {
					wantNear(t, what+": a covariance", x, cov.At(i, k), tolerance)
				}
			}
			compared++
		}
	}
	if compared < 15 {
		t.Errorf("only %d nodes had rows enough", compared)
	}
}
