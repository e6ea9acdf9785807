package evidence

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Lagged returns a column of a parent as each step reads it, in the storage of dst.
// The steps that cannot reach so far back get the first value.
func (d *Data) Lagged(dst []float64, p network.Parent, column int) []float64 {
	values := d.Series[p.Variable].Values
	dim := len(values) / d.Steps()
	dst = simd.Resize(dst, d.Steps())
	for step := range dst {
		dst[step] = values[max(0, step-p.Lag)*dim+column]
	}
	return dst
}

// Clamped returns a batch of a family's regressors alone, also at steps that it does not serve. See Lagged.
// Such a step may lack an input. It gets another step's, since a weight of 0 would not hide a NaN.
func (d *Data) Clamped(net *network.Network, f *network.Family, first, end int) cpd.Batch {
	regressors := make([]float64, 0, (end-first)*len(f.Shape.Regressors))
	for step := first; step < end; step++ {
		for _, p := range f.Continuous {
			dim := len(net.Variables[p.Variable].Columns)
			regressors = append(regressors, d.Series[p.Variable].Values[max(0, step-p.Lag)*dim:][:dim]...)
		}
	}
	for column := range f.Shape.Regressors {
		fillMissing(regressors[column:], len(f.Shape.Regressors))
	}
	return cpd.Batch{First: first, Steps: end - first, Regressors: regressors}
}

// fillMissing replaces each NaN in a column, whose numbers lie stride apart, by the next number, or else by 0.
func fillMissing(column []float64, stride int) {
	next := 0.0
	for at := (len(column) - 1) / stride * stride; at >= 0; at -= stride {
		if math.IsNaN(column[at]) {
			column[at] = next
		}
		next = column[at]
	}
}

// HasDensities reports whether cpd.Densities can take the evidence on a node, as Rows gives it.
func (d *Data) HasDensities(net *network.Network, node int) bool {
	lacks := func(family int) bool { return cpd.DensityOf(net.Families[family].CPD) == nil }
	return d.Series[node].Soft == nil && !slices.ContainsFunc(net.Variables[node].Families, lacks)
}

// Rows returns all the steps of a formula's family as numbers, which are missing where another family serves.
func (d *Data) Rows(net *network.Network, family int) cpd.Batch {
	f := &net.Families[family]
	batch, series := d.Clamped(net, f, 0, d.Steps()), &d.Series[f.Node]
	if series.Values != nil && len(net.Variables[f.Node].Families) == 1 {
		batch.Values = series.Values
		return batch
	}
	batch.Values = slices.Repeat([]float64{math.NaN()}, d.Steps())
	d.Runs(net, f.Node, 0, d.Steps(), func(serving, first, end int) {
		if serving != family {
			return
		}
		states, discrete := f.CPD.(*cpd.FormulaStates)
		if !discrete {
			copy(batch.Values[first:end], series.Values[first:])
			return
		}
		for step := first; step < end; step++ {
			if state := series.States[step]; state >= 0 {
				batch.Values[step] = states.Values[state]
			}
		}
	})
	return batch
}

// KnownToChild reports whether a parent has its value wherever a later step reads it.
func (d *Data) KnownToChild(net *network.Network, p network.Parent) bool {
	if net.Variables[p.Variable].Input || d.Series[p.Variable].Complete {
		return true
	}
	if d.Series[p.Variable].Empty() {
		return false
	}
	for sequence, end := range d.Bounds[1:] {
		for step := d.Bounds[sequence]; step < end-p.Lag; step++ {
			if !d.Known(net, p.Variable, step) {
				return false
			}
		}
	}
	return true
}
