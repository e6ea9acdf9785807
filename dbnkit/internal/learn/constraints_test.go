package learn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

// regression is complete data: a vector given a state and two numbers.
func regression(v dbnkit.CPD) *dbnkit.Model {
	return build(dbnkit.Discrete("s", "a", "b").Observe().Follows(dbnkit.Table(rows{{0.4, 0.6}}).Fix()),
		dbnkit.Vector("x", "u", "w").Observe().Follows(gaussian(dbnkit.Normal{Mean: numbers{2, -1}, Cov: rows{{1, 0.4}, {0.4, 1}}}).Fix()),
		dbnkit.Vector("v", "p", "q", "r").Observe().Follows(v))
}

func regressionData(steps int) dataframe.DataFrame {
	return observed(regression(dbnkit.Gaussian([]dbnkit.Normal{
		{Mean: numbers{1, 2, 3}, Weights: rows{{1, -1}, {0.5, 2}, {0, 1}}, Cov: rows{{1, 0.6, 0.3}, {0.6, 2, -0.5}, {0.3, -0.5, 1}}},
		{Mean: numbers{0, 1, 1}, Weights: rows{{2, 0}, {0.5, 1}, {1, 1}}, Cov: rows{{3, -1, 0}, {-1, 1, 0.2}, {0, 0.2, 0.5}}}}, "s", "x")), steps)
}

// One constrained M-step must reach the maximum that a search of the likelihood finds.
func TestTheConstrainedMStepIsExact(t *testing.T) {
	obs := regressionData(60)
	start := dbnkit.Normal{Mean: numbers{0.5, 1, 2}, Weights: rows{{1, 0}, {0.3, 1}, {0, 1}}, Var: numbers{2, 2, 2}}
	diagonal := dbnkit.Gaussian([]dbnkit.Normal{start, start}, "s", "x")
	start.Var, start.Cov = nil, rows{{2, 0.2, 0}, {0.2, 2, 0}, {0, 0, 2}}
	full := dbnkit.Gaussian([]dbnkit.Normal{start, start}, "s", "x")
	for name, c := range map[string]struct {
		cpd   dbnkit.CPD
		free  int
		fixed []string
		equal [][2]string
	}{
		"free":           {full, 30, nil, nil},
		"single entries": {full.Fix("weight(p, w)", "mean(q)", "weight(r, u) | s=b"), 25, []string{"weight(p, w) | s=a", "mean(q) | s=b", "weight(r, u) | s=b"}, nil},
		"no intercept":   {diagonal.Fix("mean", "var(q)"), 16, []string{"mean(p) | s=a", "var(q) | s=b"}, nil},
		"one case":       {full.Fix("all | s=a"), 15, []string{"mean(p) | s=a", "cov(p, q) | s=a"}, nil},
		"part of cov":    {full.Fix("cov(p, r)", "var(q)"), 26, []string{"cov(p, r) | s=a", "var(q) | s=b"}, nil},
		"tied weights":   {full.Tie("weights"), 24, nil, [][2]string{{"weight(q, w) | s=a", "weight(q, w) | s=b"}}},
		"tied mean":      {diagonal.Tie("mean(p)", "var(r)"), 22, nil, [][2]string{{"mean(p) | s=a", "mean(p) | s=b"}, {"var(r) | s=a", "var(r) | s=b"}}},
		"tied variance":  {full.Tie("var(p)"), 29, nil, [][2]string{{"var(p) | s=a", "var(p) | s=b"}}},
		"tied form":      {full.WithCovariance("tied").Fix("mean(r)"), 22, []string{"mean(r) | s=a"}, [][2]string{{"cov(q, r) | s=a", "cov(q, r) | s=b"}}},
		"spherical":      {diagonal.WithCovariance("spherical"), 20, nil, [][2]string{{"var(p) | s=b", "var(r) | s=b"}}},
		"priors":         {full.PriorMean(3, 0, 0, 1).PriorWeights(5).PriorVar(4, 1, 2, 3).Fix("weight(q, u)"), 28, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			m := regression(c.cpd)
			if m.FreeParameters() != c.free {
				t.Errorf("%d parameters are free, want %d", m.FreeParameters(), c.free)
			}
			once, searched := fit(m, obs), fit(m, obs, dbnkit.Using("direct"), dbnkit.Tol(1e-8), dbnkit.StandardErrors(false))
			if once.Trace.Nrow() != 2 || once.Stop != dbnkit.Converged {
				t.Errorf("complete data should take one pass: %v", once)
			}
			near(t, "the log-likelihood", once.Loglik, loglik(once.Model, obs, dbnkit.Engine("chain")), 1e-8)
			near(t, "the objective", objectives(once)[1], slices.Max(objectives(searched)), 1e-7)
			sameNumbers(t, once.Model, searched.Model, 2e-4)
			for _, got := range []map[string]float64{values(once.Model), values(searched.Model)} {
				for _, key := range c.fixed {
					near(t, key, got["v "+key], values(m)["v "+key], 0)
				}
				for _, pair := range c.equal {
					near(t, pair[0], got["v "+pair[0]], got["v "+pair[1]], 0)
				}
			}
		})
	}
}

