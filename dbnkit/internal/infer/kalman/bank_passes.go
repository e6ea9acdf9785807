package kalman

import (
	"cmp"

	"github.com/dbnkit/dbn/dbnkit/internal/num/checkpoint"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
)

// tick counts work on so many hypotheses.
func (b *bank) tick(hypotheses int) error { return b.pace.Tick(0, float64(hypotheses)*b.stepCost()) }

// filter runs from a generation, which is nil at the start of a sequence. It returns
// the last one, which lasts until its next call, and the log-likelihood.
func (b *bank) filter(from *generation, s span, visit func(step int, children, kept *generation, loglik float64)) (*generation, float64, error) {
	prev, next, total := &b.pair[0], &b.pair[1], 0.0
	prev.set(from)
	for step := s.first; step < s.end; step++ {
		children, loglik, err := b.advance(next, prev, step, step-s.start)
		if err != nil {
			return nil, 0, err
		}
		total += loglik
		if visit != nil {
			visit(step, children, next, loglik)
		}
		prev, next = next, prev
		b.pace.Count(1)
	}
	return prev, total, nil
}

// filterTo writes the filtered marginals of a span.
func (b *bank) filterTo(r *reporter, from *generation, s span) (*generation, float64, error) {
	blend := b.NewBlends(1)[0]
	return b.filter(from, s, func(step int, children, _ *generation, loglik float64) {
		r.out.AddLoglik(step, loglik)
		if !r.out.Wants(step, s.end) {
			return
		}
		r.begin()
		for i, h := range children.items {
			// Means and sds need only one Gaussian for each combination.
			blend.Add(b.posterior[i], b.smoother.Filtered(children.belief(i)))
			if r.whole || i+1 == len(children.items) || children.items[i+1].combination != h.combination {
				r.add(blend.Weight, b.assemblers[h.combination], &blend.Normal)
				blend.Weight = 0
			}
		}
		r.finish()
	})
}

// stretch returns the number of steps that the tape holds at a time.
func (l *stateSpace) stretch(room int) int { return max(16, tapeCells/(room*(l.BeliefSize()+3)+8)) }

// rewind filters a span, and then visits its steps from the last to the first, each
// after enter. It returns the log-likelihood.
func (b *bank) rewind(from *generation, s span, visit func(step int, now, before *generation) error) (float64, error) {
	room := min(s.end-s.first, b.stretch(b.room))
	if len(b.tape) <= room {
		hypotheses := b.room
		if b.clusterer != nil { // they are mostly far fewer
			hypotheses = 4 * b.combinations
		}
		b.tape = b.newGenerations(room+1, hypotheses)
	}
	record := func(from *generation, first, end int) (stop int, next *generation, total float64, err error) {
		stop = checkpoint.Stop(first, end, room)
		b.tape[0].set(from)
		for step := first; step < stop; step++ {
			_, loglik, err := b.advance(&b.tape[step-first+1], &b.tape[step-first], step, step-s.start)
			if err != nil {
				return 0, nil, 0, err
			}
			total += loglik
		}
		if stop < end {
			next = &generation{size: b.BeliefSize()}
			next.set(&b.tape[stop-first])
		}
		return stop, next, total, nil
	}
	return checkpoint.Rewind(from, s.first, s.end, record, func(first, end int) (err error) {
		for step := end - 1; err == nil && step >= first; step-- {
			now, before := &b.tape[step-first+1], &b.tape[step-first]
			if err = b.enter(before, step, step-s.start); err == nil {
				err = cmp.Or(visit(step, now, before), b.tick(len(now.items)))
			}
			b.pace.Count(1)
		}
		return err
	})
}

// back leads from a posterior of the step that a has assembled to that of the step
// before, given the backward kernel that Bridge made to its mean from prev.
func (b *bank) back(kernel *gauss.BackwardKernel, a *assembler, later *gauss.Normal, prev gauss.Belief) *gauss.Normal {
	b.smoother.StartAround(later)
	if !b.smoother.Back(kernel, prev) {
		b.reverser.BridgeSquareRoot(kernel, later.Mean, prev, &a.System)
		b.smoother.Back(kernel, prev)
	}
	return b.smoother.Posterior(prev)
}
