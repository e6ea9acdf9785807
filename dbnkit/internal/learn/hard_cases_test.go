package learn_test

import (
	"context"
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

var forms = []string{"diagonal", "full", "spherical", "tied"}

// sound checks that a fitted model validates, and scores as the fit says.
func sound(t *testing.T, r dbnkit.FitResult, obs dataframe.DataFrame) {
	t.Helper()
	reloaded := must(dbnkit.ParseModel(must(r.Model.MarshalJSON())))
	near(t, "the log-likelihood", loglik(reloaded, obs), r.Loglik, 1e-6*(1+math.Abs(r.Loglik)))
	neverFalls(t, objectives(r))
}

func TestAnUnvisitedRowKeepsItsValues(t *testing.T) {
	obs := column("y", append(slices.Repeat(numbers{1}, 20), 9))
	sound(t, fit(must(dbnkit.GaussianHMM(3, []string{"y"})), obs), obs)
	sound(t, fit(must(dbnkit.HMM(3, []string{"y"})), obs, dbnkit.Pseudocount(0)), obs)

	m := build(dbnkit.Discrete("s", "a", "b", "c").Starts(dbnkit.Table(rows{{0.5, 0.5, 0}})).
		Follows(dbnkit.Table(rows{{0.6, 0.4, 0}, {0.3, 0.7, 0}, {0.2, 0.3, 0.5}}, "s[t-1]")),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(0, 4), normal(8, 4), normal(5, 3)}, "s")))
	r := fit(m, obs)
	sound(t, r, obs)
	for _, key := range []string{"s p(a) | s[t-1]=c", "s p(c) | s[t-1]=c", "y mean(y) | s=c", "y var(y) | s=c"} {
		near(t, key, values(r.Model)[key], values(m)[key], 0)
	}
}

func TestABlankRowThatCompleteDataNeverVisitsIsUniform(t *testing.T) {
	m := build(dbnkit.Discrete("x", "a", "b").Observe().Follows(dbnkit.Table(nil)), dbnkit.Discrete("y", "u", "v").Observe().Follows(dbnkit.Table(nil, "x")))
	near(t, "p(u | b)", values(fit(m, csv("x,y\na,u\na,u\na,v\n")).Model)["y p(u) | x=b"], 0.5, 1e-15)
}

func TestDegenerateDataMeetsAFloorThatIsReported(t *testing.T) {
	y := observed(twoRegimes(normal(0, 1), normal(4, 1)), 60).Col("y")
	with := func(f func(int, float64) float64) dataframe.DataFrame {
		return mapped(dataframe.New(y, series.New(y, series.Float, "z")), "z", f)
	}
	for name, c := range map[string]struct {
		obs    dataframe.DataFrame
		states int
		binds  []string
	}{
		"constant": {with(func(int, float64) float64 { return 7 }), 2, []string{"diagonal", "full", "tied"}},
		"twice":    {with(func(_ int, x float64) float64 { return 2 * x }), 2, []string{"full", "tied"}},
		"few rows": {with(func(i int, x float64) float64 { return math.Sin(float64(i) * x) }).Subset([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}), 6, []string{"full"}},
	} {
		for _, form := range forms {
			t.Run(name+" "+form, func(t *testing.T) {
				r := fit(must(dbnkit.GaussianHMM(c.states, []string{"y", "z"}, dbnkit.Covariance(form))), c.obs)
				sound(t, r, c.obs)
				if said := strings.Join(r.Notes, "\n"); slices.Contains(c.binds, form) && (!strings.Contains(said, "floor binds") || !strings.Contains(said, "state=s")) {
					t.Errorf("the notes are %q", said)
				}
				sound(t, fit(must(dbnkit.GMMHMM(c.states, 2, []string{"y", "z"}, dbnkit.Covariance(form))), c.obs, dbnkit.MaxIter(30)), c.obs)
			})
		}
	}
}

func TestAFitMovesWithTheData(t *testing.T) {
	truth := build(sticky("s", 0.9, 0.8), dbnkit.Vector("v", "y", "z").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{
		{Mean: numbers{0, 1}, Cov: rows{{1, 0.5}, {0.5, 2}}}, {Mean: numbers{3, -2}, Var: numbers{1, 1}}}, "s")))
	obs := observed(truth, 300)
	for _, form := range forms {
		blank := must(dbnkit.GMMHMM(2, 2, []string{"y", "z"}, dbnkit.Covariance(form)))
		want := values(fit(blank, obs, dbnkit.MaxIter(15)).Model)
		for _, c := range []struct{ shift, scale, tolerance float64 }{{1e9, 1, 1e-4}, {0, 1e-6, 1e-8}} {
			move := func(_ int, x float64) float64 { return c.shift + c.scale*x }
			for key, got := range values(fit(blank, mapped(mapped(obs, "y", move), "z", move), dbnkit.MaxIter(15)).Model) {
				switch {
				case strings.Contains(key, "mean("):
					got = (got - c.shift) / c.scale
				case strings.Contains(key, "var("), strings.Contains(key, "cov("):
					got /= c.scale * c.scale
				}
				near(t, form+" "+key, got, want[key], c.tolerance)
			}
		}
	}
}

