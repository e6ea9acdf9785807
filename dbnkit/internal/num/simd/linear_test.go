package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLinearKernelsMatchTheirTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func(n int) []float64 {
		xs := make([]float64, n)
		for i := range xs {
			xs[i] = rng.NormFloat64()
		}
		return xs
	}
	agree := func(name string, k int, got, want []float64) {
		t.Helper()
		for i := range want {
			if !(math.Abs(got[i]-want[i]) <= 1e-11*(1+math.Abs(want[i]))) {
				t.Fatalf("%s, size %d: cell %d is %v, want %v", name, k, i, got[i], want[i])
			}
		}
	}
	defer func(kernels *linearKernels) { wideLinear = kernels }(wideLinear)
	for _, wideLinear = range []*linearKernels{wideLinear, narrowLinear} {
		for k := 1; k <= 45; k++ {
			m, n, stride := 1+rng.IntN(12), Pad(1+rng.IntN(60)), Pad(k)
			a, b, base, got, want := random(m*k), random(k*n), random(m*n), random(m*n), random(m*n)
			Product(got, base, a, b, m, k, n, k)
			productPlain(want, base, a, b, m, k, n, k, 1)
			agree("Product", k, got, want)
			ProductTransposed(got, nil, a, b, m, k, n, m)
			productPlain(want, nil, a, b, m, k, n, 1, m)
			agree("ProductTransposed", k, got, want)

			root, matrix, inverses := random(3*k*stride), make([]float64, k*stride), slices.Repeat([]float64{1}, k)
			ProductTransposed(matrix, nil, root, root, k, 3*k, stride, stride)
			half, kernels := random(k*stride), [2]*linearKernels{narrowLinear, wideLinear}
			narrowLinear, wideLinear = nil, nil
			ProductSymmetric(half, nil, root, root, k, 3*k, stride, 1, stride)
			narrowLinear, wideLinear = kernels[0], kernels[1]
			for i := range k {
				agree("ProductSymmetric", k, half[i*stride:], matrix[i*stride:][:k])
			}
			factored, multipliers, twinMultipliers, twinInverses := slices.Clone(matrix), random(k*stride), random(k*stride), slices.Clone(inverses)
			Factor(factored, multipliers, inverses, k, stride)
			factorPlain(slices.Clone(matrix), twinMultipliers, twinInverses, k, stride)
			agree("Factor", k, inverses, twinInverses)
			got, want = slices.Clone(b), slices.Clone(b)
			SolveLower(got, multipliers, k, n, stride)
			solveLowerPlain(want, twinMultipliers, k, n, stride)
			ScaleRowsTo(got, got, inverses, n)
			ScaleRows(want, inverses, n)
			SolveUpper(got, multipliers, k, n, stride)
			solveUpperPlain(want, twinMultipliers, k, n, stride)
			agree("the solution", k, got, want)
			Product(want, nil, matrix, got, k, k, n, stride)
			agree("the solution multiplied back", k, want, b)
		}
	}
}
