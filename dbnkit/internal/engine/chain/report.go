package chain

import (
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/markov"
	"github.com/dbnkit/dbn/dbnkit/internal/simd"
	"github.com/dbnkit/dbn/dbnkit/internal/task"
)

// reporter returns the visitor that writes marginals.
func reporter(out *engine.Output) func(*lane, *markov.Block) {
	return func(l *lane, b *markov.Block) {
		out.Wanted(l.Data.Bounds, b.First, b.End, func(first, end int) {
			posterior := b.Posterior[(first-b.First)*b.Stride : (end-b.First)*b.Stride]
			for i, node := range out.Nodes {
				if node == l.state {
					out.Write(i, first, end, posterior, b.Stride)
					continue
				}
				rows := l.childMarginals(node, first, end, posterior)
				out.Write(i, first, end, rows, len(rows)/(end-first))
			}
		})
	}
}

func (l *lane) childMarginals(node, first, end int, posterior []float64) []float64 {
	v := &l.Net.Variables[node]
	width := len(v.States) + 2*len(v.Columns)
	l.rows = simd.Resize(l.rows, (end-first)*width)
	l.Data.Runs(l.Net, node, first, end, func(family, from, to int) {
		f := &l.Net.Families[family]
		weights := l.caseWeights(f, posterior[(from-first)*l.stride:(to-first)*l.stride])
		cpd.Marginals(l.rows[(from-first)*width:], f.CPD, f.Shape, l.batcher.Batch(f, from, to), weights)
	})
	return l.rows
}

// reportPath writes the path. A missing child gets its most probable state, or
// its mean, given the path.
func (c *chain) reportPath(out *engine.Output, path []int32) error {
	return task.Ranges(len(path), max(16, 1<<16/c.stride), func(first, end int) error {
		l, err := c.newLane(nil)
		if err != nil {
			return err
		}
		for i, node := range out.Nodes {
			v := &c.Net.Variables[node]
			width := max(1, len(v.Columns))
			values := make([]float64, (end-first)*width)
			if node == c.state {
				for t, state := range path[first:end] {
					values[t] = float64(state)
				}
			} else {
				l.childValues(values, node, first, path[first:end])
			}
			out.Write(i, first, end, values, width)
		}
		return nil
	})
}

func (l *lane) childValues(values []float64, node, first int, path []int32) {
	certain := make([]float64, len(path)*l.stride)
	for t, state := range path {
		certain[t*l.stride+int(state)] = 1
	}
	marginals, states := l.childMarginals(node, first, first+len(path), certain), len(l.Net.Variables[node].States)
	for i := range values {
		if states > 0 {
			values[i] = float64(floats.MaxIdx(marginals[i*states:][:states]))
		} else {
			values[i] = marginals[2*i]
		}
	}
}
