package kalman

import "github.com/dbnkit/dbn/dbnkit/internal/num/gauss"

// tick counts work on so many hypotheses, and now and then looks for cancellation.
func (b *bank) tick(hypotheses int) error {
	b.work += hypotheses * b.Cells()
	if b.work < 1<<15 {
		return nil
	}
	units := b.unreported
	b.work, b.unreported = 0, 0
	return b.Task.Advance(units)
}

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
		b.unreported++
	}
	return prev, total, nil
}

// filterTo writes the filtered marginals of a span.
func (b *bank) filterTo(r *reporter, from *generation, s span) (*generation, error) {
	blend := b.NewBlends(1)[0]
	last, _, err := b.filter(from, s, func(step int, children, _ *generation, loglik float64) {
		if r.out.Logliks != nil {
			r.out.Logliks[step] = loglik
		}
		if !r.wants(step, s.end) {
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
	return last, err
}

// stretch returns the number of steps that the tape holds at a time.
func (l *layout) stretch(room int) int { return max(16, tapeCells/(room*(l.BeliefSize()+3)+8)) }

// rewind filters a span, and then visits its steps from the last to the first, each
// after enter. A long span is kept as checkpoints. It returns the log-likelihood.
func (b *bank) rewind(from *generation, s span, visit func(step int, now, before *generation) error) (total float64, err error) {
	length := min(s.end-s.first, b.stretch(b.room))
	if len(b.tape) <= length {
		b.tape = b.newGenerations(length+1, b.room)
	}
	checkpoints, cuts := []*generation{from}, []int{s.first}
	for cut := s.first + (s.end-s.first-1)%length + 1; cut < s.end; cut += length {
		last, _, err := b.filter(checkpoints[len(cuts)-1], span{s.start, cuts[len(cuts)-1], cut}, nil)
		if err != nil {
			return 0, err
		}
		saved := &generation{size: last.size}
		saved.set(last)
		checkpoints, cuts = append(checkpoints, saved), append(cuts, cut)
	}
	for i, end := len(cuts)-1, s.end; i >= 0; i, end = i-1, cuts[i] {
		b.tape[0].set(checkpoints[i])
		for at := range end - cuts[i] {
			_, loglik, err := b.advance(&b.tape[at+1], &b.tape[at], cuts[i]+at, cuts[i]+at-s.start)
			total += loglik
			if err != nil {
				return 0, err
			}
		}
		for step := end - 1; step >= cuts[i]; step-- {
			now, before := &b.tape[step-cuts[i]+1], &b.tape[step-cuts[i]]
			if err = b.enter(before, step, step-s.start); err == nil {
				err = visit(step, now, before)
			}
			if err == nil {
				err = b.tick(len(now.items))
			}
			if err != nil {
				return 0, err
			}
			if end == s.end {
				b.unreported++
			}
		}
	}
	return total, nil
}

// back leads from a posterior of the step that a has assembled to that of the step
// before, given the link that Bridge made to its mean from prev.
func (b *bank) back(link *gauss.Link, a *assembler, later *gauss.Normal, prev gauss.Belief) *gauss.Normal {
	b.smoother.StartAround(later)
	if !b.smoother.Back(link, prev) {
		b.linker.CarefulBridge(link, later.Mean, prev, &a.System)
		b.smoother.Back(link, prev)
	}
	return b.smoother.Posterior(prev)
}
