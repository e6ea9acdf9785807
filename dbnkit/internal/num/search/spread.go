package search

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Spread is the uncertainty about a maximum. Each entry is a displacement from it.
type Spread struct {
	// Axes are independent standard errors: the sum of their outer products is
	// the inverse of minus the Hessian, over the directions where that exists.
	Axes [][]float64
	// Flat are directions in which the density does not fall.
	Flat [][]float64
	// Edges are coordinates at the end of their range. Axes hold them still.
	Edges [][]float64
}

// Curvature finds the spread of a smooth function's maximum, by second differences.
func Curvature(f Func, x []float64) (Spread, error) { return CurvatureOver(f, x, 0.02) }

// CurvatureOver is Curvature with steps of so many conditional standard errors.
func CurvatureOver(f Func, x []float64, step float64) (Spread, error) {
	var s Spread
	gauges := make([]gauge, len(x))
	top, err := f.at(x)
	if err == nil {
		err = f.probe(top, upTo(len(x)), gauges, 1)
	}
	if err != nil {
		return s, err
	}
	var basis [][]float64
	for i, g := range gauges {
		unit := make([]float64, len(x))
		unit[i] = g.scale
		if g.lopsided {
			s.Edges = append(s.Edges, unit)
		} else {
			basis = append(basis, unit)
		}
	}
	if len(basis) == 0 {
		return s, nil
	}
	h := mat.NewSymDense(len(basis), nil)
	for i := range basis {
		var points [][]float64
		for j := i; j >= 0; j-- {
			for _, by := range [2]float64{step, -step} {
				point := floats.AddScaledTo(make([]float64, len(x)), x, by, basis[i])
				points = append(points, point)
				if j < i {
					floats.AddScaled(point, by, basis[j])
				}
			}
		}
		values, err := f(points)
		if err != nil {
			return s, err
		}
		for k, j := 0, i; j >= 0; k, j = k+2, j-1 {
			bend := (2*top.Value - values[k] - values[k+1]) / (step * step)
			if j < i {
				bend = (bend - h.At(i, i) - h.At(j, j)) / 2
			}
			h.SetSym(i, j, bend)
		}
	}
	bends, _, directions, err := principal(h, basis)
	s.add(bends, directions, 2e-5)
	return s, err
}

// add sorts directions, along which the density has the given curvatures, into axes and flat ones.
func (s *Spread) add(bends []float64, directions [][]float64, least float64) {
	for k, direction := range directions {
		if bends[k] < least {
			s.Flat = append(s.Flat, direction)
			continue
		}
		s.Axes = append(s.Axes, floats.ScaleTo(make([]float64, len(direction)), 1/math.Sqrt(bends[k]), direction))
	}
}

// principal returns the eigenvalues of h, and its eigenvectors as columns and as combinations of the basis.
func principal(h *mat.SymDense, basis [][]float64) ([]float64, *mat.Dense, [][]float64, error) {
	var eigen mat.EigenSym
	if size := floats.Norm(h.RawSymmetric().Data, 1); !(size <= math.MaxFloat64) || !eigen.Factorize(h, true) {
		return nil, nil, nil, ErrNoCurvature
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	directions := make([][]float64, len(basis))
	for k := range directions {
		directions[k] = combined(make([]float64, len(basis[0])), basis, mat.Col(nil, k, &vectors))
	}
	return eigen.Values(nil), &vectors, directions, nil
}

// ErrNoCurvature means that the density is not finite all around the point.
var ErrNoCurvature = errors.New("the likelihood is not finite all around the estimate")

// combined returns origin plus the basis weighted by z.
func combined(origin []float64, basis [][]float64, z []float64) []float64 {
	x := slices.Clone(origin)
	for k, unit := range basis {
		floats.AddScaled(x, z[k], unit)
	}
	return x
}

// Errors returns the standard error of each number that derive makes from the
// vector x, by the delta method; derive gives nil where there are none. The error
// is NaN for a number that is constant, on an edge, or moved by a flat direction.
// undetermined lists the last two kinds.
func (s Spread) Errors(x []float64, derive func([]float64) []float64) (errs []float64, undetermined []int) {
	const step, flatWeight = 1e-3, 50
	centre := derive(x)
	change := func(direction []float64, by float64) []float64 {
		moved := derive(floats.AddScaledTo(make([]float64, len(x)), x, by, direction))
		if moved == nil {
			return make([]float64, len(centre))
		}
		return floats.SubTo(moved, moved, centre)
	}
	errs, doubts := make([]float64, len(centre)), make([]float64, len(centre))
	for _, axis := range s.Axes {
		below := change(axis, -step)
		for i, above := range change(axis, step) {
			errs[i] = math.Hypot(errs[i], (above-below[i])/(2*step))
		}
	}
	doubt := func(changes []float64, weight float64) {
		for i, c := range changes {
			doubts[i] = max(doubts[i], weight*math.Abs(c))
		}
	}
	for _, direction := range s.Flat {
		doubt(change(direction, step), flatWeight/step)
	}
	for _, edge := range s.Edges {
		doubt(change(edge, 1), 0.3)
		doubt(change(edge, -1), 0.3)
	}
	for i := range errs {
		if doubts[i] > errs[i] {
			undetermined = append(undetermined, i)
		}
		if doubts[i] >= errs[i] {
			errs[i] = math.NaN()
		}
	}
	return errs, undetermined
}
