package structure_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit"
)

var must = dbnkit.Must

// network draws a model in which each node follows its own past, the past of
// another, and half the time an earlier node of its slice. Without states it is Gaussian.
func network(t *testing.T, seed uint64, nodes, states, lag int) *dbnkit.Model {
	t.Helper()
	rng := rand.New(rand.NewPCG(seed, 1))
	var parts []dbnkit.Part
	for i := range nodes {
		name := fmt.Sprint("x", i)
		parents := []string{name + "[t-1]", fmt.Sprintf("x%d[t-%d]", (i+1+rng.IntN(nodes-1))%nodes, lag)}
		if i > 0 && rng.IntN(2) == 0 {
			parents = append(parents, fmt.Sprint("x", rng.IntN(i)))
		}
		if states == 0 {
			cases := []dbnkit.Normal{{Mean: []float64{1}, Var: []float64{1}, Weights: [][]float64{[]float64{0.35, -0.3, 0.4}[:len(parents)]}}}
			first := []dbnkit.Normal{{Mean: []float64{0}, Var: []float64{1}}}
			parts = append(parts, dbnkit.Scalar(name).Observe().Starts(dbnkit.Gaussian(first)).Follows(dbnkit.Gaussian(cases, parents...)))
			continue
		}
		probs := make([][]float64, int(math.Pow(float64(states), float64(len(parents)))))
		for c := range probs {
			probs[c] = slices.Repeat([]float64{0.1 / float64(states)}, states)
			for p, rest := 0, c; p < len(parents); p, rest = p+1, rest/states {
				probs[c][(rest+p)%states] += 0.9 / float64(len(parents))
			}
		}
		uniform := [][]float64{slices.Repeat([]float64{1 / float64(states)}, states)}
		parts = append(parts, dbnkit.Discrete(name, strings.Split("abcdef"[:states], "")...).Observe().Starts(dbnkit.Table(uniform)).Follows(dbnkit.Table(probs, parents...)))
	}
	m, err := dbnkit.NewModel(parts...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func learn(t *testing.T, obs dataframe.DataFrame, options ...dbnkit.Option) dbnkit.Structure {
	t.Helper()
	found, err := dbnkit.LearnStructure(obs, options...)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func f1(truth, found []dbnkit.Arc, lagged bool) float64 {
	other := func(a dbnkit.Arc) bool { return a.Lag > 0 != lagged }
	truth, found = slices.DeleteFunc(truth, other), slices.DeleteFunc(found, other)
	right := 0.0
	for _, arc := range found {
		if slices.Contains(truth, arc) {
			right++
		}
	}
	return 2 * right / float64(len(truth)+len(found))
}

func TestRecoversTwentyNodes(t *testing.T) {
	for i, shape := range []struct{ states, lag int }{{2, 1}, {3, 1}, {0, 1}, {3, 2}, {0, 3}} {
		m := network(t, uint64(i), 20, shape.states, shape.lag)
		obs := must(dbnkit.Simulate(m, 5000, dbnkit.Seed(i)))
		for _, criterion := range []string{"ebic", "bic", "bdeu", "pc"} {
			if criterion == "bdeu" && shape.states == 0 || criterion == "pc" && shape.lag > 1 {
				continue
			}
			found := learn(t, obs, dbnkit.Criterion(criterion), dbnkit.MaxLag(shape.lag))
			across, within := f1(m.Arcs(), found.Model.Arcs(), true), f1(m.Arcs(), found.Model.Arcs(), false)
			t.Logf("%+v %s: F1 %.3f across slices, %.3f within", shape, criterion, across, within)
			// PC directs a link by one test, so it is less sure than a search.
			if across < 0.95 || within < 0.75 || within < 0.95 && criterion != "pc" {
				t.Errorf("%+v %s: F1 %.3f across slices, %.3f within", shape, criterion, across, within)
			}
		}
	}
}

func TestParentsThatMaskEachOtherAreFound(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var a, b, y []float64
	for range 1000 {
		shared, own := rng.NormFloat64(), 0.05*rng.NormFloat64()
		a, b, y = append(a, shared+own), append(b, shared-own), append(y, 10*own+rng.NormFloat64())
	}
	obs := dataframe.New(series.New(a, series.Float, "a"), series.New(b, series.Float, "b"), series.New(y, series.Float, "y"))
	if found := learn(t, obs, dbnkit.MaxLag(0), dbnkit.Forbid("y", "*")); found.Arcs.Nrow() != 3 {
		t.Error(found)
	}
}

func TestScoresByHand(t *testing.T) {
	a, b := strings.Split("xxxxxxxxyyyyyyyy", ""), strings.Split("uuuuuuuvvvvvvvvv", "")
	obs := dataframe.New(series.New(a, series.String, "a"), series.New(b, series.String, "b"))
	given := []dbnkit.Option{dbnkit.MaxLag(0), dbnkit.Require("a", "b")}
	bic := 16*math.Log(0.5) + 7*math.Log(7./8) + math.Log(1./8) - 3*math.Log(16)/2
	// BDeu is the probability of the rows in turn under Polya urns.
	urn := func(prior float64, counts ...int) (logp float64) {
		seen := 0.0
		for _, n := range counts {
			for k := range n {
				logp, seen = logp+math.Log((prior+float64(k))/(2*prior+seen)), seen+1
			}
		}
		return logp
	}
	for criterion, want := range map[string]float64{"bic": bic, "ebic": bic - math.Ln2, "bdeu": urn(0.5, 8, 8) + urn(0.25, 7, 1) + urn(0.25, 0, 8)} {
		if got := learn(t, obs, append(given, dbnkit.Criterion(criterion))...).Score; math.Abs(got-want) > 1e-10 {
			t.Errorf("%s is %v, want %v", criterion, got, want)
		}
	}

	obs = must(dbnkit.Simulate(network(t, 1, 2, 0, 1), 200))
	x, y := obs.Col("x0").Float(), obs.Col("x1").Float()
	rho := stat.Correlation(x, y, nil)
	want := -200*math.Log(2*math.Pi*math.E) - 100*math.Log(stat.PopVariance(x, nil)*stat.PopVariance(y, nil)*(1-rho*rho)) - 5*math.Log(200)/2
	if got := learn(t, obs, dbnkit.MaxLag(0), dbnkit.Require("x0", "x1"), dbnkit.Criterion("bic")).Score; math.Abs(got-want) > 1e-6 {
		t.Errorf("Gaussian BIC is %v, want %v", got, want)
	}
}

func TestRulesHold(t *testing.T) {
	obs := must(dbnkit.Simulate(network(t, 3, 6, 3, 1), 2000))
	for _, criterion := range []string{"bic", "pc"} {
		arcs := learn(t, obs, dbnkit.Criterion(criterion), dbnkit.MaxParents(2),
			dbnkit.Forbid("*", "*"), dbnkit.Require("x5", "x0"), dbnkit.Forbid("x1[t-1]", "x1"), dbnkit.Forbid("*[t-1]", "x2")).Model.Arcs()
		parents := map[string]int{}
		for _, arc := range arcs {
			parents[arc.To]++
			if parents[arc.To] > 2 || arc.To == "x2" || arc == (dbnkit.Arc{From: "x1", To: "x1", Lag: 1}) || arc.Lag == 0 && arc.From != "x5" {
				t.Errorf("%s: arc %v breaks a rule", criterion, arc)
			}
		}
		if !slices.Contains(arcs, dbnkit.Arc{From: "x5", To: "x0"}) || len(arcs) < 8 {
			t.Errorf("%s: arcs are lacking from %v", criterion, arcs)
		}
	}
}

func TestMixedColumnsWithGapsAtAnyScale(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	const n = 1500
	mode, x, y, still := make([]int, n), make([]float64, n), make([]float64, n), slices.Repeat([]float64{0.1}, n)
	for i := 1; i < n; i++ {
		if mode[i] = mode[i-1]; rng.Float64() < 0.2 {
			mode[i] = 1 - mode[i]
		}
		x[i] = 0.6*x[i-1] + float64(mode[i]) + rng.NormFloat64()
		y[i] = 1e9 + 1e-3*(x[i-1]+rng.NormFloat64())
	}
	y[0], y[700] = math.NaN(), math.NaN()
	obs := dataframe.New(series.New(mode, series.Int, "mode"), series.New(x, series.Float, "x"), series.New(y, series.Float, "y"), series.New(still, series.Float, "still"))
	want := []dbnkit.Arc{{From: "mode", To: "mode", Lag: 1}, {From: "mode", To: "x"}, {From: "x", To: "x", Lag: 1}, {From: "x", To: "y", Lag: 1}}
	for _, criterion := range []string{"bic", "pc"} {
		if found := learn(t, obs, dbnkit.Criterion(criterion)); !slices.Equal(found.Model.Arcs(), want) || found.Steps != n-4 {
			t.Errorf("%s found %v", criterion, found)
		}
	}
}

func TestNoArcSpansTwoSequences(t *testing.T) {
	ids, coins := make([]int, 400), make([]string, 400)
	for i := range ids {
		ids[i], coins[i] = i/2, "HT"[(i+1)/2%2:][:1]
	}
	found := learn(t, dataframe.New(series.New(ids, series.Int, "sequence"), series.New(coins, series.String, "coin")), dbnkit.Criterion("bic"))
	if gain := found.Arcs.Col("gain").Float()[0]; found.Steps != 200 || math.Abs(gain-(200*math.Ln2-math.Log(200)/2)) > 1e-9 {
		t.Errorf("%d steps, gain %v", found.Steps, gain)
	}
}

func TestConfidenceIsHighJustOnTrueArcs(t *testing.T) {
	m := network(t, 5, 5, 3, 1)
	obs := must(dbnkit.Simulate(m, 2000))
	arcs := must(dbnkit.ArcConfidence(obs, 30))
	var sure []dbnkit.Arc
	for row, confidence := range arcs.Col("confidence").Float() {
		if confidence > 0.7 {
			sure = append(sure, dbnkit.Arc{From: arcs.Elem(row, 0).String(), To: arcs.Elem(row, 1).String(), Lag: int(arcs.Elem(row, 2).Float())})
		}
	}
	if len(sure) != len(m.Arcs()) || f1(m.Arcs(), sure, true) != 1 {
		t.Errorf("sure of %v, want %v", sure, m.Arcs())
	}
	if again := must(dbnkit.ArcConfidence(obs, 30)); fmt.Sprint(again.Records()) != fmt.Sprint(arcs.Records()) {
		t.Error("one seed gave two answers")
	}
}

func TestRefusals(t *testing.T) {
	obs := must(dbnkit.Simulate(network(t, 1, 3, 0, 1), 300))
	stray := obs.Col("x0").Records()
	stray[7] = "broken"
	ids := make([]string, 300)
	for i := range ids {
		ids[i] = fmt.Sprint("id", i)
	}
	for want, c := range map[string]struct {
		obs     dataframe.DataFrame
		options []dbnkit.Option
	}{
		"closes a cycle":          {obs, []dbnkit.Option{dbnkit.Require("x0", "x1"), dbnkit.Require("x1", "x0")}},
		"required and forbidden":  {obs, []dbnkit.Option{dbnkit.Require("x0", "x1"), dbnkit.Forbid("x0", "x1")}},
		"within MaxLag":           {obs, []dbnkit.Option{dbnkit.Require("x0[t-2]", "x1")}},
		"more than MaxParents":    {obs, []dbnkit.Option{dbnkit.Require("*[t-1]", "x1"), dbnkit.MaxParents(2)}},
		"is continuous":           {obs, []dbnkit.Option{dbnkit.Criterion("bdeu")}},
		"Alpha needs":             {obs, []dbnkit.Option{dbnkit.Alpha(0.1)}},
		"Engine means nothing":    {obs, []dbnkit.Option{dbnkit.Engine("chain")}},
		"only 5 steps":            {obs, []dbnkit.Option{dbnkit.MaxLag(295)}},
		`column "x0", row 8`:      {obs.Mutate(series.New(stray, series.String, "x0")), nil},
		`"id" has more than 256 `: {obs.Mutate(series.New(ids, series.String, "id")), nil},
	} {
		if found, err := dbnkit.LearnStructure(c.obs, c.options...); err == nil || !strings.Contains(err.Error(), want) || found.Arcs.Err == nil {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
