// Package search maximises a log density of unbounded numbers, and measures how
// sharp the maximum is. Distances are in conditional standard errors, found by
// probing, so the numbers' own units do not matter.
package search

import (
	"math"
	"slices"
)

// Func evaluates the log density at several points, so that it can spread them
// over the cores. It gives -Inf where there is none; an error ends the search.
type Func func(points [][]float64) ([]float64, error)

// Point is a vector and the log density there.
type Point struct {
	X     []float64
	Value float64
}

func (f Func) at(x []float64) (Point, error) {
	values, err := f([][]float64{x})
	if err != nil {
		return Point{}, err
	}
	return Point{x, values[0]}, nil
}

// around evaluates f a step above and below x along each of the coordinates, in that order.
func (f Func) around(x []float64, coordinates []int, step func(i int) float64) ([]float64, error) {
	points := make([][]float64, 0, 2*len(coordinates))
	for _, i := range coordinates {
		above, below := slices.Clone(x), slices.Clone(x)
		above[i], below[i] = x[i]+step(i), x[i]-step(i)
		points = append(points, above, below)
	}
	if len(points) == 0 {
		return nil, nil
	}
	return f(points)
}

// gauge is what probing finds out about one coordinate.
type gauge struct {
	// scale is the step at which the second difference is about the target.
	scale float64
	// lopsided means that the density falls on one side at most.
	lopsided          bool
	tooShort, tooLong float64
}

// probe updates the gauges of the coordinates, starting from their scales if they have any.
func (f Func) probe(at Point, coordinates []int, gauges []gauge, target float64) error {
	const rounds, firstStep = 12, 0.1
	open := slices.Clone(coordinates)
	for _, i := range open {
		gauges[i] = (gauge{scale: gauges[i].scale, tooLong: math.Inf(1)})
		if gauges[i].scale == 0 {
			gauges[i].scale = firstStep
		}
	}
	for round := 0; round < rounds && len(open) > 0; round++ {
		values, err := f.around(at.X, open, func(i int) float64 { return gauges[i].scale })
		if err != nil {
			return err
		}
		var still []int
		for k, i := range open {
			if !gauges[i].adjust(at.Value-values[2*k], at.Value-values[2*k+1], target) {
				still = append(still, i)
			}
		}
		open = still
	}
	for _, i := range open {
		g := &gauges[i]
		g.lopsided = true
		if math.IsInf(g.tooLong, 1) {
			g.scale = firstStep // nothing depends on it
		} else if g.tooShort > 0 {
			g.scale = g.tooShort
		}
	}
	return nil
}

// adjust takes the drops on either side at the current scale, and reports whether the scale is found.
func (g *gauge) adjust(above, below, target float64) bool {
	factor := math.Sqrt(target / math.Abs(above+below))
	if factor > 0.4 && factor < 2.5 {
		g.scale, g.lopsided = g.scale*min(factor, 1.25), min(above, below) < 0.02*max(above, below)
		return true
	}
	if factor > 1 {
		g.tooShort = g.scale
	} else {
		g.tooLong = g.scale
	}
	if g.tooLong < 1.3*g.tooShort {
		g.scale, g.lopsided = g.tooShort, true
		return true
	}
	if factor == 0 {
		factor = 0.1
	}
	// A step far too long meets exponentials, and one far too short only rounding.
	g.scale *= min(max(factor, 0.01), 30)
	if margin := math.Pow(g.tooLong/g.tooShort, 0.2); margin < math.Inf(1) && (g.scale < g.tooShort*margin || g.scale > g.tooLong/margin) {
		g.scale = math.Sqrt(g.tooShort * g.tooLong)
	}
	return false
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
