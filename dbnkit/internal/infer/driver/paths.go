package driver

import (
	"cmp"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
)

// Decode implements Runner.
func (r *Run) Decode(out *engine.Output) ([]float64, error) {
	path := r.newPath(out.Nodes)
	logProbs, err := r.run(engine.Share{Paths: []engine.Path{path}}, func(w engine.Worker, b *engine.Block) error {
		return w.(engine.Decoder).Decode(b)
	})
	if err == nil {
		err = r.judgeLogliks()
	}
	if err == nil && !r.Method.SumsInDecode {
		err = r.sumOut(path, logProbs)
	}
	if err != nil {
		return nil, err
	}
	return logProbs, r.writePath(out, path, bestPath)
}

// SamplePaths implements Runner.
func (r *Run) SamplePaths(draws []*engine.Output) error {
	const mostCells = 1 << 27 // of the paths that are drawn together
	nodes := draws[0].Nodes
	columns := 1
	for node, open := range r.openSeries(nodes) {
		if open {
			columns += max(1, len(r.Net.Variables[node].Columns))
		}
	}
	together := min(cmp.Or(r.heaviest.profile.DrawsAtOnce, len(draws)), max(1, mostCells/columns/r.Data.Steps()))
	return task.Ranges(len(draws), together, func(first, end int) error {
		paths := make([]engine.Path, end-first)
		for i := range paths {
			paths[i] = r.newPath(nodes)
		}
		_, err := r.run(engine.Share{Paths: paths, FirstDraw: first}, func(w engine.Worker, b *engine.Block) error {
			return w.(engine.Sampler).Sample(b)
		})
		if err != nil {
			return err
		}
		return task.Parallel(len(paths), func(i int) error { return r.writePath(draws[first+i], paths[i], first+i) })
	})
}

// openSeries marks the nodes whose gaps a path fills: all but the numbers that nothing reads or reports.
func (r *Run) openSeries(reported []int) []bool {
	open := make([]bool, len(r.Net.Variables))
	for _, f := range r.Net.Families {
		for _, p := range f.Parents {
			open[p.Variable] = true
		}
	}
	for node, v := range r.Net.Variables {
		wanted := open[node] || v.Discrete() || !v.Observed || slices.Contains(reported, node)
		open[node] = wanted && !v.Input && !r.Data.Series[node].Complete
	}
	return open
}

// newPath returns a path that holds the evidence.
func (r *Run) newPath(reported []int) engine.Path {
	path := make(engine.Path, len(r.Net.Variables))
	for node, open := range r.openSeries(reported) {
		s, v := &path[node], &r.Net.Variables[node]
		*s = engine.PathSeries{Series: r.Data.Series[node], Open: open}
		switch {
		case !open:
		case v.Discrete():
			s.States = copyOrGaps(s.States, r.Data.Steps(), -1)
		default:
			s.Values = copyOrGaps(s.Values, r.Data.Steps()*len(v.Columns), math.NaN())
		}
	}
	return path
}

func copyOrGaps[Cell int32 | float64](cells []Cell, size int, gap Cell) []Cell {
	if cells == nil {
		return slices.Repeat([]Cell{gap}, size)
	}
	return slices.Clone(cells)
}

// asData returns a path as evidence, which shares its numbers.
func (r *Run) asData(path engine.Path) *evidence.Data {
	data := &evidence.Data{Bounds: r.Data.Bounds, Series: make([]evidence.Series, len(path)), ID: r.Data.ID}
	for node := range path {
		data.Series[node] = path[node].Series
	}
	return data
}

// writePath completes a path, which is the given draw or bestPath, and writes its values.
func (r *Run) writePath(out *engine.Output, path engine.Path, draw int) error {
	const stretch = 1 << 13
	if err := r.complete(path, out.Nodes, draw); err != nil {
		return err
	}
	return task.Ranges(r.Data.Steps(), stretch, func(first, end int) error {
		states := make([]float64, end-first)
		for i, node := range out.Nodes {
			if dim := len(r.Net.Variables[node].Columns); dim > 0 {
				out.Write(i, first, end, path[node].Values[first*dim:], dim)
				continue
			}
			for t, state := range path[node].States[first:end] {
				states[t] = float64(state)
			}
			out.Write(i, first, end, states, 1)
		}
		return r.Task.Err()
	})
}
