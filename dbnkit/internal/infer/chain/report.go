package chain

import (
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/markov"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// reporter returns the visitor that writes marginals.
func reporter(out *engine.Output) func(*lane, *markov.Block) {
	return func(l *lane, b *markov.Block) { l.report(b, out) }
}

func (l *lane) report(b *markov.Block, out *engine.Output) {
	if out.Logliks != nil {
		b.Logliks(out.Logliks[b.First:b.End])
	}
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
		if out.Describe != nil || out.Joint != nil {
			l.describe(out, first, end, posterior)
		}
	})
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

// describe gives the whole belief about each continuous node. One such node is its own joint belief.
func (l *lane) describe(out *engine.Output, first, end int, posterior []float64) {
	continuous := 0
	for _, node := range out.Nodes {
		continuous += min(1, len(l.Net.Variables[node].Columns))
	}
	for i, node := range out.Nodes {
		l.Data.Runs(l.Net, node, first, end, func(family, from, to int) {
			f := &l.Net.Families[family]
			dim, regressors := len(f.Shape.Columns), len(f.Shape.Regressors)
			if dim == 0 {
				return
			}
			batch := l.batcher.Batch(f, from, to)
			weights := l.caseWeights(f, posterior[(from-first)*l.stride:(to-first)*l.stride])
			for t := range batch.Steps {
				cases := weights[t*simd.Pad(f.Shape.Cases):][:f.Shape.Cases]
				l.belief.Mix(f.CPD.(cpd.Continuous), cases, batch.Regressors[t*regressors:][:regressors], batch.Values[t*dim:][:dim])
				if out.Describe != nil {
					out.Describe(i, from+t, &l.belief)
				}
				if out.Joint != nil && continuous == 1 {
					out.Joint(from+t, &l.belief)
				}
			}
		})
	}
}
