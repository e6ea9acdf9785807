package learn_test

import (
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

// Each kind of distribution is learned from a blank or wrong start, below a hidden chain.
func TestEveryKindIsRecoveredFromSimulatedData(t *testing.T) {
	// The marker tells the states apart just well enough to name them.
	marker := dbnkit.Discrete("marker", "u", "v").Observe().Follows(dbnkit.Table(rows{{0.9, 0.1}, {0.1, 0.9}}, "s").Fix())
	cause := dbnkit.Discrete("c", "off", "on").Observe().Follows(dbnkit.Table(rows{{0.6, 0.4}}))
	driver := dbnkit.Scalar("x").Observe().Follows(gaussian(normal(1, 2)))
	binary, ternary := dbnkit.Discrete("y", "no", "yes"), dbnkit.Discrete("y", "u", "v", "w")
	scalar, pair := dbnkit.Scalar("y"), dbnkit.Vector("y", "y1", "y2")
	vectors := func(a, b rows) []dbnkit.Normal {
		return []dbnkit.Normal{{Mean: numbers{0, 1}, Cov: a}, {Mean: numbers{3, -1}, Cov: b}}
	}
	part := func(weight, mean, variance float64) dbnkit.Normal {
		return dbnkit.Normal{Weight: weight, Mean: numbers{mean}, Var: numbers{variance}}
	}
	correlated, opposed := rows{{1, 0.6}, {0.6, 2}}, rows{{2, -0.5}, {-0.5, 1}}
	for name, c := range map[string]struct {
		node         dbnkit.Node
		truth, start dbnkit.CPD
	}{
		"table": {ternary, dbnkit.Table(rows{{0.7, 0.2, 0.1}, {0.1, 0.3, 0.6}}, "s"), dbnkit.Table(nil, "s")},
		"regression": {scalar, dbnkit.Gaussian([]dbnkit.Normal{normal(0, 1, 2), normal(3, 0.5, -1)}, "s", "x"),
			dbnkit.Gaussian(nil, "s", "x")},
		"full": {pair, dbnkit.Gaussian(vectors(correlated, opposed), "s"), dbnkit.Gaussian(nil, "s").WithCovariance("full")},
		"tied": {pair, dbnkit.Gaussian(vectors(correlated, correlated), "s"), dbnkit.Gaussian(nil, "s").WithCovariance("tied")},
		"spherical": {pair, dbnkit.Gaussian([]dbnkit.Normal{{Mean: numbers{0, 1}, Var: numbers{1, 1}}, {Mean: numbers{3, -1}, Var: numbers{2, 2}}}, "s"),
			dbnkit.Gaussian(nil, "s").WithCovariance("spherical")},
		"mixture": {scalar, dbnkit.Mixture([][]dbnkit.Normal{{part(0.3, 0, 1), part(0.7, 5, 0.5)}, {part(0.6, 2, 0.3), part(0.4, 9, 1)}}, "s"),
			dbnkit.Mixture([][]dbnkit.Normal{{part(0.5, 1, 2), part(0.5, 4, 2)}, {part(0.5, 3, 2), part(0.5, 7, 2)}}, "s")},
		"noisy-OR": {binary, dbnkit.NoisyOR("yes", 0.1, numbers{0.8, 0.4}, "s=b", "c=on"), dbnkit.NoisyOR("yes", 0, nil, "s=b", "c=on")},
		"softmax": {binary, dbnkit.Softmax([]dbnkit.Logits{{Bias: numbers{0, -1}, Weights: rows{{0}, {1}}}, {Bias: numbers{0, 1}, Weights: rows{{0}, {-0.5}}}}, "s", "x"),
			dbnkit.Softmax(nil, "s", "x")},
		"multinomial":   {pair, dbnkit.Multinomial(5, rows{{0.8, 0.2}, {0.35, 0.65}}, "s"), dbnkit.Multinomial(5, nil, "s")},
		"deterministic": {binary, dbnkit.Deterministic([]string{"no", "yes", "yes", "no"}, "marker", "c"), dbnkit.Deterministic(nil, "marker", "c")},
	} {
		t.Run(name, func(t *testing.T) {
			truth := build(sticky("s", 0.95, 0.9), marker, cause, driver, c.node.Observe().Follows(c.truth))
			got := fit(build(sticky("s", 0.8, 0.8), marker, cause, driver, c.node.Observe().Follows(c.start)), observed(truth, 20_000))
			sameNumbers(t, got.Model, truth, 0.05)
			if neverFalls(t, objectives(got)); got.Stop != dbnkit.Converged {
				t.Error(got)
			}
		})
	}
}

func TestFormulasAreRecoveredFromSimulatedData(t *testing.T) {
	for dist, args := range map[string]dbnkit.Args{
		"normal": {"mean": "a", "sd": "b"}, "studentt": {"mean": "a", "scale": "1", "df": "b"}, "lognormal": {"meanlog": "a", "sdlog": "b/4"},
		"gamma": {"shape": "a", "rate": "b"}, "beta": {"alpha": "a", "beta": "b"}, "vonmises": {"mean": "a", "kappa": "b"},
		"negativebinomial": {"mean": "a", "size": "b"},
	} {
		t.Run(dist, func(t *testing.T) {
			at := func(a, b float64) *dbnkit.Model {
				return build(dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula(dist, args)), dbnkit.Parameter("a", a).Above(0), dbnkit.Parameter("b", b).Above(0))
			}
			got := fit(at(1, 1), observed(at(2, 3), 4000))
			withinErrors(t, got, at(2, 3))
		})
	}
}

