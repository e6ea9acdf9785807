package learn_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/dbnkit/dbn/dbnkit"
)

func TestAnomaliesAreDifferencesOfScores(t *testing.T) {
	for _, m := range []*dbnkit.Model{twoRegimes(normal(0, 1), normal(3, 1)), hiddenAR(0.9, 0.5, 1), factorial(0.9, 2, 5)} {
		obs := mapped(observed(m, 12), "y", func(row int, y float64) float64 { return map[int]float64{3: math.NaN(), 7: 30}[row] + y })
		before := 0.0
		for row, got := range must(dbnkit.Anomalies(m, obs)).Col("loglik").Float() {
			now := loglik(m, pieces(obs, row+1)[0])
			near(t, "the row's log-likelihood", got, now-before, 1e-9)
			before = now
		}
	}
}

func TestImputeIsGaussianConditioning(t *testing.T) {
	const phi, noise = 0.8, 0.5
	y := numbers{0.3, math.NaN(), 1.5, 0.9, math.NaN()}
	cov := mat.NewSymDense(len(y), nil) // the state is stationary, with variance 1
	for i := range y {
		for j := range i {
			cov.SetSym(i, j, math.Pow(phi, float64(i-j)))
		}
		cov.SetSym(i, i, 1+noise)
	}
	joint, _ := distmv.NewNormal(make(numbers, len(y)), cov, nil)
	given, _ := joint.ConditionNormal([]int{0, 2, 3}, numbers{y[0], y[2], y[3]}, nil)
	filled := must(dbnkit.Impute(hiddenAR(phi, 1-phi*phi, noise), column("y", y)))
	means, sds := filled.Col("y").Float(), filled.Col("y.sd").Float()
	for i, row := range []int{1, 4} {
		want := given.MarginalNormalSingle(i, nil)
		near(t, "the mean", means[row], want.Mu, 1e-12)
		near(t, "the sd", sds[row], want.Sigma, 1e-12)
	}
	if means[2] != y[2] || sds[2] != 0 {
		t.Errorf("a known cell became %v ± %v", means[2], sds[2])
	}
}

func TestImputeFillsLabelsAndPartsOfVectors(t *testing.T) {
	m := build(dbnkit.Discrete("y", "u", "v").Observe().Starts(dbnkit.Table(rows{{0.5, 0.5}})).Follows(dbnkit.Table(rows{{0.9, 0.1}, {0.3, 0.7}}, "y[t-1]")),
		dbnkit.Vector("z", "z1", "z2").Observe().Follows(gaussian(dbnkit.Normal{Mean: numbers{1, 2}, Cov: rows{{4, 1}, {1, 2}}})))
	filled := must(dbnkit.Impute(m, csv("y,z1,z2\nu,0,0\n,3,\nv,0,0\n")))
	if near(t, "P(u)", filled.Col("y.prob").Float()[1], 0.09/(0.09+0.07), 1e-12); filled.Col("y").Records()[1] != "u" {
		t.Error(filled)
	}
	near(t, "z2", filled.Col("z2").Float()[1], 2+(3.-1)/4, 1e-12)
	near(t, "its sd", filled.Col("z2.sd").Float()[1], math.Sqrt(2-1./4), 1e-12)
}
