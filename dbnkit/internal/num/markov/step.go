package markov

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Advance is Forward on one stretch of a stream, and gives its results to the last bit. It
// visits every step, and keeps the prediction of the next one for Save.
func (p *Passes) Advance(bounds []int, logliks []float64) error {
	w, err := p.begin(bounds, logliks)
	if err != nil {
		return err
	}
	carried := p.start
	w.ends = true
	for w.first = bounds[0]; w.first < bounds[1]; w.first += w.steps {
		w.steps = min(w.span, bounds[1]-w.first)
		w.readEvidence(true)
		w.forward.reset(w.steps+1, w.stride)
		w.forward.set(0, carried)
		if _, deadEnd := w.sweep(&w.forward, w.Transition.forward(), 0, w.steps); deadEnd >= 0 {
			return w.impossibleAt(deadEnd)
		}
		w.forward.save(&p.carried[0], w.steps)
		carried = p.carried[0]
		w.visit(false)
		if err := w.Task.Advance(w.steps); err != nil {
			return err
		}
	}
	return nil
}

// Save appends the prediction that Advance left, and its form.
func (p *Passes) Save(dst []float64) []float64 {
	dst = append(slices.Grow(dst, p.size+1), p.carried[0].row[:p.size]...)
	return append(dst, float64(p.carried[0].form))
}

// Restore makes the next pass start from what Save wrote. It reports whether state is that.
func (p *Passes) Restore(state []float64) bool {
	forms := []float64{float64(plain), float64(recovered), float64(logarithmic)}
	p.resumed = len(state) == p.size+1 && slices.Contains(forms, state[p.size])
	if p.resumed {
		p.carried[0] = message{simd.Zeros(p.carried[0].row, p.stride), form(state[p.size])}
		copy(p.carried[0].row, state[:p.size])
	}
	return p.resumed
}
