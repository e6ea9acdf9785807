package learn_test

import (
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

// One clustering of the values leads EM far below the truth on each of these.
func TestBlankFitsReachTheTruthWhereClustersMislead(t *testing.T) {
	half := func(mean float64) dbnkit.Normal {
		return dbnkit.Normal{Weight: 0.5, Mean: numbers{mean}, Var: numbers{0.5}}
	}
	correlated := func(r float64) dbnkit.Normal { return dbnkit.Normal{Mean: numbers{0, 0}, Cov: rows{{1, r}, {r, 1}}} }
	three := dbnkit.Discrete("s", "a", "b", "c").Starts(dbnkit.Table(rows{{0.4, 0.3, 0.3}})).
		Follows(dbnkit.Table(rows{{0.96, 0.02, 0.02}, {0.02, 0.96, 0.02}, {0.02, 0.02, 0.96}}, "s[t-1]"))
	two, y, pair := sticky("s", 0.95, 0.95), dbnkit.Scalar("y").Observe(), dbnkit.Vector("y", "y1", "y2").Observe()
	for name, c := range map[string]struct{ truth, blank *dbnkit.Model }{
		"a broad state beside two narrow ones": {
			build(three, y.Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(0, 1), normal(1.5, 1), normal(6, 9)}, "s"))),
			must(dbnkit.GaussianHMM(3, []string{"y"}))},
		"opposite correlations": {
			build(two, pair.Follows(dbnkit.Gaussian([]dbnkit.Normal{correlated(0.8), correlated(-0.8)}, "s"))),
			build(blankChain("s"), pair.Follows(dbnkit.Gaussian(nil, "s").WithCovariance("full")))},
		"interleaved mixtures": {
			build(two, y.Follows(dbnkit.Mixture([][]dbnkit.Normal{{half(-3), half(3)}, {half(0), half(6)}}, "s"))),
			must(dbnkit.GMMHMM(2, 2, []string{"y"}))},
	} {
		for seed := range 3 {
			obs := observed(c.truth, 1000, dbnkit.Seed(seed))
			if got, want := fit(c.blank, obs), loglik(c.truth, obs); got.Loglik < want {
				t.Errorf("%s, seed %d: %v, and the truth has %v", name, seed, got, want)
			}
		}
	}
}

// The chain engine scores this model but has no E-step for it.
func TestEMTakesAnotherExactEngineBeforeADirectSearch(t *testing.T) {
	coin := build(dbnkit.Discrete("coin", "heads", "tails").Observe().Follows(dbnkit.Table(rows{{0.5, 0.5}})))
	got := fit(coin, csv("t,coin\n1,heads\n2,heads\n3,\n4,heads\n5,tails\n"), dbnkit.MaxIter(1), dbnkit.Tol(0), dbnkit.Pseudocount(0))
	near(t, "the share of heads", got.Params.Col("value").Float()[0], 0.75, 1e-12)
}