// withinErrors asks that each estimate is within four standard errors of the truth, and that those are small.
func withinErrors(t *testing.T, got dbnkit.FitResult, truth *dbnkit.Model) {
	t.Helper()
	if got.Params.Col("se").Err != nil {
		t.Fatalf("there are no standard errors: %v", got)
	}
	estimates, errs := values(got.Model), cells(got.Params, "se")
	for key, want := range values(truth) {
		if estimates[key] != want {
			near(t, key, estimates[key], want, min(4*errs[key], 0.25*(1+want*want)))
		}
	}
}

func TestAStateSpaceModelIsRecovered(t *testing.T) {
	withinErrors(t, fit(hiddenAR(0.3, 2, 3), observed(hiddenAR(0.9, 0.5, 1), 3000)), hiddenAR(0.9, 0.5, 1))
}

func TestPartlyLabelledStatesKeepTheirNames(t *testing.T) {
	truth := twoRegimes(normal(4, 1), normal(0, 1))
	obs := must(dbnkit.Simulate(truth, 5000))
	labels := obs.Col("s")
	for row := range obs.Nrow() {
		if row%50 != 0 {
			labels.Elem(row).Set("")
		}
	}
	blank := build(blankChain("s"), dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian(nil, "s")))
	sameNumbers(t, fit(blank, obs.Mutate(labels), dbnkit.Labels("s")).Model, truth, 0.05)
}

func TestRegimesOfVarianceAloneAreFoundFromOneStart(t *testing.T) {
	truth := build(dbnkit.Discrete("s", "a", "b", "c").Starts(dbnkit.Table(rows{{0.4, 0.3, 0.3}})).
		Follows(dbnkit.Table(rows{{0.98, 0.02, 0}, {0.01, 0.98, 0.01}, {0, 0.02, 0.98}}, "s[t-1]")),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(0, 1), normal(0, 3), normal(0, 9)}, "s")))
	for seed := range 8 {
		obs := observed(truth, 3000, dbnkit.Seed(seed))
		if got := fit(must(dbnkit.GaussianHMM(3, []string{"y"})), obs); got.Loglik < loglik(truth, obs) {
			t.Errorf("seed %d: %v, and the truth has %v", seed, got, loglik(truth, obs))
		}
	}
}
