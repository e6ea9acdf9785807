package chain

import (
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/markov"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

func (e *emissions) report(b *markov.Block, out *engine.Output) {
	if out.Logliks != nil {
		b.AddLogliks(out.Logliks[b.First:b.End])
	}
	out.Wanted(e.Data.Bounds, b.First, b.End, func(first, end int) {
		posterior := b.Posterior[(first-b.First)*b.Stride : (end-b.First)*b.Stride]
		for i, node := range out.Nodes {
			if node == e.state {
				out.Write(i, first, end, posterior, b.Stride)
				continue
			}
			rows := e.childMarginals(node, first, end, posterior)
			out.Write(i, first, end, rows, len(rows)/(end-first))
		}
		if out.Describe != nil || out.Joint != nil {
			e.describe(out, first, end, posterior)
		}
	})
}

func (e *emissions) childMarginals(node, first, end int, posterior []float64) []float64 {
	v := &e.Net.Variables[node]
	width := len(v.States) + 2*len(v.Columns)
	e.rows = simd.Resize(e.rows, (end-first)*width)
	e.Data.Runs(e.Net, node, first, end, func(family, from, to int) {
		f := &e.Net.Families[family]
		weights := e.caseWeights(f, posterior[(from-first)*e.stride:(to-first)*e.stride])
		cpd.Marginals(e.rows[(from-first)*width:], f.CPD, f.Shape, e.batcher.Batch(f, from, to), weights)
	})
	return e.rows
}

// describe gives the whole belief about each continuous node. One such node is its own joint belief.
func (e *emissions) describe(out *engine.Output, first, end int, posterior []float64) {
	continuous := 0
	for _, node := range out.Nodes {
		continuous += min(1, len(e.Net.Variables[node].Columns))
	}
	for i, node := range out.Nodes {
		e.Data.Runs(e.Net, node, first, end, func(family, from, to int) {
			f := &e.Net.Families[family]
			dim, regressors := len(f.Shape.Columns), len(f.Shape.Regressors)
			if dim == 0 {
				return
			}
			batch := e.batcher.Batch(f, from, to)
			weights := e.caseWeights(f, posterior[(from-first)*e.stride:(to-first)*e.stride])
			for t := range batch.Steps {
				cases := weights[t*simd.Pad(f.Shape.Cases):][:f.Shape.Cases]
				e.belief.Mix(f.CPD.(cpd.Continuous), cases, batch.Regressors[t*regressors:][:regressors], batch.Values[t*dim:][:dim])
				if out.Describe != nil {
					out.Describe(i, from+t, &e.belief)
				}
				if out.Joint != nil && continuous == 1 {
					out.Joint(from+t, &e.belief)
				}
			}
		})
	}
}
