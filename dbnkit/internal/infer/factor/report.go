package factor

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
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
				r.belief.DescribeEach(out, i, r.Net, family, from, batch, r.wide)
			}
			out.Write(i, from, to, r.rows, width)
		})
	})
}