func TestStopReasons(t *testing.T) {
	m := twoRegimes(normal(-1, 2), normal(1, 2))
	obs := observed(twoRegimes(normal(0, 1), normal(3, 1)), 300)
	for _, c := range []struct {
		options []dbnkit.Option
		stop    string
		rows    int
	}{
		{[]dbnkit.Option{dbnkit.MaxIter(0)}, dbnkit.IterationLimit, 1},
		{[]dbnkit.Option{dbnkit.MaxIter(2)}, dbnkit.IterationLimit, 3},
		{[]dbnkit.Option{dbnkit.MaxIter(2), dbnkit.Using("direct")}, dbnkit.IterationLimit, 3},
		{[]dbnkit.Option{dbnkit.MaxIter(90), dbnkit.Tol(0)}, dbnkit.IterationLimit, 91},
		{[]dbnkit.Option{dbnkit.Tol(100)}, dbnkit.Converged, 2},
	} {
		r := fit(m, obs, c.options...)
		if sound(t, r, obs); r.Stop != c.stop || r.Trace.Nrow() != c.rows {
			t.Errorf("%v with %d rows, want %s with %d", r, r.Trace.Nrow(), c.stop, c.rows)
		}
	}
	for _, method := range []string{"em", "direct"} {
		trace := objectives(fit(m, obs, dbnkit.Using(method), dbnkit.Tol(1e-4)))
		for i := 1; i < len(trace); i++ {
			if gain := trace[i] - trace[i-1]; (gain < 1e-4*300) != (i == len(trace)-1) {
				t.Errorf("%s: iteration %d of %d gains %g", method, i, len(trace)-1, gain)
			}
		}
	}
}

// A covariance that starts far narrower across its diagonal than the floor
// allows must widen at the first M-step, which lowers the likelihood.
func TestAFallIsNotConvergence(t *testing.T) {
	y := observed(twoRegimes(normal(0, 1), normal(0, 1)), 50).Col("y")
	obs := dataframe.New(y, series.New(y, series.Float, "z"))
	thin := dbnkit.Normal{Mean: numbers{0, 0}, Cov: rows{{1, 1 - 1e-13}, {1 - 1e-13, 1}}}
	m := build(sticky("s", 0.9, 0.8), dbnkit.Vector("v", "y", "z").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{thin, thin}, "s")))
	if r := fit(m, obs); r.Stop != dbnkit.ObjectiveFell || !maps.Equal(values(r.Model), values(m)) {
		t.Errorf("%v, and the start should be kept", r)
	}
}

// impatient is a context that is cancelled once it has been asked so many times.
type impatient struct {
	context.Context
	left chan struct{}
}

func (c impatient) Err() error {
	select {
	case c.left <- struct{}{}:
		return nil
	default:
		return context.Canceled
	}
}

func TestACancelledFitReturnsItsBestModel(t *testing.T) {
	m := twoRegimes(normal(-1, 2), normal(1, 2))
	obs := observed(twoRegimes(normal(0, 1), normal(3, 1)), 300)
	for asked, options := range map[int][]dbnkit.Option{20: nil, 21: {dbnkit.Restarts(3)}, 60: {dbnkit.Using("direct")}} {
		r, err := dbnkit.Fit(m, obs, append(options, dbnkit.Tol(0), dbnkit.Context(impatient{t.Context(), make(chan struct{}, asked)}))...)
		if !errors.Is(err, context.Canceled) || r.Stop != dbnkit.Cancelled || !(r.Loglik > loglik(m, obs)) {
			t.Fatalf("%v; %v", r, err)
		}
		sound(t, r, obs)
	}
	if r, err := dbnkit.Fit(m, obs, dbnkit.Context(impatient{t.Context(), nil})); err == nil || !maps.Equal(values(r.Model), values(m)) {
		t.Errorf("a fit cancelled at once should return its start: %v; %v", r, err)
	}
}

func TestBlankStatesComeOutInOrderAndGivenOnesStay(t *testing.T) {
	obs := observed(twoRegimes(normal(10, 1), normal(0, 1)), 400)
	for seed := range 6 {
		got := values(fit(must(dbnkit.GaussianHMM(2, []string{"y"})), obs, dbnkit.Seed(seed), dbnkit.Restarts(1+seed%3)).Model)
		near(t, "the first mean", got["observation mean(y) | state=s1"], 0, 0.3)
		near(t, "the second mean", got["observation mean(y) | state=s2"], 10, 0.3)
		near(t, "staying at 10", got["state p(s2) | state[t-1]=s2"], 0.9, 0.05)
	}
	given := twoRegimes(normal(7, 9), normal(2, 9))
	r := fit(given, obs)
	near(t, "the trace's start", r.Trace.Elem(0, 1).Float(), loglik(given, obs), 1e-9)
	near(t, "the first mean", values(r.Model)["y mean(y) | s=a"], 10, 0.3)
}

