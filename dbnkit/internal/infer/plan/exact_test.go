package plan

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/oracle"
)

var exactEngines = []string{Auto, "chain", "interface", "direct"}

func shapeOf(seed int) oracle.Shape {
	return oracle.Shape{Extreme: seed%4 == 3, Denormal: seed%5 == 4, Paths: 300, Nodes: 1 + seed%6, Steps: 7}
}

func opener(name string) func(*engine.Job) (driver.Runner, error) {
	return func(job *engine.Job) (driver.Runner, error) { return Open(job, name) }
}

var verbs = []engine.Verb{engine.Score, engine.Filter, engine.Smooth, engine.Decode, engine.Fit}

// Only "chain" may refuse a graph.
func TestExactEnginesEqualEnumeration(t *testing.T) {
	chains := 0
	for seed := 1000; seed < 1400; seed++ {
		c := oracle.Random(seed, shapeOf(seed))
		for _, name := range exactEngines {
			for _, verb := range verbs {
				switch err := c.Check(opener(name), 1e-10, verb); {
				case name == "chain" && engine.IsUnsuited(err):
				case err != nil:
					t.Errorf("seed %d, %s: %.300v", seed, name, err)
				case name == "chain":
					chains++
				}
			}
		}
	}
	if chains < 200 {
		t.Errorf("engine chain served only %d jobs", chains)
	}
}

// These trees are large enough for the cores to share.
func TestDirectEqualsInterfaceOnLongerSequences(t *testing.T) {
	for seed := range 25 {
		c := oracle.Random(seed, oracle.Shape{Extreme: seed%4 == 3, Paths: 3e4, Steps: 16})
		var answers [2][]float64
		for i, name := range []string{"interface", "direct"} {
			out, table := c.Output(false)
			err := must(Open(c.Job(engine.Smooth), name)).Smooth(out)
			stats, loglik, errFit := must(Open(c.Job(engine.Fit), name)).Expect()
			if err != nil || errFit != nil {
				t.Fatal(seed, name, err, errFit)
			}
			best := must(must(Open(c.Job(engine.Decode), name)).Decode(&engine.Output{}))
			answers[i] = slices.Concat(table.Flat(), oracle.Flatten(stats), best, []float64{loglik})
		}
		if gap := oracle.Gap(answers[0], answers[1]); gap > 1e-10 {
			t.Errorf("seed %d: they differ by %.3g", seed, gap)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestImpossibleEvidenceNamesItsStepAndNode(t *testing.T) {
	found := 0
	for seed := range 500 {
		c, step := oracle.Random(seed, oracle.Shape{Paths: 200, Steps: 7}).Spoil(seed)
		if step < 0 {
			continue
		}
		found++
		node := strconv.Quote(c.Net.Variables[c.Culprit(step)].Name)
		for _, name := range exactEngines {
			for _, verb := range verbs {
				e, err := Open(c.Job(verb), name)
				if name == "chain" && engine.IsUnsuited(err) {
					continue
				} else if err == nil {
					err = c.Run(e, verb)
				}
				if fault, ok := errors.AsType[*evidence.StepError](err); !ok || fault.Step != step || !strings.Contains(err.Error(), node) {
					t.Errorf("seed %d, %s, %s: got %v, want node %s at step %d", seed, name, verb, err, node, step+1)
				}
			}
		}
	}
	if found < 20 {
		t.Errorf("only %d cases were impossible", found)
	}
}

func listed(t *testing.T, job *engine.Job) map[string]float64 {
	var nodes []int
	for node, v := range job.Net.Nodes() {
		if v.Discrete() {
			nodes = append(nodes, node)
		}
	}
	probs, last := map[string]float64{}, ""
	err := must(Open(job, Auto)).ListPaths(nodes, func(_ int, states []int32, p float64) error {
		key := string(states)
		if key <= last {
			t.Errorf("path %v is out of order", states)
		}
		probs[key], last = p, key
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return probs
}

func samePaths(got, want map[string]float64) bool {
	for _, key := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		if !(math.Abs(got[key]-want[key]) <= 1e-10) {
			return false
		}
	}
	return true
}

func TestDirectListsAndDrawsThePosterior(t *testing.T) {
	for seed := range 40 {
		c := oracle.Random(seed, oracle.Shape{Extreme: seed%4 == 3, Paths: 40})
		c = c.Steps(0, c.Data.Bounds[1])
		want := c.Posterior()
		if got := listed(t, c.Job(engine.List)); !samePaths(got, want) {
			t.Errorf("seed %d: listed %v, want %v", seed, got, want)
		}
		if err := c.CheckDraws(must(Open(c.Job(engine.Sample), "direct")), 1000, want); err != nil {
			t.Error(seed, err)
		}
	}
}

// A probability times a soft likelihood can underflow even where neither does.
func TestDenormalsWithSoftEvidence(t *testing.T) {
	for seed := 5200; seed < 5300; seed++ {
		c := oracle.Random(seed, oracle.Shape{Extreme: seed%2 == 0, Denormal: true, Paths: 100, Nodes: 1 + seed%4, Steps: 8})
		for _, name := range []string{Auto, "interface", "direct"} {
			if err := c.Check(opener(name), 1e-10); err != nil {
				t.Errorf("seed %d, %s: %.300v", seed, name, err)
			}
		}
	}
}
