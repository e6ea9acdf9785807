package gauss

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"gonum.org/v1/gonum/floats"
)

// freshRounding is the share of its terms by which one step's rounding can move a prediction.
const freshRounding = 1e-14

// realign takes a step again, so that the readings which were certain correct the rounding
// errors in the mean. Otherwise nothing would, and the filter can magnify them from step to
// step until sound data looks impossible.
//
// The errors are treated as a process noise that is infinitely smaller than any real one.
// Their gain is that of a Kalman filter, found by repeating the step until their covariance
// has settled, and such a gain damps every error that the readings can see.
func (c *squareRoot) realign(prev Belief, system *System) (loglik float64, err error) {
	cov := make([]float64, c.Cells())
	var before []float64
	for range min(2*c.N+8, 32) {
		c.predict(prev, system, false, true)
		for source := range slices.Chunk(before, c.Stride) {
			simd.Product(c.errors.add(), nil, source, system.Transition.transposed, 1, c.N, c.Stride, 0)
		}
		for j, size := range c.sizes {
			c.errors.add()[j] = size + c.sds[j]
		}
		if loglik, err = c.observe(system); err != nil {
			return 0, err
		}
		before = before[:0]
		for i := range c.errors.count() {
			before = append(before, c.errors.at(i)[:c.N]...)
			before = append(before, make([]float64, c.Stride-c.N)...)
		}
		simd.ProductTransposed(cov, nil, before, before, c.N, c.errors.count(), c.Stride, c.Stride)
		before, _ = c.rooter.Append(before[:0], c.Stride, cov, c.N, c.Stride)
	}
	return loglik, nil
}

// correct moves the mean by the rounding errors that best explain the residual of a certain reading.
func (c *squareRoot) correct(column int, residual, size float64) {
	const unseen = 1e-8 // the share under which an error's effect on the reading has cancelled
	norm := c.errors.norm(column)
	if !(norm > unseen*size && norm <= math.MaxFloat64) {
		return
	}
	gain := make([]float64, c.errors.width)
	for i := range c.errors.count() {
		row := c.errors.at(i)
		floats.AddScaled(gain, row[column]/norm/norm, row)
	}
	floats.AddScaled(c.mean, residual, gain)
	c.errors.eliminate(column, gain)
}