func TestPriorsActAsImaginedRows(t *testing.T) {
	y := dbnkit.Scalar("y").Observe()
	got := values(fit(build(y.Follows(gaussian(normal(0, 1)).PriorMean(2, 10).PriorVar(3, 4))), column("y", numbers{1, 2, 3})).Model)
	near(t, "the mean", got["y mean(y)"], 26./5, 1e-12)
	near(t, "the variance", got["y var(y)"], (4.2*4.2+3.2*3.2+2.2*2.2+2*4.8*4.8+3*4)/6, 1e-12)

	ridge := build(dbnkit.Inputs("x"), y.Follows(dbnkit.Gaussian(nil, "x").Fix("mean").PriorWeights(6)))
	near(t, "the ridge weight", values(fit(ridge, csv("x,y\n1,2\n2,3\n3,7\n")).Model)["y weight(y, x)"], 29./20, 1e-12)

	m := build(dbnkit.Discrete("y", "u", "v", "w").Observe().Follows(dbnkit.Table(nil).PriorCounts(numbers{0, 1, 5})))
	near(t, "p(w)", values(fit(m, csv("y\nu\nu\nv\nu\n"), dbnkit.Pseudocount(0)).Model)["y p(w)"], 0.5, 1e-12)
}

func TestFixedAndTiedProbabilities(t *testing.T) {
	row := numbers{0.2, 0.3, 0.5}
	m := build(dbnkit.Discrete("g", "a", "b", "c").Observe().Follows(dbnkit.Table(rows{row}).Fix("p(c)")),
		dbnkit.Discrete("h", "on", "off").Observe().Follows(dbnkit.Table(rows{{0.5, 0.5}}).Fix()),
		dbnkit.Discrete("y", "u", "v", "w").Observe().Follows(dbnkit.Table(slices.Repeat(rows{row}, 6), "g", "h").Tie("all | h=off").Fix("probs | g=a, h=on")))
	if m.FreeParameters() != 1+3*2 {
		t.Errorf("%d parameters are free", m.FreeParameters())
	}
	got := values(fit(m, csv("g,h,y\na,off,u\na,off,v\nb,off,u\nc,on,w\na,on,u\n"), dbnkit.Pseudocount(0)).Model)
	for key, want := range map[string]float64{"g p(a)": 0.375, "g p(b)": 0.125, "g p(c)": 0.5, "h p(on)": 0.5, "y p(u) | g=c, h=off": 2. / 3,
		"y p(u) | g=a, h=off": 2. / 3, "y p(u) | g=a, h=on": 0.2, "y p(w) | g=c, h=on": 1, "y p(v) | g=b, h=on": 0.3} {
		near(t, key, got[key], want, 1e-15)
	}
}

