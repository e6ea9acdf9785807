package dbnkit

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit/internal/testing/oracle"
)

func TestExactEnginesBreakTiesAlike(t *testing.T) {
	even := []float64{0.5, 0.5}
	for _, test := range []struct {
		moves [][]float64
		want  string
	}{{[][]float64{even, even}, "a a a a"}, {[][]float64{{0.1, 0.9}, {0.9, 0.1}}, "b a b a"}} {
		m := newTestModel(t, Discrete("x", "a", "b").Starts(Table([][]float64{even})).Follows(Table(test.moves, "x[t-1]")),
			Discrete("y", "u", "v").Observe().Follows(Table([][]float64{{0.3, 0.7}, {0.3, 0.7}}, "x")))
		for _, name := range []string{"chain", "interface", "direct"} {
			if got := strings.Join(Must(Decode(m, csvFrame("y\nu\nv\nu\nu\n"), Engine(name))).Col("x").Records(), " "); got != test.want {
				t.Errorf("%s: got %s, want %s", name, got, test.want)
			}
		}
	}
}

func TestStreamsOfRandomNetworksEqualEnumeration(t *testing.T) {
	for seed := range 100 {
		c, m, obs, options := randomCall(t, seed, oracle.Shape{Paths: 200, Nodes: 1 + seed%5, Extreme: seed%4 == 3, Denormal: seed%7 == 5})
		node := discreteNodes(c.Net)[0]
		name := c.Net.Variables[node].Name
		stream, err := NewStream(m, append(options, Nodes(name))...)
		Check(err)
		want, _ := c.Filter()
		for row := range obs.Nrow() {
			got, err := stream.Push(obs.Subset(row))
			if err != nil {
				t.Fatal(seed, err)
			}
			expectGap(t, seed, got.Col(name+"=a").Float(), want[node][row][:1])
		}
	}
}

func TestImpossibleEvidenceNamesTheSequenceRowAndNode(t *testing.T) {
	m := newTestModel(t, Discrete("x", "a", "b").Once().Follows(Table([][]float64{{0.5, 0.5}})),
		Discrete("y", "u", "v").Observe().Follows(Table([][]float64{{1, 0}, {0, 1}}, "x")))
	obs := csvFrame("sequence,y\none,u\ntwo,v\none,u\ntwo,u\n")
	for _, name := range []string{"chain", "interface", "direct"} {
		_, err := Smooth(m, obs, Engine(name))
		expectError(t, err, `"two"`, "row 4", `node "y"`)
	}
	_, err := Smooth(m, csvFrame("sequence,y=u,y=v\none,1,0\ntwo,0.5,0.5\ntwo,0.5,0.5\n"), Soft("jeffrey"))
	expectError(t, err, `"two"`, "row 3", `node "y"`, "Jeffrey")
}

func TestJeffreyServesEveryCallThatItShould(t *testing.T) {
	m, _ := coupledRing(t, 2, 1)
	obs := csvFrame("sequence,yx0=a,yx0=b,yx1\n1,0.8,0.2,a\n2,0.1,0.9,\n1,0.4,0.6,b\n2,,,a\n")
	rule := Soft("jeffrey")
	expectGap(t, "kept", Must(Smooth(m, obs, rule, Nodes("yx0"))).Col("yx0=a").Float()[:3], []float64{0.8, 0.1, 0.4})
	expectGap(t, "paths", Must(JointPosterior(m, obs, rule, Nodes("yx0"))).Col("prob").Float()[:4], []float64{0.32, 0.48, 0.08, 0.12})
	if ahead := Must(Predict(m, obs, 2, rule)); ahead.Nrow() != 4 || ahead.Col("x0=a").Min() <= 0 {
		t.Errorf("Predict gave %v", ahead)
	}
	fit, err := Fit(m, obs, rule, MaxIter(4), Tol(0), Pseudocount(0))
	Check(err)
	trace := fit.Trace.Col("loglik").Float()
	if !slices.IsSorted(trace) || trace[0] == trace[len(trace)-1] {
		t.Errorf("the trace is %v", trace)
	}
	expectGap(t, "fit", trace[len(trace)-1:], []float64{Must(Score(fit.Model, obs, rule)).Col("loglik").Sum()})
}

func TestDirectStopsWhenCancelled(t *testing.T) {
	m, obs := coupledRing(t, 2, 13)
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := Smooth(m, obs, Engine("direct"), Context(ctx)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
