package learn_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

func notes(r dbnkit.FitResult) string { return strings.Join(r.Notes, "\n") }

func TestBadGivenNumbersLeadToOtherStarts(t *testing.T) {
	gammas := func(low, high float64) *dbnkit.Model {
		return build(sticky("s", 0.9, 0.9), dbnkit.Parameter("low", low).Above(0), dbnkit.Parameter("high", high).Above(0),
			dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("gamma", dbnkit.Args{"shape": "3", "scale": "pick(s, low, high)"})))
	}
	apart := twoRegimes(normal(0, 1), normal(6, 1))
	for name, c := range map[string]struct {
		truth, start *dbnkit.Model
		note         string
	}{
		"identical Gaussians": {apart, build(sticky("s", 0.5, 0.5), dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(3, 9), normal(3, 9)}, "s"))), "identical"},
		"a dead Gaussian":     {apart, twoRegimes(normal(0, 1), normal(1e4, 1)), "no rows"},
		"a dead formula":      {gammas(100, 900), gammas(1e-3, 1), "no rows"},
	} {
		obs := observed(c.truth, 300)
		got, want := fit(c.start, obs), fit(c.truth, obs)
		near(t, name+": the log-likelihood", got.Loglik, want.Loglik, 0.02)
		sameNumbers(t, got.Model, want.Model, 0.01)
		if alone := fit(c.start, obs, dbnkit.Restarts(1)); !strings.Contains(notes(got), c.note) || alone.Loglik > got.Loglik-10 {
			t.Errorf("%s: %v\nand from one start %v", name, got, alone)
		}
	}
}

// The variance is negative at the start, in every row with a small x.
func TestAStartWhereTheEngineFailsIsMoved(t *testing.T) {
	m := build(dbnkit.Inputs("x"), dbnkit.Parameter("a", 1).Above(0),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "0", "var": "a + x"})))
	got := fit(m, csv("x,y\n-5,1\n-5,-3\n-5,2\n-5,-2\n"))
	near(t, "a", values(got.Model)["a"], 5+4.5, 0.01)
	if !strings.Contains(notes(got), "engine failed") {
		t.Error(got)
	}
}

func TestTheDefaultPriorCostsLittle(t *testing.T) {
	labels := names("v", 12)
	cycle := dbnkit.Discrete("y", labels...).Observe().Starts(dbnkit.Table(nil)).Follows(dbnkit.Table(nil, "y[t-1]"))
	obs := csv("y\n" + strings.Repeat(strings.Join(labels, "\n")+"\n", 5))
	got := fit(build(cycle), obs)
	near(t, "the log-likelihood of a cycle", got.Loglik, 0, 0.02)
	if least := got.Params.Col("value").Min(); !(least > 0) {
		t.Errorf("a probability is %v", least)
	}
}

func TestBlankStatesAreOrderedUnderASoftmax(t *testing.T) {
	obs := observed(twoRegimes(normal(8, 1), normal(0, 1)), 300)
	obs = mapped(obs.Mutate(series.New(make(numbers, 300), series.Float, "u")), "u", func(row int, _ float64) float64 { return math.Sin(float64(row)) })
	m := build(dbnkit.Inputs("u"), dbnkit.Discrete("s", "a", "b").Starts(dbnkit.Table(nil)).Follows(dbnkit.Softmax(nil, "s[t-1]", "u")),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian(nil, "s")))
	first := fit(m, obs, dbnkit.StandardErrors(true))
	near(t, "the first mean", values(first.Model)["y mean(y) | s=a"], 0, 0.3)
	for seed := range 4 {
		got := fit(m, obs, dbnkit.Seed(seed+1), dbnkit.StandardErrors(true))
		sound(t, got, obs)
		sameNumbers(t, got.Model, first.Model, 0.01)
		const key = "s bias(b) | s[t-1]=a"
		near(t, "a standard error", cells(got.Params, "se")[key], cells(first.Params, "se")[key], 0.005)
	}
}

