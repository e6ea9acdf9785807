package factor

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Path holds a state for each discrete node and step, or -1.
type Path [][]int32

// NewPath returns a path that holds the hard evidence.
func (g *Graph) NewPath() Path {
	path := make(Path, len(g.Net.Variables))
	for node, v := range g.Net.Nodes() {
		path[node] = slices.Clone(g.Data.Series[node].States)
		if v.Discrete() && path[node] == nil {
			path[node] = slices.Repeat([]int32{-1}, g.Data.Steps())
		}
	}
	return path
}

// NewPaths returns a path for each of so many draws.
func (g *Graph) NewPaths(draws int) ([]Path, error) {
	if bytes := 4 * float64(draws) * float64(g.Data.Steps()) * float64(len(g.Nodes)); bytes > engine.MaxBytes {
		return nil, engine.TooLarge(bytes, "%d paths of all nodes are drawn at once", draws)
	}
	paths := make([]Path, draws)
	for i := range paths {
		paths[i] = g.NewPath()
	}
	return paths, nil
}

// WriteDraws writes drawn paths, each to its output.
func (g *Graph) WriteDraws(draws []*engine.Output, paths []Path) error {
	return task.Parallel(len(draws), func(i int) error {
		// Negative pieces are apart from those that drew the paths.
		g.WritePath(draws[i], paths[i], task.Random(g.Seed, -1-i))
		return g.Task.Err()
	})
}

// WritePath writes, as Decode does, a path that has the state of every unknown
// variable. What was summed out is drawn given its parents and its own evidence,
// or without rng gets its most probable state or its mean.
func (g *Graph) WritePath(out *engine.Output, path Path, rng *rand.Rand) {
	w := pathWriter{Graph: g, rng: rng, filled: evidence.Data{Bounds: g.Data.Bounds, Series: slices.Clone(g.Data.Series)}}
	var gapped []int
	for node, states := range path {
		w.filled.Series[node].States = states
		if (g.reach[node] >= 0 || slices.Contains(out.Nodes, node)) && slices.Contains(states, -1) {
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
	w.regressors = w.Data.Regressors(w.regressors[:0], w.Net, f, step)
	w.scratch = simd.Resize(w.scratch, len(f.Shape.States))
	f.CPD.(cpd.Discrete).Probs(w.scratch, w.filled.Case(w.Net, f, step), w.regressors)
	if soft := (cpd.Batch{Soft: w.Data.Series[f.Node].Soft}).SoftRow(step, len(w.scratch)); soft != nil {
		cpd.Soften(w.scratch, soft)
	}
	if w.rng == nil {
		return int32(floats.MaxIdx(w.scratch))
	}
	return int32(resample.Draw(w.scratch, w.rng.Float64()*floats.Sum(w.scratch)))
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
