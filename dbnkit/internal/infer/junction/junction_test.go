package junction

import (
	"errors"
	"slices"
	"testing"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/oracle"
)

// ways reach every path through the engine on small cases.
var ways = map[string]choices{
	"unrolled":    {unroll: true},
	"by cost":     {},
	"joint":       {joint: true},
	"stepwise":    {stepwise: true, eliminate: true, windowSteps: 2},
	"checkpoints": {whole: true, split: true, tapeWidth: 2, windowSteps: 1},
}

func opener(way choices) func(*engine.Job) (driver.Runner, error) {
	return driver.Opener(method(way))
}

func shapeOf(seed int) oracle.Shape {
	return oracle.Shape{Extreme: seed%4 == 3, Denormal: seed%7 == 5, Paths: 300, Nodes: 2 + seed%5, Steps: 7}
}

func TestEveryWayEqualsEnumeration(t *testing.T) {
	for seed := range 250 {
		c := oracle.Random(seed, shapeOf(seed))
		for name, way := range ways {
			if err := c.Check(opener(way), 1e-10); err != nil {
				t.Fatalf("seed %d, %s: %v", seed, name, err)
			}
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestStepLogliksAndTail(t *testing.T) {
	for seed := range 60 {
		c := oracle.Random(seed, shapeOf(seed))
		marginals, logliks := c.Filter()
		for name, way := range ways {
			out, got := c.Output(false)
			out.Logliks, out.Tail = slices.Repeat([]float64{7}, len(logliks)), 1
			if err := must(driver.Open(c.Job(engine.Filter), method(way))).Filter(out); err != nil || oracle.Gap(out.Logliks, logliks) > 1e-10 {
				t.Fatalf("seed %d, %s: %v: got %v, want %v", seed, name, err, out.Logliks, logliks)
			}
			for node := range got {
				for _, end := range c.Data.Bounds[1:] {
					if oracle.Gap(got[node][end-1], marginals[node][end-1]) > 1e-10 {
						t.Fatalf("seed %d, %s: the last step of node %d is wrong", seed, name, node)
					}
				}
			}
		}
	}
}

func TestStreamsEqualTheBatch(t *testing.T) {
	for seed := range 120 {
		c := oracle.Random(seed, shapeOf(seed))
		c = c.Steps(0, c.Data.Bounds[1])
		filtered, logliks := c.Filter()
		smoothed, steps := c.Smooth(), c.Data.Steps()
		for _, way := range []choices{{}, ways["stepwise"]} {
			job := c.Job(engine.Stream)
			job.Data = &evidence.Data{Bounds: []int{0, 0}, Series: make([]evidence.Series, len(c.Data.Series))}
			e := must(must(driver.Open(job, method(way))).NewStepper())
			var state engine.State
			for step := range steps {
				held := min(step, c.Net.MaxLag)
				*job.Data = *c.Steps(step-held, steps).Data
				out, got := c.Output(false)
				if err := e.SmoothFrom(state, held, job.Data.Steps(), out); err != nil {
					t.Fatal(seed, err)
				}
				for node := range got {
					if oracle.Gap(got[node][held], smoothed[node][step]) > 1e-10 {
						t.Fatalf("seed %d, step %d, node %d: smoothed %v, want %v", seed, step, node, got[node][held], smoothed[node][step])
					}
				}
				out.Logliks = make([]float64, steps)
				state = must(e.Advance(state, held, held+1, out))
				for node := range got {
					if oracle.Gap(append(got[node][held], out.Logliks[held]), append(filtered[node][step], logliks[step])) > 1e-10 {
						t.Fatalf("seed %d, step %d, node %d: filtered %v, want %v", seed, step, node, got[node][held], filtered[node][step])
					}
				}
			}
		}
	}
}

func TestPathsAreDrawnFromThePosterior(t *testing.T) {
	for seed := range 30 {
		c := oracle.Random(seed, oracle.Shape{Extreme: seed%4 == 3, Paths: 40})
		c = c.Steps(0, c.Data.Bounds[1])
		if err := c.CheckDraws(must(driver.Open(c.Job(engine.Sample), method(choices{tapeWidth: 2, unroll: seed%2 == 0}))), 1500, c.Posterior()); err != nil {
			t.Fatal(seed, err)
		}
	}
}

func TestImpossibleEvidenceNamesItsFirstStep(t *testing.T) {
	found := 0
	for seed := range 400 {
		c, first := oracle.Random(seed, shapeOf(4*seed)).Spoil(seed)
		if first < 0 {
			continue
		}
		found++
		for name, way := range ways {
			for _, verb := range []engine.Verb{engine.Score, engine.Filter, engine.Smooth, engine.Decode, engine.Fit} {
				var fault *evidence.StepError
				if err := c.Run(must(driver.Open(c.Job(verb), method(way))), verb); !errors.As(err, &fault) || fault.Step != first {
					t.Fatalf("seed %d, %s, %s: got %v, want a fault at step %d", seed, name, verb, err, first+1)
				}
			}
		}
	}
	if found < 20 {
		t.Errorf("only %d cases were impossible", found)
	}
}
