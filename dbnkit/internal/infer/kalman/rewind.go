package kalman

import (
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// walker is what a backward pass does.
type walker struct {
	careful bool // it needs careful links
	// begin takes the last belief. visit then takes each step, the last first, with
	// the beliefs after and before it; the link is nil at the first.
	begin func(last gauss.Belief) error
	visit func(step int, link *gauss.Link, next, prev gauss.Belief) error
}

// at returns the tape's i-th belief.
func (l *lane) at(i int) gauss.Belief { return l.tape[i*l.BeliefSize():][:l.BeliefSize()] }

// rewind filters a span and walks back over it. It returns the log-likelihood.
func (l *lane) rewind(from gauss.Belief, s span, w walker) (total float64, err error) {
	length := min(s.end-s.first, max(tapeCells/l.BeliefSize(), 16))
	if size := (length + 1) * l.BeliefSize(); len(l.tape) < size {
		l.tape = simd.Allocate[float64](size)
	}
	// The pieces are cut from the end, so that the last and longest is filtered only once.
	checkpoints, cuts := []gauss.Belief{from}, []int{s.first}
	for cut := s.first + (s.end-s.first-1)%length + 1; cut < s.end; cut += length {
		last, _, err := l.filter(checkpoints[len(cuts)-1], span{s.start, cuts[len(cuts)-1], cut}, nil)
		if err != nil {
			return 0, err
		}
		checkpoints, cuts = append(checkpoints, append(gauss.Belief(nil), last...)), append(cuts, cut)
	}
	for i, end := len(cuts)-1, s.end; i >= 0; i, end = i-1, cuts[i] {
		clear(l.at(0)[copy(l.at(0), checkpoints[i]):])
		for step := cuts[i]; step < end; step++ {
			loglik, err := l.advance(l.at(step-cuts[i]+1), l.at(step-cuts[i]), step, s.start)
			if err == nil {
				err = l.tick(end == s.end)
			}
			total += loglik
			if err != nil {
				return 0, err
			}
		}
		if end == s.end {
			err = w.begin(l.at(end - cuts[i]))
		}
		if err == nil {
			err = l.walk(span{s.start, cuts[i], end}, s.first, w)
		}
		if err != nil {
			return 0, err
		}
	}
	return total, nil
}

// walk goes back over the tape, which holds a span. No link leads back from the step stop.
func (l *lane) walk(tape span, stop int, w walker) (err error) {
	l.linker.Forget()
	if size := min(max(helpers, blockCells/(2*l.Cells())), mostLinks); l.alone && tape.end-tape.first > size/2 {
		return l.walkWithHelp(tape, stop, size, w)
	}
	if l.links[0] == nil {
		l.links[0] = l.NewLinks(1)
	}
	for step, link := tape.end-1, &l.links[0][0]; err == nil && step >= tape.first; step-- {
		if step > stop {
			err = l.link(&l.stage, link, tape, step, w.careful)
		}
		if err == nil {
			err = l.visit(w, link, tape, step, stop)
		}
	}
	return err
}

func (l *lane) link(s *stage, link *gauss.Link, tape span, step int, careful bool) error {
	next, prev := l.at(step-tape.first+1), l.at(step-tape.first)
	err := s.goTo(step, tape.start, prev)
	if err == nil && careful {
		s.linker.CarefulLink(link, next, prev, &s.System)
	} else if err == nil {
		s.linker.Link(link, next, prev, &s.System)
	}
	return err
}

func (l *lane) visit(w walker, link *gauss.Link, tape span, step, stop int) error {
	if step == stop {
		link = nil
	}
	if err := w.visit(step, link, l.at(step-tape.first+1), l.at(step-tape.first)); err != nil {
		return err
	}
	return l.tick(false)
}

// walkWithHelp has other cores make the next block of links, which do not depend on each other.
func (l *lane) walkWithHelp(tape span, stop, size int, w walker) error {
	for len(l.stages) < helpers {
		l.stages = append(l.stages, l.newStage())
	}
	if len(l.links[1]) < size {
		l.links = [2][]gauss.Link{l.NewLinks(size), l.NewLinks(size)}
	}
	// Each round visits the steps from top up, whose links are ready, and links those below.
	for top := tape.end; top+size > tape.first; top -= size {
		ready, coming := l.links[0], l.links[1]
		err := task.Parallel(1+helpers, func(piece int) (err error) {
			if piece == 0 {
				for step := min(tape.end, top+size) - 1; err == nil && step >= max(top, tape.first); step-- {
					err = l.visit(w, &ready[step-top], tape, step, stop)
				}
				return err
			}
			s := &l.stages[piece-1]
			s.path = l.path
			s.linker.Forget()
			for i := (piece - 1) * size / helpers; err == nil && i < piece*size/helpers; i++ {
				if step := top - size + i; step >= tape.first && step > stop {
					err = l.link(s, &coming[i], tape, step, w.careful)
				}
			}
			return err
		})
		l.links = [2][]gauss.Link{coming, ready}
		if err != nil {
			return err
		}
	}
	return nil
}

// back moves the smoother to the step before.
func (l *lane) back(step, start int, link *gauss.Link, next, prev gauss.Belief) error {
	if l.smoother.Back(link, prev) {
		return nil
	}
	if err := l.goTo(step, start, prev); err != nil {
		return err
	}
	l.linker.CarefulLink(link, next, prev, &l.System)
	l.smoother.Back(link, prev)
	return nil
}

func (l *lane) startSmoother(last gauss.Belief) error {
	l.smoother.Start(last)
	return nil
}
