package learn_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
)

// normalScore fits one Gaussian to train, and scores test.
func normalScore(train, test []float64) (sum float64) {
	mean, variance := stat.PopMeanVariance(train, nil)
	for _, y := range test {
		sum += distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance)}.LogProb(y)
	}
	return sum
}

func TestCompareMatchesTheFormulas(t *testing.T) {
	one := []dbnkit.Candidate{{Name: "one", Model: build(dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian(nil)))}}
	truth := twoRegimes(normal(0, 1), normal(3, 1))
	obs := observed(truth, 120)
	y := obs.Col("y").Float()
	table := must(dbnkit.Compare(one, obs, dbnkit.Folds(2)))
	for name, want := range map[string]float64{
		"parameters": 2, "loglik": normalScore(y, y), "aic": 4 - 2*normalScore(y, y), "bic": 2*math.Log(120) - 2*normalScore(y, y),
		"heldout": normalScore(y[:60], y[60:90]) + normalScore(y[:90], y[90:]),
	} {
		near(t, name, table.Col(name).Sum(), want, 1e-9)
	}

	obs = observed(truth, 40, dbnkit.Sequences(3))
	y = obs.Col("y").Float()
	near(t, "heldout by sequence", must(dbnkit.Compare(one, obs, dbnkit.Folds(3))).Col("heldout").Sum(),
		normalScore(y[40:], y[:40])+normalScore(slices.Concat(y[:40], y[80:]), y[40:80])+normalScore(y[:80], y[80:]), 1e-9)
}

func TestCompareFindsTheNumberOfRegimes(t *testing.T) {
	var candidates []dbnkit.Candidate
	for i, name := range []string{"one", "two", "three"} {
		candidates = append(candidates, dbnkit.Candidate{Name: name, Model: must(dbnkit.GaussianHMM(i+1, []string{"y"}))})
	}
	table := must(dbnkit.Compare(candidates, observed(twoRegimes(normal(0, 1), normal(3, 1)), 1000)))
	bic, heldOut := table.Col("bic").Float(), table.Col("heldout").Float()
	if !slices.Equal(table.Col("parameters").Float(), numbers{2, 7, 14}) || slices.Min(bic) != bic[1] || heldOut[1] < heldOut[0]+50 {
		t.Error(table)
	}
}

func TestFreeParametersAreCountedByHand(t *testing.T) {
	columns := []string{"x", "y", "z"}
	const chain = 3 + 4*3
	for want, m := range map[int]*dbnkit.Model{
		chain + 12 + 12:   must(dbnkit.GaussianHMM(4, columns)),
		chain + 12 + 24:   must(dbnkit.GaussianHMM(4, columns, dbnkit.Covariance("full"))),
		chain + 12 + 4:    must(dbnkit.GaussianHMM(4, columns, dbnkit.Covariance("spherical"))),
		chain + 12 + 6:    must(dbnkit.GaussianHMM(4, columns, dbnkit.Covariance("tied"))),
		3 + 12 + 12:       must(dbnkit.GaussianHMM(4, columns, dbnkit.LeftToRight())),
		chain + 4 + 8*3*2: must(dbnkit.GMMHMM(4, 2, columns)),
		3:                 hiddenAR(0.5, 1, 1),
		2:                 must(dbnkit.LocalLevel("y", dbnkit.Variances{Level: 1, Noise: 1})),
		1 + 2 + 2:         poissonHMM(sticky("s", 0.9, 0.8), 2, 9),
	} {
		if got := m.FreeParameters(); got != want {
			t.Errorf("%d free parameters, want %d, in %v", got, want, m)
		}
	}
}

func TestCompareRefusesWhatCannotBeCompared(t *testing.T) {
	of := func(column string) dbnkit.Candidate {
		return dbnkit.Candidate{Name: "of " + column, Model: must(dbnkit.GaussianHMM(1, []string{column}))}
	}
	obs := csv("x,y\n1,2\n3,1\n4,4\n2,0\n")
	_, err := dbnkit.Compare([]dbnkit.Candidate{of("x"), of("y")}, obs, dbnkit.Folds(0))
	refused(t, err, "cannot be compared")
	_, err = dbnkit.Compare([]dbnkit.Candidate{of("x")}, obs)
	refused(t, err, "too short")
	_, err = dbnkit.Compare([]dbnkit.Candidate{{Name: "none"}}, obs)
	refused(t, err, `"none"`)
	labels := []dbnkit.Candidate{{Name: "labels", Model: must(dbnkit.HMM(1, []string{"label"}))}}
	near(t, "parameters", must(dbnkit.Compare(labels, obs, dbnkit.Folds(0), dbnkit.Column("label", "x"))).Col("parameters").Sum(), 3, 0)
}
