package evidence

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Has reports whether there is any evidence on a node at a step: hard, soft or on part of a vector.
func (d *Data) Has(net *network.Network, node, step int) bool {
	v, s := &net.Variables[node], &d.Series[node]
	if s.States != nil && s.States[step] >= 0 || s.Soft != nil && !math.IsNaN(s.Soft[step*len(v.States)]) {
		return true
	}
	known := func(x float64) bool { return !math.IsNaN(x) }
	return s.Values != nil && slices.ContainsFunc(s.Values[step*len(v.Columns):][:len(v.Columns)], known)
}

// Known reports whether a node has its state, or all its values, at a step.
func (d *Data) Known(net *network.Network, node, step int) bool {
	s, dim := &d.Series[node], len(net.Variables[node].Columns)
	if dim == 0 {
		return s.States != nil && s.States[step] >= 0
	}
	return s.Values != nil && !slices.ContainsFunc(s.Values[step*dim:][:dim], math.IsNaN)
}

// UnknownRegressor finds a step from first to end whose family lacks the value of
// a continuous parent, other than an input. The step is -1 if there is none.
func (d *Data) UnknownRegressor(net *network.Network, first, end int) (family *network.Family, parent network.Parent, step int) {
	step = -1
	for node := range net.Nodes() {
		d.Runs(net, node, first, end, func(index, from, to int) {
			f := &net.Families[index]
			for _, p := range f.Continuous {
				v, series := &net.Variables[p.Variable], &d.Series[p.Variable]
				if step >= 0 || v.Input || series.Complete {
					continue
				}
				dim, gap := len(v.Columns), 0
				if series.Values != nil {
					gap = slices.IndexFunc(series.Values[(from-p.Lag)*dim:(to-p.Lag)*dim], math.IsNaN)
				}
				if gap >= 0 {
					family, parent, step = f, p, from+gap/dim
				}
			}
		})
	}
	return family, parent, step
}

// Fate is what Decode does with a node's unknown values at a step.
type Fate uint8

const (
	// Maximised is the fate of a hidden node, and of an observed one with evidence below it.
	Maximised Fate = iota
	// Summed is an observed node with hidden nodes, but no evidence, below it.
	Summed
	// Barren has neither below it, so it is summed out without touching any other unknown.
	Barren
)

// Fates is Decode's rule, applied to one sequence.
type Fates struct {
	net   *network.Network
	nodes int
	below []uint8 // by slice and node
}

// What the descendants of a variable include.
const (
	evidenceBelow = 1 << iota
	hiddenBelow
)

// Find applies the rule to a sequence, reusing the storage of f.
func (f *Fates) Find(net *network.Network, d *Data, sequence Span) {
	steps := sequence.End - sequence.First
	f.net, f.nodes = net, len(net.Nodes())
	f.below = append(f.below[:0], make([]uint8, steps*f.nodes)...)
	for slice := steps - 1; slice >= 0; slice-- {
		for _, node := range slices.Backward(net.Order(slice)) {
			found := f.below[slice*f.nodes+node]
			if d.Has(net, node, sequence.First+slice) {
				found |= evidenceBelow
			}
			if !net.Variables[node].Observed {
				found |= hiddenBelow
			}
			for _, p := range net.Families[net.FamilyAt(node, slice)].Parents {
				if p.Variable < f.nodes {
					f.below[(slice-p.Lag)*f.nodes+p.Variable] |= found
				}
			}
		}
	}
}

// Of returns the fate of a node in a slice, counted from the sequence's start.
func (f *Fates) Of(node, slice int) Fate {
	below := f.below[slice*f.nodes+node]
	switch {
	case below&evidenceBelow != 0 || !f.net.Variables[node].Observed:
		return Maximised
	case below&hiddenBelow != 0:
		return Summed
	}
	return Barren
}
