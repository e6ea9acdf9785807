package grid

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// strained reports whether the state has heavy-tailed noise and goes two steps
// running without evidence. Its belief then spans thousands of widths, and each
// point reaches all the others.
func (l *layout) strained() bool {
	const fewestDegrees = 6
	heavy := func(f network.Family) bool {
		if named := lawOf(&f); f.Node != l.state || named == nil || named.Name != "studentt" {
			return false
		}
		args, _ := l.arguments(&f)
		degrees, constant := args[len(args)-1].Constant()
		return constant && degrees < fewestDegrees
	}
	if !slices.ContainsFunc(l.Net.Families, heavy) {
		return false
	}
	if l.Verb == engine.Stream {
		return l.Predicts // its data is still to come
	}
	for step := 1; step < l.Data.Steps(); step++ {
		if l.blind(step-1) && l.blind(step) {
			return true
		}
	}
	return false
}

// blind reports whether no continuous child of the state has a value at a step.
func (l *layout) blind(step int) bool {
	for _, f := range l.Net.Families {
		values, dim := l.Data.Series[f.Node].Values, len(f.Shape.Columns)
		if values != nil && slices.ContainsFunc(f.Parents, func(p network.Parent) bool { return l.varying[p.Variable] }) &&
			slices.ContainsFunc(values[step*dim:][:dim], func(x float64) bool { return !math.IsNaN(x) }) {
			return false
		}
	}
	return true
}