func TestASpikeWinsNoComparison(t *testing.T) {
	noise := observed(build(dbnkit.Scalar("y").Observe().Follows(gaussian(normal(0, 1)))), 400)
	candidates := []dbnkit.Candidate{{Name: "one", Model: must(dbnkit.GaussianHMM(1, []string{"y"}))}, {Name: "three", Model: must(dbnkit.GaussianHMM(3, []string{"y"}))}}
	for name, tie := range map[string]func(int, float64) float64{
		"rounded":  func(_ int, y float64) float64 { return math.Round(y) / 10 },
		"censored": func(_ int, y float64) float64 { return max(y, -0.5) },
	} {
		table := must(dbnkit.Compare(candidates, mapped(noise, "y", tie), dbnkit.Folds(0)))
		if !slices.Equal(table.Col("best").Float(), numbers{1, 0}) {
			t.Errorf("%s: %v", name, table)
		}
	}
}

func TestAComparisonIgnoresTheUnits(t *testing.T) {
	obs := observed(hiddenAR(0.99, 1, 1), 80)
	ones := dbnkit.Variances{Level: 1, Noise: 1}
	candidates := []dbnkit.Candidate{{Name: "level", Model: must(dbnkit.LocalLevel("y", ones))}, {Name: "season", Model: must(dbnkit.Seasonal("y", 4, ones))}}
	lead := func(unit float64) float64 {
		bics := must(dbnkit.Compare(candidates, mapped(obs, "y", func(_ int, y float64) float64 { return unit * y }), dbnkit.Folds(0))).Col("bic").Float()
		return bics[1] - bics[0]
	}
	near(t, "the lead in BIC", lead(1e4), lead(1e-3), 0.05)

	counts := build(dbnkit.Parameter("rate", 1).Above(0), dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": "rate"})))
	_, err := dbnkit.Compare(append(candidates[:1], dbnkit.Candidate{Name: "counts", Model: counts}), column("y", numbers{1, 0, 2, 5, 3}), dbnkit.Folds(0))
	refused(t, err, "as counts", "cannot be compared")
}

func TestOnlyARunOfZeroReturnsRunsAway(t *testing.T) {
	m := must(dbnkit.StochasticVolatility("r"))
	returns := observed(m, 200)
	zeroed := func(zero func(row int) bool) (dbnkit.FitResult, error) {
		return dbnkit.Fit(m, mapped(returns, "r", func(row int, r float64) float64 {
			if zero(row) {
				return 0
			}
			return r
		}))
	}
	_, err := zeroed(func(row int) bool { return row >= 100 && row < 130 })
	refused(t, err, "row 101", "exactly zero", "next 29 rows")
	if got, err := zeroed(func(row int) bool { return row%40 == 7 }); err != nil || got.Stop != dbnkit.Converged {
		t.Errorf("scattered zeros give %v", got)
	}
}

func TestChanceTiesGetNoArcAndRealOnesDo(t *testing.T) {
	text := "y,label,machine,power\n"
	for row := range 300 {
		y, power, machine := 0.0, 0.0, "off"
		if row%7 == 0 {
			y = 1 + math.Sin(float64(row))
		}
		if row%13 < 6 {
			power, machine = 5+math.Cos(float64(row)), "on"
		}
		label := "common"
		if row%70 == 1 {
			label = "rare"
		}
		text += fmt.Sprintf("%v,%s,%s,%v\n", y, label, machine, power)
	}
	arcs := must(dbnkit.LearnStructure(csv(text), dbnkit.MaxLag(0))).Arcs
	if arcs.Nrow() != 1 || arcs.Col("to").Elem(0).String() != "power" {
		t.Error(arcs)
	}
}

// Such a density has no bound at the end of its range, whatever the fit does.
func TestAPoleIsNoSpike(t *testing.T) {
	for law, args := range map[string]dbnkit.Args{
		"gamma": {"shape": "a", "scale": "2"},
		"beta":  {"alpha": "a", "beta": "1"},
	} {
		m := build(dbnkit.Parameter("a", 0.1).Above(0), dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula(law, args)))
		for seed := range 10 {
			got, err := dbnkit.Fit(m, observed(m, 200, dbnkit.Seed(seed)))
			if err != nil {
				t.Errorf("%s, seed %d: %v", law, seed, err)
				continue
			}
			near(t, law+": a", values(got.Model)["a"], 0.1, 0.03)
		}
	}
}
