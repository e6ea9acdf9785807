package cpd

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/simd"
)

// bank lays the cases side by side, one a lane, for the vector kernels.
type bank struct {
	stride                  int
	full                    bool
	centre, scale, constant []float64
}

func (g *Gaussian) newBank() (*bank, error) {
	dim := len(g.Columns)
	b := &bank{stride: simd.Pad(g.Cases), full: slices.ContainsFunc(g.Normals, func(n Normal) bool { return n.Cov != nil })}
	scales := dim
	if b.full {
		scales = dim * (dim + 1) / 2
	}
	b.centre, b.scale = make([]float64, dim*b.stride), make([]float64, scales*b.stride)
	b.constant = slices.Repeat([]float64{simd.Never}, b.stride)
	everything := presentIn(make([]float64, dim))
	for c := range g.Normals {
		view := g.Normals[c].through(everything)
		if view.singular {
			return nil, caseError(c, "the covariance is singular, so observations have no density")
		}
		b.constant[c] = view.constant
		for r, mean := range g.Normals[c].Mean {
			b.centre[r*b.stride+c] = mean
			triangle := r * (r + 1) / 2
			switch {
			case !b.full:
				b.scale[r*b.stride+c] = view.whiten[r] / math.Sqrt2
			case view.loading == nil:
				b.scale[(triangle+r)*b.stride+c] = view.whiten[r] / math.Sqrt2
			default:
				for d, w := range view.whiten[r*dim:][:r+1] {
					b.scale[(triangle+d)*b.stride+c] = w / math.Sqrt2
				}
			}
		}
	}
	return b, nil
}

type gaussianEvaluator struct {
	*Gaussian
	*bank
	partials partials
	// Working space.
	point, mean, scatter, totals, first, second, shifted, deviations, weighted, ones []float64
}

// NewEvaluator implements CPD.
func (g *Gaussian) NewEvaluator() (Evaluator, error) { return g.newEvaluator() }

func (g *Gaussian) newEvaluator() (*gaussianEvaluator, error) {
	b, err := g.bank()
	size := len(g.Regressors) + len(g.Columns)
	return &gaussianEvaluator{Gaussian: g, bank: b, partials: partials{normals: g.Normals}, point: make([]float64, size), mean: make([]float64, size)}, err
}

func (e *gaussianEvaluator) at(batch Batch, step int) (x, y []float64) {
	return batch.Regressors[step*len(e.Regressors):][:len(e.Regressors)], batch.Values[step*len(e.Columns):][:len(e.Columns)]
}

func (e *gaussianEvaluator) LogLikelihoods(dst []float64, batch Batch) {
	dim := len(e.Columns)
	if len(e.Regressors) == 0 {
		kernel := simd.DiagonalNormals
		if e.full {
			kernel = simd.FullNormals
		}
		kernel(dst, batch.Values, e.centre, e.scale, e.constant, batch.Steps, dim)
		if batch.Complete {
			return
		}
	}
	for step := range batch.Steps {
		x, y := e.at(batch, step)
		if len(x) == 0 && !floats.HasNaN(y) {
			continue
		}
		row := dst[step*e.stride:][:e.stride]
		copy(row, e.constant)
		for c, view := range e.partials.at(y) {
			view.normal.residualOf(e.point[:dim], x, y)
			row[c] = view.logDensity(e.point[:dim])
		}
	}
}

// NewStats implements CPD.
func (g *Gaussian) NewStats() Stats {
	diagonal := len(g.Regressors) == 0 && !slices.ContainsFunc(g.Normals, func(n Normal) bool { return n.Cov != nil })
	moments := make([]Moments, g.Cases)
	for c := range moments {
		moments[c] = newMoments(len(g.Regressors)+len(g.Columns), diagonal)
	}
	return Stats{Moments: moments}
}

func (e *gaussianEvaluator) Accumulate(stats Stats, batch Batch, weights []float64) {
	if batch.Complete {
		e.addComplete(stats.Moments, batch, 0, batch.Steps, weights)
		return
	}
	first := 0
	for step := range batch.Steps {
		if x, y := e.at(batch, step); floats.HasNaN(y) {
			e.addComplete(stats.Moments, batch, first, step, weights)
			e.addPartial(stats.Moments, x, y, weights[step*e.stride:])
			first = step + 1
		}
	}
	e.addComplete(stats.Moments, batch, first, batch.Steps, weights)
}