func TestZerosOfALeftToRightModelStay(t *testing.T) {
	var y, id numbers
	for i := range 240 {
		y, id = append(y, float64(3-i%30/10)+0.2*math.Sin(float64(i))), append(id, float64(i/30))
	}
	obs := column("y", y).Mutate(series.New(id, series.Int, "sequence"))
	for _, options := range [][]dbnkit.Option{nil, {dbnkit.Using("direct")}, {dbnkit.Restarts(3), dbnkit.Pseudocount(1)}} {
		r := fit(must(dbnkit.GaussianHMM(3, []string{"y"}, dbnkit.LeftToRight())), obs, options...)
		if state := r.Model.Nodes()[0]; len(state.CPD.Entries) != 5 || len(state.Initial[0].Entries) != 1 {
			t.Errorf("the entries are %v and %v", state.Initial[0].Entries, state.CPD.Entries)
		}
		near(t, "the first mean", values(r.Model)["observation mean(y) | state=s1"], 3, 0.1)
	}
}

func TestAnUnseenLabelCanStillBeScored(t *testing.T) {
	m := build(blankChain("s"), dbnkit.Discrete("y", "u", "v", "w").Observe().Follows(dbnkit.Table(nil, "s")))
	train, test := csv("y\nu\nu\nv\nv\nv\nu\n"), csv("y\nu\nw\n")
	if ll := loglik(fit(m, train).Model, test); !(ll > -20) {
		t.Errorf("the log-likelihood is %v", ll)
	}
	_, err := dbnkit.Score(fit(m, train, dbnkit.Pseudocount(0)).Model, test)
	refused(t, err, "impossible")
}

func TestShortSequencesHaveNoTransitionBetweenThem(t *testing.T) {
	obs := csv("sequence,s,y\n1,a,0\n2,b,1\n2,b,2\n3,a,3\n3,a,1\n3,b,2\n3,b,0\n3,a,5\n")
	m := twoRegimes(normal(0, 1), normal(1, 1))
	for _, engine := range []string{"auto", "chain"} {
		got := values(fit(m, obs, dbnkit.Labels("s"), dbnkit.Pseudocount(0), dbnkit.Engine(engine)).Model)
		for key, want := range map[string]float64{"initial s p(a)": 2. / 3, "s p(b) | s[t-1]=a": 0.5, "s p(a) | s[t-1]=b": 1. / 3, "y mean(y) | s=a": 2.25} {
			near(t, key, got[key], want, 1e-12)
		}
	}
	sound(t, fit(m, obs.Drop("s")), obs.Drop("s"))
}

func TestOneSequenceLeavesOtherStartsPossible(t *testing.T) {
	m := build(blankChain("s"), dbnkit.Scalar("y").Observe().Starts(dbnkit.Gaussian(nil)).Follows(dbnkit.Gaussian(nil, "s", "y[t-1]")))
	obs := must(dbnkit.Simulate(twoRegimes(normal(0, 1), normal(3, 1)), 200))
	got := values(fit(m, obs, dbnkit.Labels("s")).Model)
	near(t, "the unseen start", min(got["initial s p(a)"], got["initial s p(b)"]), 0.001/1.002, 1e-12)
	if got["initial y var(y)"] < 1 {
		t.Errorf("the first value has variance %v", got["initial y var(y)"])
	}
}

func TestASavedFitKeepsEveryBit(t *testing.T) {
	m := build(dbnkit.Discrete("s", "a", "b", "c").Starts(dbnkit.Table(rows{{1. / 3, 1. / 3, 1. / 3}}).Fix()).
		Follows(dbnkit.Table(rows{{1e-300, 0, 1}, {0.2, 0.3, 0.5}, {0.5, 0.25, 0.25}}, "s[t-1]").Fix("all | s[t-1]=a").PriorCounts(numbers{1, 2, 1. / 3})),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Mixture(nil, "s").WithComponents(2).WithCovariance("tied").PriorMean(0.1, 1./3).PriorVar(2, 1)),
		dbnkit.Vector("v", "p", "q").Observe().Follows(dbnkit.Gaussian(nil, "s", "y").WithCovariance("spherical").Tie("weights").PriorWeights(1)))
	obs := observed(build(dbnkit.Scalar("y").Observe().Follows(gaussian(normal(0, 1))), dbnkit.Scalar("p").Observe().Follows(gaussian(normal(0, 1, 2), "y")),
		dbnkit.Scalar("q").Observe().Follows(gaussian(normal(1, 2)))), 80)
	fitted, path := fit(must(dbnkit.ParseModel(must(m.MarshalJSON()))), obs, dbnkit.MaxIter(10)).Model, filepath.Join(t.TempDir(), "m.json")
	if err := fitted.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded := must(dbnkit.LoadModel(path))
	got := values(loaded)
	if !maps.Equal(got, values(fitted)) || loglik(loaded, obs) != loglik(fitted, obs) || got["s p(a) | s[t-1]=a"] != 1e-300 || got["initial s p(a)"] != 1./3 {
		t.Error("the loaded model differs")
	}
	if !maps.Equal(values(fit(loaded, obs, dbnkit.MaxIter(3)).Model), values(fit(fitted, obs, dbnkit.MaxIter(3)).Model)) || loaded.FreeParameters() != m.FreeParameters() {
		t.Error("the loaded model learns differently")
	}
}
