package cpd

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// gathering is the working space of a Gaussian's E-step.
type gathering struct {
	mean, scatter, totals, first, second, shifted, deviations, weighted, ones []float64
	// For batches with missing cells.
	informative, column, absent []float64
	gaps                        []*pattern // nil for a complete step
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

// Accumulate adds the expected moments of missing cells. A row with nothing present adds nothing.
func (e *gaussianEvaluator) Accumulate(stats Stats, batch Batch, weights []float64) {
	if batch.Steps == 0 {
		return
	}
	diagonal := stats.Moments[0].diagonal()
	weights, e.gaps = weights[:batch.Steps*e.stride], e.gaps[:0]
	if !batch.Complete {
		weights = e.findGaps(batch, weights, !diagonal)
	}
	if len(e.ones) < batch.Steps {
		e.ones = slices.Repeat([]float64{1}, batch.Steps)
	}
	e.totals = simd.Resize(e.totals, e.stride)
	clear(e.totals)
	simd.MatMul(e.totals, e.ones, weights, 1, batch.Steps, e.stride, 0)
	if diagonal {
		e.addDiagonal(stats.Moments, batch, weights)
		return
	}
	for c := range stats.Moments {
		if e.totals[c] > 0 {
			e.addOuterProducts(&stats.Moments[c], c, batch, weights)
		}
	}
}

// findGaps returns the weights without those of empty rows, and may note each step's pattern.
func (e *gaussianEvaluator) findGaps(batch Batch, weights []float64, withPatterns bool) []float64 {
	e.informative = append(e.informative[:0], weights...)
	for step := range batch.Steps {
		_, y := e.at(batch, step)
		if allMissing(y) {
			clear(e.informative[step*e.stride:][:e.stride])
		}
		if withPatterns {
			e.gaps = append(e.gaps, nil)
			if floats.HasNaN(y) {
				e.gaps[step] = e.patterns.at(y)
			}
		}
	}
	return e.informative
}

// addDiagonal sums about the current means. Where the data lies so far from
// them that the scatter would cancel, it sums again about the batch's own.
func (e *gaussianEvaluator) addDiagonal(moments []Moments, batch Batch, weights []float64) {
	const cancelled = 1e-4
	e.first, e.second = simd.Resize(e.first, len(e.centre)), simd.Resize(e.second, len(e.centre))
	e.shifted = append(e.shifted[:0], e.centre...)
	e.mean = simd.Resize(e.mean, e.dim)
	e.scatter = simd.Resize(e.scatter, e.dim)
	e.sumPowers(batch, weights)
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
		e.sumPowers(batch, weights)
	}
	for c, total := range e.totals[:e.Cases] {
		for d := range e.dim {
			at := d*e.stride + c
			shift := e.first[at] / total
			e.mean[d] = e.shifted[at] - e.centre[at] + shift
			e.scatter[d] = max(0, e.second[at]-shift*e.first[at])
		}
		moments[c].Merge(total, e.mean, e.scatter)
	}
}

// sumPowers sets first and second to the weighted sums of the powers of the values less shifted.
func (e *gaussianEvaluator) sumPowers(batch Batch, weights []float64) {
	steps := batch.Steps
	if batch.Complete {
		simd.Moments(e.first, e.second, batch.Values, weights, e.shifted, steps, e.dim, e.stride)
		return
	}
	e.column = simd.Resize(e.column, steps)
	e.mask = simd.Resize(e.mask, steps)
	e.absent = simd.Resize(e.absent, e.stride)
	for d := range e.dim {
		first := e.first[d*e.stride:]
		second := e.second[d*e.stride:]
		shifted := e.shifted[d*e.stride:]
		splitMissing(e.column, e.mask, batch.Values[d:], e.dim)
		e.weighted = append(e.weighted[:0], weights...)
		simd.ScaleRows(e.weighted, e.mask, e.stride)
		simd.Moments(first, second, e.column, e.weighted, shifted, steps, 1, e.stride)
		simd.Sub(e.mask, e.ones, e.mask)
		clear(e.absent)
		simd.MatMul(e.absent, e.mask, weights, 1, steps, e.stride, 0)
		for c, weight := range e.absent[:e.Cases] {
			gap := e.Normals[c].Mean[d] - shifted[c]
			first[c] += weight * gap
			second[c] += weight * (gap*gap + e.Normals[c].Var[d])
		}
	}
}

func (e *gaussianEvaluator) addOuterProducts(moments *Moments, c int, batch Batch, weights []float64) {
	size, steps := len(e.point), batch.Steps
	stride := simd.Pad(size)
	e.deviations = simd.Resize(e.deviations, steps*stride)
	e.weighted = simd.Resize(e.weighted, steps*stride)
	e.first, e.second = simd.Resize(e.first, steps), simd.Resize(e.second, (size+1)*stride)
	clear(e.deviations)
	clear(e.second)
	shares := e.first
	mean := e.second[:stride]
	products := e.second[stride:]
	for step := range steps {
		shares[step] = weights[step*e.stride+c] / e.totals[c]
		if shares[step] == 0 {
			continue
		}
		x, y := e.at(batch, step)
		row := e.deviations[step*stride:][:size]
		residual := row[copy(row, x):]
		e.Normals[c].residualOf(residual, x, y)
		if len(e.gaps) > 0 && e.gaps[step] != nil {
			view := e.gaps[step].views[c]
			view.fill(residual)
			view.addCovariance(products[len(x)*stride+len(x):], stride, shares[step], y)
		}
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

func allMissing(y []float64) bool {
	return !slices.ContainsFunc(y, func(v float64) bool { return !math.IsNaN(v) })
}
