package factor

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/simd"
)

// Report writes the marginals of out.Nodes[i], and describes it if it is
// continuous, given the posterior over the scope of its own factor at each step.
// That may be nil if the scope is empty. An engine that has an unknown node's
// marginals already can hand them to out.Write itself.
func (r *Reader) Report(out *engine.Output, i int, f *Factor, first, end int, posterior []float64) {
	family := &r.Net.Families[f.Family]
	width := len(family.Shape.States) + 2*len(family.Shape.Columns)
	if f.Scope == nil {
		posterior = slices.Repeat([]float64{1}, end-first)
	}
	out.Wanted(r.Data.Bounds, first, end, func(start, stop int) {
		r.inPieces(f, start, stop, func(from, to int) {
			r.rows = simd.Resize(r.rows, (to-from)*width)
			rows := posterior[(from-first)*f.Stride:]
			if f.Kind == Conditional {
				for t := range to - from {
					f.Marginal(r.rows[t*width:], rows[t*f.Stride:], len(f.Scope)-1)
				}
			} else {
				batch := r.batcher.Batch(family, from, to)
				cpd.Marginals(r.rows, family.CPD, family.Shape, batch, r.widen(f, from, to, rows, 1))
				r.describe(out, i, f, from, batch)
			}
			out.Write(i, from, to, r.rows, width)
		})
	})
}

// describe gives the whole belief about a continuous node. One such node is its own joint belief.
func (r *Reader) describe(out *engine.Output, i int, f *Factor, first int, batch cpd.Batch) {
	family := &r.Net.Families[f.Family]
	dim, regressors, cases := len(family.Shape.Columns), len(family.Shape.Regressors), family.Shape.Cases
	if dim == 0 || out.Describe == nil && out.Joint == nil {
		return
	}
	alone := !slices.ContainsFunc(out.Nodes, func(node int) bool { return node != f.Node && !r.Net.Variables[node].Discrete() })
	for t := range batch.Steps {
		r.belief.Mix(family.CPD.(cpd.Continuous), r.wide[t*simd.Pad(cases):][:cases], batch.Regressors[t*regressors:][:regressors], batch.Values[t*dim:][:dim])
		if out.Describe != nil {
			out.Describe(i, first+t, &r.belief)
		}
		if out.Joint != nil && alone {
			out.Joint(first+t, &r.belief)
		}
	}
}

// Path holds a state for each discrete node and step, or -1.
type Path [][]int32

// NewPath returns a path that holds the hard evidence.
func (g *Graph) NewPath() Path {
	path := make(Path, len(g.Net.Variables))
	for node, v := range g.Net.Nodes() {
		if path[node] = slices.Clone(g.Data.Series[node].States); v.Discrete() && path[node] == nil {
			path[node] = slices.Repeat([]int32{-1}, g.Data.Steps())
		}
	}
	return path
}

// WritePath writes, as Decode does, a path that has the state of every unknown
// variable. What was summed out is drawn given its parents and its own evidence,
// or without rng gets its most probable state or its mean.
func (g *Graph) WritePath(out *engine.Output, path Path, rng *rand.Rand) {
	w := pathWriter{Graph: g, rng: rng, filled: evidence.Data{Bounds: g.Data.Bounds, Series: slices.Clone(g.Data.Series)}}
	var gapped []int
	for node, states := range path {
		if w.filled.Series[node].States = states; (g.reach[node] >= 0 || slices.Contains(out.Nodes, node)) && slices.Contains(states, -1) {
			gapped = append(gapped, node)
		}
	}
	for sequence := 0; gapped != nil && sequence < g.Data.Sequences(); sequence++ {
		for step := g.Data.Bounds[sequence]; step < g.Data.Bounds[sequence+1]; step++ {
			position := step - g.Data.Bounds[sequence]
			for _, node := range g.Net.Order(position) {
				if path[node] != nil && path[node][step] < 0 && slices.Contains(gapped, node) {
					path[node][step] = w.state(g.Net.FamilyAt(node, position), step)
				}
			}
		}
	}
	const stretch = 4096
	for first := 0; first < g.Data.Steps(); first += stretch {
		for i, node := range out.Nodes {
			w.write(out, i, node, first, min(first+stretch, g.Data.Steps()))
		}
	}
}

type pathWriter struct {
	*Graph
	rng                       *rand.Rand
	filled                    evidence.Data
	rows, regressors, scratch []float64
}

func (w *pathWriter) state(family, step int) int32 {
	f := &w.Net.Families[family]
	w.regressors, w.scratch = w.Data.Regressors(w.regressors[:0], w.Net, f, step), simd.Resize(w.scratch, len(f.Shape.States))
	f.CPD.(cpd.Discrete).Probs(w.scratch, w.filled.Case(w.Net, f, step), w.regressors)
	if soft := (cpd.Batch{Soft: w.Data.Series[f.Node].Soft}).SoftRow(step, len(w.scratch)); soft != nil {
		floats.Mul(w.scratch, soft)
	}
	if w.rng == nil {
		return int32(floats.MaxIdx(w.scratch))
	}
	return int32(cpd.Draw(w.scratch, w.rng.Float64()*floats.Sum(w.scratch)))
}

func (w *pathWriter) write(out *engine.Output, i, node, first, end int) {
	dim := len(w.Net.Variables[node].Columns)
	w.rows = simd.Resize(w.rows, (end-first)*max(1, dim))
	if dim == 0 {
		for t, state := range w.filled.Series[node].States[first:end] {
			w.rows[t] = float64(state)
		}
		out.Write(i, first, end, w.rows, 1)
		return
	}
	batcher := evidence.Batcher{Net: w.Net, Data: w.Data}
	w.scratch = simd.Resize(w.scratch, 2*dim)
	w.Data.Runs(w.Net, node, first, end, func(family, from, to int) {
		f := &w.Net.Families[family]
		batch, width := batcher.Batch(f, from, to), len(f.Shape.Regressors)
		copy(w.rows[(from-first)*dim:], batch.Values)
		for t := range batch.Steps {
			switch y, x := w.rows[(from-first+t)*dim:][:dim], batch.Regressors[t*width:][:width]; {
			case !floats.HasNaN(y):
			case w.rng != nil:
				cpd.SampleMissing(y, f.CPD, w.filled.Case(w.Net, f, from+t), x, w.rng)
			default:
				f.CPD.(cpd.Continuous).Complete(w.scratch[:dim], w.scratch[dim:], w.filled.Case(w.Net, f, from+t), x, y)
				copy(y, w.scratch)
			}
		}
	})
	out.Write(i, first, end, w.rows, dim)
}
