package arma

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestPartialsGiveStablePolynomialsWithTheirDerivatives(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for order := 1; order <= 7; order++ {
		partials := make([]float64, order)
		by := make([]float64, order)
		logJacobian := 0.0
		for k := range partials {
			partials[k] = 1.8*rng.Float64() - 0.9
			by[k] = rng.NormFloat64()
			part, _ := LogJacobian(partials[k], k+1)
			logJacobian += part
		}
		if back, stable := Partials(FromPartials(partials)); !stable || !floats.EqualApprox(back, partials, 1e-10) {
			t.Errorf("%v came back as %v", partials, back)
		}
		jacobian := mat.NewDense(order, order, nil)
		fd.Jacobian(jacobian, func(y, x []float64) { copy(y, FromPartials(x)) }, partials, &fd.JacobianSettings{Formula: fd.Central})
		var want mat.VecDense
		want.MulVec(jacobian.T(), mat.NewVecDense(order, by))
		if got := BackPartials(by, partials); !floats.EqualApprox(got, want.RawVector().Data, 1e-7) {
			t.Errorf("the derivatives are %v, want %v", got, want.RawVector().Data)
		}
		if logDet, _ := mat.LogDet(jacobian); math.Abs(logDet-logJacobian) > 1e-6 {
			t.Errorf("the log Jacobian is %v, want %v", logJacobian, logDet)
		}
	}
	if _, stable := Partials([]float64{0.6, 0.5}); stable {
		t.Error("an explosive polynomial passed")
	}
}