func TestMixturesHonourTheirRules(t *testing.T) {
	component := func(weight, mean float64) dbnkit.Normal {
		return dbnkit.Normal{Weight: weight, Mean: numbers{mean}, Var: numbers{1}}
	}
	mixture := dbnkit.Mixture([][]dbnkit.Normal{{component(0.3, 0), component(0.3, 3), component(0.4, 6)}, {component(0.5, 0), component(0.5, 10)}}, "s")
	model := func(c dbnkit.CPD) *dbnkit.Model {
		return build(sticky("s", 0.9, 0.8), dbnkit.Scalar("y").Observe().Follows(c))
	}
	obs := observed(model(mixture), 300)
	m := model(mixture.Fix("component 3 weight", "component 2 mean | s=b").Tie("component 1 mean", "var | s=a").PriorCounts(numbers{2, 2, 2}))
	if m.FreeParameters() != 3+2+3+3 {
		t.Errorf("%d parameters are free", m.FreeParameters())
	}
	r := fit(m, obs, dbnkit.Tol(1e-11))
	neverFalls(t, objectives(r))
	got := values(r.Model)
	near(t, "the fixed weight", got["y component 3 weight | s=a"], 0.4, 0)
	near(t, "the fixed mean", got["y component 2 mean(y) | s=b"], 10, 0)
	near(t, "the tied mean", got["y component 1 mean(y) | s=a"], got["y component 1 mean(y) | s=b"], 0)
	near(t, "the tied variance", got["y component 1 var(y) | s=a"], got["y component 3 var(y) | s=a"], 0)
	sameNumbers(t, r.Model, fit(m, obs, dbnkit.Using("direct"), dbnkit.Tol(1e-8), dbnkit.StandardErrors(false)).Model, 1e-3)
	if table := must(r.Model.Table("y")); table.Nrow() != 5 || !slices.Equal(table.Names(), []string{"s", "component", "weight", "mean(y)", "var(y)"}) {
		t.Errorf("the table is %v", table)
	}
}

func TestSharedDistributionsPoolTheirData(t *testing.T) {
	sensor := func(name string, c dbnkit.CPD) dbnkit.Node {
		return dbnkit.Scalar(name).Observe().Follows(c.Share("sensor"))
	}
	obs := csv("y,z\n1,5\n2,8\n")
	for _, c := range []dbnkit.CPD{dbnkit.Gaussian(nil), gaussian(normal(0, 1))} {
		for _, method := range []string{"em", "direct"} {
			m := build(sensor("y", c), sensor("z", c))
			got := values(fit(m, obs, dbnkit.Using(method)).Model)
			near(t, "the mean", got["z mean(z)"], 4, 1e-4)
			near(t, "the variance", got["y var(y)"], 7.5, 1e-3)
			if got["y var(y)"] != got["z var(z)"] || m.FreeParameters() != 2 {
				t.Errorf("the numbers are %v, of which %d are free", got, m.FreeParameters())
			}
		}
	}
	_, err := dbnkit.Fit(build(sensor("y", gaussian(normal(0, 1))), sensor("z", gaussian(normal(0, 2)))), obs)
	refused(t, err, `"y"`, `"z"`, `"sensor"`)
}

func TestBadRulesAreRefused(t *testing.T) {
	g := dbnkit.Gaussian([]dbnkit.Normal{normal(0, 1), normal(1, 2)}, "s")
	for word, c := range map[string]dbnkit.CPD{
		`did you mean "mean"`: g.Fix("means"), `"c" is not a state`: g.Fix("mean | s=c"), `"r" is not a discrete parent`: g.Tie("var | r=a"),
		"must start equal": g.Tie("var"), "given by cov": g.WithCovariance("full"), "unknown covariance": g.WithCovariance("round"),
		"has 2 numbers": g.PriorMean(1, 0, 0), "not negative": g.PriorVar(math.NaN(), 1), "takes no counts": g.PriorCounts(numbers{1}),
		"no continuous parents": g.PriorWeights(1), "names no parameter": g.Fix("component 1 mean"), "above 0": g.PriorMean(0, 1),
		"named parameters": dbnkit.Formula("poisson", dbnkit.Args{"rate": "1"}).Fix("rate"),
	} {
		_, err := dbnkit.NewModel(sticky("s", 0.9, 0.8), dbnkit.Scalar("y").Follows(c))
		refused(t, err, `node "y"`, word)
	}
	table := dbnkit.Table(rows{{0.5, 0.5}, {0.1, 0.9}}, "s")
	for word, c := range map[string]dbnkit.CPD{"whole rows": table.Tie("p(u)"), "must start equal": table.Tie("all"), "negative": table.PriorCounts(numbers{-1, 1}),
		"only counts": table.PriorVar(1, 1), "names no parameter": table.Fix("weights")} {
		_, err := dbnkit.NewModel(sticky("s", 0.9, 0.8), dbnkit.Discrete("y", "u", "v").Follows(c))
		refused(t, err, `node "y"`, word)
	}
}
