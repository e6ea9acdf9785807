package cpd

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// bank lays the cases side by side, one a lane, for the vector kernels. It holds
// the Normals as seen through the columns that are present.
type bank struct {
	stride, dim             int
	full                    bool
	centre, scale, constant []float64
	// columnConstants splits constant by column, where no covariance is full.
	columnConstants []float64
	// standardizers has, for each column, the matrix that takes the regressors,
	// the values and a 1 to each case's standard normal over √2.
	standardizers [][]float64
}

func (g *Gaussian) newBank() (*bank, error) {
	views := viewsOf(g.Normals, presentIn(make([]float64, len(g.Columns))))
	if c := slices.IndexFunc(views, func(view *partial) bool { return view.singular }); c >= 0 {
		return nil, caseError(c, "the covariance is singular, so observations have no density")
	}
	b := bankOf(views)
	if len(g.Regressors) > 0 {
		b.standardize(views, len(g.Regressors))
	}
	return b, nil
}

func bankOf(views []*partial) *bank {
	dim := len(views[0].present)
	b := &bank{stride: simd.Pad(len(views)), dim: dim, full: slices.ContainsFunc(views, func(view *partial) bool { return view.loading != nil })}
	b.centre, b.constant = make([]float64, dim*b.stride), slices.Repeat([]float64{simd.Never}, b.stride)
	if b.full {
		b.scale = make([]float64, dim*(dim+1)/2*b.stride)
	} else {
		b.scale, b.columnConstants = make([]float64, dim*b.stride), make([]float64, dim*b.stride)
	}
	for c, view := range views {
		b.constant[c] = view.constant
		for r, column := range view.present {
			b.centre[r*b.stride+c] = view.normal.Mean[column]
			if !b.full {
				b.scale[r*b.stride+c], b.columnConstants[r*b.stride+c] = view.whitening(r, r)/math.Sqrt2, logPeak(view.normal.Var[column])
				continue
			}
			for d := range r + 1 {
				b.scale[(r*(r+1)/2+d)*b.stride+c] = view.whitening(r, d) / math.Sqrt2
			}
		}
	}
	return b
}

func (b *bank) standardize(views []*partial, regressors int) {
	for r := range b.dim {
		matrix := make([]float64, (regressors+b.dim+1)*b.stride)
		for c, view := range views {
			for d := range r + 1 {
				scale := view.whitening(r, d) / math.Sqrt2
				for j, weight := range view.normal.Weights[d*regressors:][:regressors] {
					matrix[j*b.stride+c] -= scale * weight
				}
				matrix[(regressors+d)*b.stride+c] = scale
				matrix[(regressors+b.dim)*b.stride+c] -= scale * view.normal.Mean[d]
			}
		}
		b.standardizers = append(b.standardizers, matrix)
	}
}

// logDensities fills a row of dst for each row of values.
func (b *bank) logDensities(dst, values []float64, steps int) {
	switch {
	case b.dim == 0:
		copy(dst, b.constant)
	case b.full:
		simd.FullNormals(dst, values, b.centre, b.scale, b.constant, steps, b.dim)
	default:
		simd.DiagonalNormals(dst, values, b.centre, b.scale, b.constant, steps, b.dim)
	}
}

type gaussianEvaluator struct {
	*Gaussian
	*bank
	patterns patterns
	// Working space.
	point, mask, masked, sum, joined, standard []float64
	gathering
}

// NewEvaluator implements CPD.
func (g *Gaussian) NewEvaluator() (Evaluator, error) { return g.newEvaluator() }

func (g *Gaussian) newEvaluator() (*gaussianEvaluator, error) {
	b, err := g.bank()
	return &gaussianEvaluator{Gaussian: g, bank: b, patterns: patterns{normals: g.Normals}, point: make([]float64, len(g.Regressors)+len(g.Columns))}, err
}

func (e *gaussianEvaluator) at(batch Batch, step int) (x, y []float64) {
	return batch.Regressors[step*len(e.Regressors):][:len(e.Regressors)], batch.Values[step*e.dim:][:e.dim]
}

func (e *gaussianEvaluator) LogLikelihoods(dst []float64, batch Batch) {
	if len(e.Regressors) == 0 {
		e.logDensities(dst, batch.Values, batch.Steps)
	} else {
		e.regress(dst[:batch.Steps*e.stride], batch)
	}
	for step := 0; step < batch.Steps && !batch.Complete; step++ {
		if x, y := e.at(batch, step); floats.HasNaN(y) {
			e.withGaps(dst[step*e.stride:][:e.stride], x, y)
		}
	}
}

// regress is logDensities for means that depend on the regressors.
func (e *gaussianEvaluator) regress(dst []float64, batch Batch) {
	e.joined, e.standard = e.joined[:0], simd.Resize(e.standard, len(dst))
	for step := range batch.Steps {
		x, y := e.at(batch, step)
		e.joined = append(append(append(e.joined, x...), y...), 1)
		copy(dst[step*e.stride:], e.constant)
	}
	size := len(e.point) + 1
	for _, matrix := range e.standardizers {
		clear(e.standard)
		simd.MatMul(e.standard, e.joined, matrix, batch.Steps, size, e.stride, size)
		simd.Mul(e.standard, e.standard, e.standard)
		simd.Sub(dst, dst, e.standard)
	}
}

// withGaps fills the row of a step at which some columns are missing.
func (e *gaussianEvaluator) withGaps(row, x, y []float64) {
	if len(x) == 0 && !e.full {
		e.withMask(row, y)
		return
	}
	pattern, values := e.patterns.at(y), e.point[:e.dim]
	if len(x) > 0 {
		copy(row, e.constant)
		for c, view := range pattern.views {
			view.normal.residualOf(values, x, y)
			row[c] = view.logDensity(values)
		}
		return
	}
	if pattern.bank == nil {
		pattern.bank = bankOf(pattern.views)
	}
	for i, column := range pattern.views[0].present {
		values[i] = y[column]
	}
	pattern.bank.logDensities(row, values, 1)
}

// withMask gives missing columns the scale 0. Many columns have too many patterns to keep.
func (e *gaussianEvaluator) withMask(row, y []float64) {
	e.mask = simd.Resize(e.mask, e.dim)
	e.masked = append(e.masked[:0], e.scale...)
	e.sum = append(e.sum[:0], e.constant...)
	splitMissing(e.point, e.mask, y, 1)
	clear(e.sum[:e.Cases])
	simd.MatMul(e.sum, e.mask, e.columnConstants, 1, e.dim, e.stride, 0)
	simd.ScaleRows(e.masked, e.mask, e.stride)
	simd.DiagonalNormals(row, e.point, e.centre, e.masked, e.sum, 1, e.dim)
}

// splitMissing reads every stride-th number. A missing one has the value and the mask 0.
func splitMissing(values, mask, from []float64, stride int) {
	for i := range mask {
		values[i], mask[i] = from[i*stride], 1
		if math.IsNaN(values[i]) {
			values[i], mask[i] = 0, 0
		}
	}
}
