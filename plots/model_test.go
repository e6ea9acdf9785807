package plots

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

func model(t *testing.T, parts ...dbnkit.Part) *dbnkit.Model {
	t.Helper()
	m, err := dbnkit.NewModel(parts...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func umbrellaModel(t *testing.T) *dbnkit.Model {
	t.Helper()
	return model(t,
		dbnkit.Discrete("umbrella", "yes", "no").Observe().
			Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "rain")),
		dbnkit.Discrete("rain", "yes", "no").Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
			Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.3, 0.7}}, "rain[t-1]")))
}

func TestGraphPutsParentsFirst(t *testing.T) {
	m := umbrellaModel(t)
	n, err := networkOf(m)
	if err != nil {
		t.Fatal(err)
	}
	if want := []vertex{{"rain", hidden, false}, {"umbrella", observed, false}}; !slices.Equal(n.vertices, want) {
		t.Errorf("got %v", n.vertices)
	}
	if len(n.links) != 2 || !slices.Contains(n.links, link{0, 0, 1}) || !slices.Contains(n.links, link{0, 1, 0}) {
		t.Errorf("got %v", n.links)
	}
	wantWords(t, outcome(Graph(m)).ok(t), "t - 1", "t", "rain", "umbrella", "hidden", "observed")
}

func TestGraphHasASliceForEachLagInUse(t *testing.T) {
	for parent, want := range map[string][]int{"u": {1, 0}, "x[t-3]": {3, 2, 1, 0}, "x[t-12]": {12, 1, 0}} {
		x := dbnkit.Scalar("x").Observe().Follows(dbnkit.Gaussian(nil, parent))
		if parent != "u" {
			x = x.Starts(dbnkit.Gaussian(nil))
		}
		m := model(t, x, dbnkit.Inputs("u"))
		if n, _ := networkOf(m); !slices.Equal(n.lags, want) {
			t.Errorf("%s: got slices %v", parent, n.lags)
		}
		wantWords(t, outcome(Graph(m)).ok(t), "input", "u", fmt.Sprint("t - ", want[0]))
	}
}

func TestGraphsOfUpToTwentyNodesAreLegible(t *testing.T) {
	var parts []dbnkit.Part
	for i := range 20 {
		name := fmt.Sprint("component", i)
		parts = append(parts, dbnkit.Discrete(name, "ok", "worn").Starts(dbnkit.Table(nil)).Follows(dbnkit.Table(nil, name+"[t-1]")))
		m := model(t, parts...)
		width, height := GraphSize(m)
		var record recorder.Canvas
		outcome(Graph(m)).ok(t).Draw(draw.NewCanvas(&record, width, height))
		labels := 0
		for _, action := range record.Actions {
			if txt, ok := action.(*recorder.FillString); ok && strings.HasPrefix(txt.String, "component") {
				labels++
				if at := txt.Point; txt.Size < 9 || at.X < 0 || at.X > width || at.Y < 0 || at.Y > height {
					t.Fatalf("%d nodes: %q has size %v at %v", i+1, txt.String, txt.Size, at)
				}
			}
		}
		if labels != 2*(i+1) {
			t.Fatalf("%d nodes have %d labels", i+1, labels)
		}
	}
}

func TestTableHasARowForEachParentState(t *testing.T) {
	p := outcome(Table(umbrellaModel(t), "umbrella")).ok(t)
	wantWords(t, p, "rain", "umbrella", "0.9", "0.1", "0.2", "0.8")
	if img := paint(p); img.at(1.3, 0, 0) != along(blues, 0.1) || img.at(0.3, 1, 0) != along(blues, 0.2) {
		t.Error("the cells are misplaced")
	}
	if got := []string{shortProbability(0.9999), shortProbability(3e-7), shortProbability(0)}; fmt.Sprint(got) != "[>0.99 3e-07 0]" {
		t.Errorf("got %q", got)
	}
}

func TestModelsThatCannotBeDrawn(t *testing.T) {
	gaussian := model(t, dbnkit.Scalar("x").Follows(dbnkit.Gaussian([]dbnkit.Normal{{Mean: []float64{0}, Var: []float64{1}}})))
	for want, d := range map[string]drawn{
		"Graph: the model is nil": outcome(Graph(nil)),
		"Table: the model is nil": outcome(Table(nil, "rain")),
		"snow":                    outcome(Table(umbrellaModel(t), "snow")),
		"no probability table":    outcome(Table(gaussian, "x")),
	} {
		if d.err == nil || !strings.Contains(d.err.Error(), want) {
			t.Errorf("got %v, want %q", d.err, want)
		}
	}
}

func TestResultsOfTheVerbsNeedNoOptions(t *testing.T) {
	m := umbrellaModel(t)
	log := dataframe.New(
		texts("umbrella", "yes", "no", "yes", "yes", "no"), texts("rain", "yes", "no", "no", "yes", "no"),
		texts("day", "2015-01-01", "2015-01-01", "2015-01-02", "2015-01-03", "2015-01-05"), ints("office", 7, 9, 7, 9, 7))
	opts := []dbnkit.Option{dbnkit.Sequence("office"), dbnkit.Time("day"), dbnkit.Gaps("ignore"), dbnkit.Ignore("rain")}
	kept := append(slices.Clone(opts[:3]), dbnkit.Keep("rain"))
	online, offline := dbnkit.Must(dbnkit.Filter(m, log, opts...)), dbnkit.Must(dbnkit.Smooth(m, log, kept...))
	for _, d := range []drawn{
		outcome(FilterVsSmooth(online, offline, Truth(offline, "rain"), Observations(log, "umbrella"))),
		outcome(HeatMap(offline)),
		outcome(Path(dbnkit.Must(dbnkit.Decode(m, log, kept...)), log)),
		outcome(Probabilities(dbnkit.Must(dbnkit.Predict(m, log, 3, opts...)), Node("rain"))),
	} {
		wantWords(t, d.ok(t), "office (steps end to end)", "7", "9")
	}
	fit, err := dbnkit.Fit(m, log, opts...)
	if err != nil {
		t.Fatal(err)
	}
	wantWords(t, outcome(Trace(fit.Trace)).ok(t), "iteration", "log-likelihood")
}

func TestGraphShowsElapsedTimeAsAnInput(t *testing.T) {
	m, err := dbnkit.ConstantVelocity([]string{"east"}, dbnkit.Variances{Acceleration: 1, Noise: 1})
	if err != nil {
		t.Fatal(err)
	}
	wantWords(t, outcome(Graph(m)).ok(t), "dt", "input", "state")
}
