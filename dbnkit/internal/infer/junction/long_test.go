package junction

import (
	"runtime"
	"slices"
	"testing"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/simulate"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/oracle"
	"github.com/dbnkit/dbn/dbnkit/model"
)

func TestIteratingFindsTheStationaryDistributionThatSolvingDoes(t *testing.T) {
	tried := 0
	for seed := range 60 {
		c := oracle.Random(seed, oracle.Shape{Nodes: 4, Lag: 2})
		if slices.ContainsFunc(c.Net.Families, func(f network.Family) bool { return f.Continuous != nil }) {
			continue
		}
		c.Data = &evidence.Data{Bounds: []int{0, c.Net.MaxLag + 1}, Series: make([]evidence.Series, len(c.Net.Variables))}
		var answers [2][]float64
		for i, solved := range []int{mostSolved, 0} {
			out, table := c.Output(false)
			if err := stationary(c.Job(engine.Filter), out, solved); err != nil {
				t.Fatal(seed, err)
			}
			answers[i] = table.Flat()
		}
		if tried++; len(answers[0]) == 0 || oracle.Gap(answers[0], answers[1]) > 1e-10 {
			t.Errorf("seed %d: solved %v, iterated %v", seed, answers[0], answers[1])
		}
	}
	if tried < 20 {
		t.Errorf("only %d cases were tried", tried)
	}
}

// ring returns so many steps of three chains, each driven by the next and read by a sensor.
func ring(steps int) oracle.Case {
	var declared model.Declaration
	table := func(probs [][]float64, parents ...string) model.CPD {
		return model.CPD{Kind: model.KindTable, Probs: probs, Parents: parents}
	}
	for i, name := range []string{"a", "b", "c"} {
		declared.Nodes = append(declared.Nodes,
			model.Node{Name: name, States: []string{"0", "1"}, Initial: model.Initial{table([][]float64{{0.5, 0.5}})},
				CPD: table([][]float64{{0.9, 0.1}, {0.6, 0.4}, {0.3, 0.7}, {0.1, 0.9}}, name+"[t-1]", "bca"[i:i+1]+"[t-1]")},
			model.Node{Name: name + "'", States: []string{"0", "1"}, Observed: true, CPD: table([][]float64{{0.8, 0.2}, {0.3, 0.7}}, name)})
	}
	c := oracle.Case{Net: must(network.Compile(declared)), Data: &evidence.Data{Bounds: []int{0, steps}, Series: make([]evidence.Series, 6)}}
	if err := simulate.Run(c.Job(""), &engine.Output{}); err != nil {
		panic(err)
	}
	for node := 0; node < 6; node += 2 {
		c.Data.Series[node] = evidence.Series{}
	}
	return c
}

func allocated(t *testing.T, c oracle.Case, verb engine.Verb, way choices) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	e := must(driver.Open(c.Job(verb), method(way)))
	if _, err := e.Score(); err != nil {
		t.Fatal(err)
	}
	if verb == engine.Fit {
		if _, _, err := e.Expect(); err != nil {
			t.Fatal(err)
		}
	}
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestMemoryDoesNotFollowTheLength(t *testing.T) {
	short, long := ring(10_000), ring(100_000)
	for _, test := range []struct {
		verb engine.Verb
		way  choices
	}{{engine.Score, choices{joint: true}}, {engine.Score, choices{eliminate: true}}, {engine.Fit, choices{eliminate: true, tapeWidth: 64}}} {
		extra := int64(allocated(t, long, test.verb, test.way)) - int64(allocated(t, short, test.verb, test.way))
		if perStep := float64(extra) / 90_000; perStep > 4 {
			t.Errorf("%s, %+v: %.1f more bytes for each step", test.verb, test.way, perStep)
		}
	}
}
