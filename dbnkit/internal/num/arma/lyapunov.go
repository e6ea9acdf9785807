package arma

import "gonum.org/v1/gonum/mat"

// Lyapunov solves P = A·P·Aᵀ + Q by Smith's doubling (1968). It reports false unless the powers of A die away.
func Lyapunov(a, q mat.Matrix) (*mat.Dense, bool) {
	const mostDoublings = 50
	power := mat.DenseCopyOf(a)
	sum := mat.DenseCopyOf(q)
	spare := new(mat.Dense)
	var term mat.Dense
	for range mostDoublings {
		if mat.Norm(power, 1) < 1e-9 {
			return sum, true
		}
		spare.Mul(power, sum)
		term.Mul(spare, power.T())
		sum.Add(sum, &term)
		spare.Mul(power, power)
		power, spare = spare, power
	}
	return nil, false
}
