package markov

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
)

// Limit returns the distribution that a chain tends to on average from a start. That
// exists for periodic and reducible chains too. The dense matrix is overwritten.
//
// It removes the states one by one, as Grassmann, Taksar and Heyman do. Nothing is
// subtracted, so rates of 1e-30 lose no digits.
func Limit(matrix, start []float64, t *task.Task) ([]float64, error) {
	n := len(start)
	row := func(i int) []float64 { return matrix[i*n:][:n] }
	// Each closed class keeps one state, on which the start's share of the class gathers.
	var kept []int
	shares := slices.Clone(start)
	leaving := make([]float64, n)
	onward := make([]float64, n)
	for k := n - 1; k >= 0; k-- {
		if err := t.Err(); err != nil {
			return nil, err
		}
		leaving[k] = floats.Sum(row(k)[:k])
		for _, j := range kept {
			leaving[k] += row(k)[j]
		}
		if leaving[k] == 0 {
			kept = append(kept, k)
			continue
		}
		for j, p := range row(k) {
			onward[j] = p / leaving[k]
		}
		bypass := func(from []float64) {
			if from[k] > 0 {
				floats.AddScaled(from[:k], from[k], onward[:k])
				for _, j := range kept {
					from[j] += from[k] * onward[j]
				}
			}
		}
		for i := range k {
			bypass(row(i))
		}
		for _, i := range kept {
			bypass(row(i))
		}
		bypass(shares)
	}
	limit := make([]float64, n)
	for _, first := range kept {
		floats.AddScaled(limit, shares[first], restore(matrix, leaving, first))
	}
	return limit, nil
}

// restore puts the removed states back, and returns the distribution within the class of a kept one.
func restore(matrix, leaving []float64, first int) []float64 {
	n := len(leaving)
	probs, entering := make([]float64, n), slices.Clone(matrix[first*n:][:n])
	probs[first] = 1
	for k := first + 1; k < n; k++ {
		if entering[k] == 0 || leaving[k] == 0 {
			continue
		}
		probs[k] = entering[k] / leaving[k]
		if probs[k] > 1e100 { // the odds along a chain can pass any float
			scale := leaving[k] / entering[k]
			floats.Scale(scale, probs[:k])
			floats.Scale(scale, entering)
			probs[k] = 1
		}
		floats.AddScaled(entering[k+1:], probs[k], matrix[k*n+k+1:(k+1)*n])
	}
	floats.Scale(1/floats.Sum(probs), probs)
	return probs
}
