package kalman

import (
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
)

// Limits on the numbers kept for the backward pass.
var (
	tapeCells  = 1 << 25 // past this, a sequence is kept as checkpoints
	blockCells = 1 << 17 // of the links made at a time
)

const (
	// helpers is the number of pieces in which a block's links are made.
	helpers = 4
	// mostLinks keeps the blocks of a small state cheap to allocate.
	mostLinks = 1536
)

// span is the steps from first to end of a sequence that begins at start.
type span struct{ start, first, end int }

func (l *layout) sequence(i int) span {
	return span{l.Data.Bounds[i], l.Data.Bounds[i], l.Data.Bounds[i+1]}
}

// stage assembles steps and links them, on one goroutine.
type stage struct {
	*assembler
	linker *gauss.Linker
	// path, if set, gives the combination of the modes at each slice.
	path []int32
}

func (l *layout) newStage() stage { return stage{assembler: l.newAssembler(), linker: l.NewLinker()} }

func (s *stage) goTo(step, start int, prev gauss.Belief) error {
	if s.path != nil {
		s.combination = int(s.path[step-start])
	}
	return s.assemble(step, step-start, prev)
}

// lane runs the Kalman filter and smoother over one sequence after another.
type lane struct {
	stage
	crowd    *crowd
	smoother *gauss.Smoother
	// alone means that the other cores are idle, and can make the links.
	alone    bool
	stages   []stage
	links    [2][]gauss.Link
	tape     []float64
	beliefs  [2]gauss.Belief
	finished int // steps that the task has yet to hear of
}

func (l *layout) newLane() *lane {
	return &lane{stage: l.newStage(), crowd: l.newCrowd(), smoother: l.NewSmoother(), beliefs: [2]gauss.Belief{l.NewBelief(), l.NewBelief()}}
}

// tick counts a step, and now and then looks for cancellation.
func (l *lane) tick(counted bool) error {
	l.finished++
	if l.finished*l.Cells() < 1<<15 {
		return nil
	}
	return l.report(counted)
}

func (l *lane) report(counted bool) error {
	units := l.finished
	l.finished = 0
	if !counted {
		units = 0
	}
	return l.Task.Advance(units)
}

// advance takes one step, and returns the log-likelihood of its evidence.
func (l *lane) advance(next, prev gauss.Belief, step, start int) (float64, error) {
	if err := l.goTo(step, start, prev); err != nil {
		return 0, err
	}
	loglik, err := l.linker.Step(next, prev, &l.System)
	if err != nil {
		return 0, l.blame(err)
	}
	if l.bystanders == nil {
		return loglik, nil
	}
	if err := l.crowd.weigh(step, step-start); err != nil {
		return 0, err
	}
	more, err := l.crowd.logLikelihood(l.combination)
	return loglik + more, err
}

// filter runs from a belief, which is nil at the start of a sequence. It returns
// the last belief, which lasts until its next call, and the log-likelihood.
func (l *lane) filter(from gauss.Belief, s span, visit func(step int, b gauss.Belief, loglik float64)) (gauss.Belief, float64, error) {
	prev, next, total := l.beliefs[0], l.beliefs[1], 0.0
	clear(prev[copy(prev, from):])
	for step := s.first; step < s.end; step++ {
		loglik, err := l.advance(next, prev, step, s.start)
		if err == nil {
			err = l.tick(true)
		}
		if err != nil {
			return nil, 0, err
		}
		total += loglik
		if visit != nil {
			visit(step, next, loglik)
		}
		prev, next = next, prev
	}
	return prev, total, nil
}

// filterTo writes the filtered marginals of a span.
func (l *lane) filterTo(r *reporter, from gauss.Belief, s span) (gauss.Belief, error) {
	last, _, err := l.filter(from, s, func(step int, b gauss.Belief, loglik float64) {
		if r.out.Logliks != nil {
			r.out.Logliks[step] = loglik
		}
		if !r.wants(step, s.end) {
			return
		}
		if state := l.smoother.Filtered(b); !r.quick(step, state) {
			r.only(l.assembler, state)
		}
	})
	return last, err
}

// smoothTo writes the smoothed marginals of a span.
func (l *lane) smoothTo(r *reporter, from gauss.Belief, s span) error {
	_, err := l.rewind(from, s, walker{begin: l.startSmoother, visit: func(step int, link *gauss.Link, next, prev gauss.Belief) error {
		if state := l.smoother.Posterior(next); r.wants(step, s.end) && !r.quick(step, state) {
			if err := l.goTo(step, s.start, prev); err != nil {
				return err
			}
			r.only(l.assembler, state)
		}
		if link == nil {
			return nil
		}
		return l.back(step, s.start, link, next, prev)
	}})
	return err
}