// addPartial adds a row's expected moments. A row with nothing present adds nothing.
func (e *gaussianEvaluator) addPartial(moments []Moments, x, y, weights []float64) {
	size := len(e.point)
	e.scatter = simd.Resize(e.scatter, len(moments[0].Scatter))
	clear(e.scatter)
	for c, view := range e.partials.at(y) {
		if len(view.present) == 0 || weights[c] == 0 {
			continue
		}
		residual := e.point[copy(e.point, x):]
		view.normal.residualOf(residual, x, y)
		view.fill(residual)
		for i, v := range y {
			switch {
			case !math.IsNaN(v):
			case moments[c].diagonal():
				e.scatter[i] = weights[c] * view.covariance(i, i)
			default:
				for j, other := range y {
					if math.IsNaN(other) {
						e.scatter[(len(x)+i)*size+len(x)+j] = weights[c] * view.covariance(i, j)
					}
				}
			}
		}
		moments[c].Merge(weights[c], e.point, e.scatter)
	}
}

func (e *gaussianEvaluator) addComplete(moments []Moments, batch Batch, first, end int, weights []float64) {
	steps := end - first
	if steps == 0 {
		return
	}
	weights = weights[first*e.stride : end*e.stride]
	if len(e.ones) < steps {
		e.ones = slices.Repeat([]float64{1}, batch.Steps)
	}
	e.totals = simd.Resize(e.totals, e.stride)
	clear(e.totals)
	simd.MatMul(e.totals, e.ones, weights, 1, steps, e.stride, 0)
	if moments[0].diagonal() {
		e.addDiagonal(moments, batch.Values[first*len(e.Columns):], steps, weights)
		return
	}
	for c := range moments {
		if e.totals[c] > 0 {
			e.addOuterProducts(&moments[c], c, batch, first, steps, weights)
		}
	}
}

// addDiagonal sums about the current means. Where the data lies so far from
// them that the scatter would cancel, it sums again about the batch's own.
func (e *gaussianEvaluator) addDiagonal(moments []Moments, values []float64, steps int, weights []float64) {
	const cancelled = 1e-4
	dim := len(e.Columns)
	e.first, e.second = simd.Resize(e.first, len(e.centre)), simd.Resize(e.second, len(e.centre))
	e.shifted, e.scatter = append(e.shifted[:0], e.centre...), simd.Resize(e.scatter, dim)
	simd.Moments(e.first, e.second, values, weights, e.shifted, steps, dim, e.stride)
	again := false
	for c, total := range e.totals[:e.Cases] {
		for at := c; total > 0 && at < len(e.first); at += e.stride {
			if shift := e.first[at] / total; shift*e.first[at] > (1-cancelled)*e.second[at] {
				e.shifted[at] += shift
				again = true
			}
		}
	}
	if again {
		simd.Moments(e.first, e.second, values, weights, e.shifted, steps, dim, e.stride)
	}
	for c, total := range e.totals[:e.Cases] {
		for d := range dim {
			at := d*e.stride + c
			shift := e.first[at] / total
			e.mean[d] = e.shifted[at] - e.centre[at] + shift
			e.scatter[d] = max(0, e.second[at]-shift*e.first[at])
		}
		moments[c].Merge(total, e.mean, e.scatter)
	}
}

func (e *gaussianEvaluator) addOuterProducts(moments *Moments, c int, batch Batch, first, steps int, weights []float64) {
	size := len(e.point)
	stride := simd.Pad(size)
	e.deviations, e.weighted = simd.Resize(e.deviations, steps*stride), simd.Resize(e.weighted, steps*stride)
	e.first, e.second = simd.Resize(e.first, steps), simd.Resize(e.second, (size+1)*stride)
	clear(e.deviations)
	clear(e.second)
	shares, mean, products := e.first, e.second[:stride], e.second[stride:]
	for step := range steps {
		x, y := e.at(batch, first+step)
		row := e.deviations[step*stride:]
		e.Normals[c].residualOf(row[copy(row, x):], x, y)
		shares[step] = weights[step*e.stride+c] / e.totals[c]
	}
	simd.MatMul(mean, shares, e.deviations, 1, steps, stride, 0)
	for row := range slices.Chunk(e.deviations, stride) {
		simd.Sub(row, row, mean)
	}
	copy(e.weighted, e.deviations)
	simd.ScaleRows(e.weighted, shares, stride)
	simd.MatMulTransposed(products, e.weighted, e.deviations, size, steps, stride, stride)
	e.scatter = simd.Resize(e.scatter, size*size)
	for i := range size {
		floats.ScaleTo(e.scatter[i*size:][:size], e.totals[c], products[i*stride:][:size])
	}
	moments.Merge(e.totals[c], mean, e.scatter)
}
