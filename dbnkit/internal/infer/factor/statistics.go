package factor

import (
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Learns reports whether a factor's posterior adds to the statistics.
func (g *Graph) Learns(f *Factor) bool {
	return (f.Kind == Conditional || f.Kind == Emission && f.Constant == nil) && !g.Net.Families[f.Family].Carried
}

// Accumulate adds to stats, given the posterior over a factor's scope at each
// step. That may be nil if the scope is empty.
func (r *Reader) Accumulate(stats network.Stats, f *Factor, first, end int, posterior []float64) error {
	if !r.Learns(f) {
		return nil
	}
	family := &r.Net.Families[f.Family]
	if f.Scope == nil {
		r.rows = simd.Resize(r.rows, end-first)
		simd.Fill(r.rows, 1)
		posterior = r.rows
	}
	if table := r.table(f); table != nil && f.Kind == Conditional {
		r.countConditional(stats[f.Family].Counts, table, f, first, end, posterior)
		return nil
	}
	if table := r.lookedUp(f); table != nil {
		r.countEmission(stats[f.Family].Counts, table, f, first, end, posterior)
		return nil
	}
	evaluator, err := r.evaluator(f.Family)
	if err != nil {
		return err
	}
	r.inPieces(f, first, end, func(from, to int) {
		batch, rows := r.batcher.Batch(family, from, to), posterior[(from-first)*f.Stride:]
		if f.Kind == Emission {
			evaluator.Accumulate(stats[f.Family], batch, r.widen(f, from, to, rows, 1))
			return
		}
		// An unknown node counts as seen in each state, with that state's share of the weight.
		r.certain = append(r.certain[:0], make([]int32, batch.Steps)...)
		batch.States, batch.Soft, batch.Complete = r.certain, nil, true
		for state := range family.Shape.States {
			for t := range r.certain {
				r.certain[t] = int32(state)
			}
			evaluator.Accumulate(stats[f.Family], batch, r.widen(f, from, to, rows[state:], len(family.Shape.States)))
		}
	})
	return nil
}

// AccumulateConstant is Accumulate for a Constant factor, given the sum of its posteriors over any steps.
func (r *Reader) AccumulateConstant(stats network.Stats, f *Factor, sum []float64) error {
	return r.Accumulate(stats, f, 0, 1, sum) // nothing of such a factor is read from the step
}

func (r *Reader) countConditional(counts []float64, table *cpd.Table, f *Factor, first, end int, posterior []float64) {
	if f.known == nil && end-first > 1 {
		r.rows = append(r.rows[:0], posterior[:f.Cells]...)
		for t := 1; t < end-first; t++ {
			simd.Add(r.rows, r.rows, posterior[t*f.Stride:])
		}
		posterior, end = r.rows, first+1
	}
	states := len(table.States)
	for t, base := range r.knownCases(f, first, end) {
		for i, c := range f.cases() {
			row := posterior[t*f.Stride+i*states:][:states]
			for entry := table.Starts[base+c]; entry < table.Starts[base+c+1]; entry++ {
				counts[entry] += row[table.State[entry]]
			}
		}
	}
}

func (r *Reader) countEmission(counts []float64, table *cpd.Table, f *Factor, first, end int, posterior []float64) {
	states := r.Data.Series[f.Node].States[first:end]
	cases := f.cases()
	width := int32(len(table.States))
	full := len(table.Prob) == table.Cases*len(table.States)
	for t, base := range r.knownCases(f, first, end) {
		state := states[t]
		if state < 0 {
			continue
		}
		for i, p := range posterior[t*f.Stride:][:len(cases)] {
			if full {
				counts[(base+cases[i])*width+state] += p
			} else if entry := table.Entry(int(base+cases[i]), state); entry >= 0 {
				counts[entry] += p
			}
		}
	}
}
