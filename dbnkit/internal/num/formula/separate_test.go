package formula

import (
	"math"
	"math/rand/v2"
	"testing"
)

// A sheet must agree with the plain evaluation of each row, and with the forward derivatives.
func TestSheetsAgreeWithPlainEvaluation(t *testing.T) {
	const rows = 37
	names := []string{"x", "y", "v", "a", "b"}
	rng := rand.New(rand.NewPCG(1, 2))
	random := func() []float64 {
		column := make([]float64, rows)
		for i := range column {
			column[i] = rng.NormFloat64()
		}
		return column
	}
	x, y, v, weights := random(), random(), random(), random()
	params := []float64{0.7, -1.3}
	// Its feature log(x) is NaN in some rows, which spoils all the predictors there.
	const literalOnly = "if(a*x > 0, if(log(x) > b, b*log(x) + a*y, sqrt(x)*a), tanh(v))"
	for _, text := range []string{
		"a*x + b*y - lgamma(x*x + 1)",
		"y*(a + b*x) - exp(a + b*x)",
		"x/a*y*b - a*b + 3",
		"if(x > 0, a*log(x), b*y) + v*v*a",
		literalOnly,
		"pow((y - a*x - b)/a, 2) + max(v, a*x)",
		"a",
		"x",
	} {
		parsed, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		e, err := parsed.BindSlots(names)
		if err != nil {
			t.Fatal(err)
		}
		plain := Compile(e, e.Derivative(2), e.Derivative(3), e.Derivative(4)).NewMachine()
		for _, linear := range []bool{text != literalOnly, false} {
			sheet := Separate([]*Expr{e}, Slots{Data: 2, Moving: 1, Params: 2}, linear).NewSheet()
			sheet.Load([][]float64{x, y}, rows)
			values, byMoving, gradient := make([]float64, rows), make([]float64, rows), make([]float64, 2)
			sheet.Evaluate([][]float64{values}, [][]float64{v}, params)
			sheet.AddGradient(gradient, [][]float64{byMoving}, [][]float64{weights})
			check := func(what string, got, want float64) {
				if !(math.Abs(got-want) <= 1e-12*(1+math.Abs(want))) {
					t.Errorf("%s, linear %v: %s is %v, want %v", text, linear, what, got, want)
				}
			}
			var want [4]float64
			var byA, byB float64
			for i := range rows {
				plain.At(want[:], []float64{x[i], y[i], v[i], params[0], params[1]})
				check("a value", values[i], want[0])
				check("a derivative by v", byMoving[i], weights[i]*want[1])
				byA += weights[i] * want[2]
				byB += weights[i] * want[3]
			}
			check("the derivative by a", gradient[0], byA)
			check("the derivative by b", gradient[1], byB)
		}
	}
}
