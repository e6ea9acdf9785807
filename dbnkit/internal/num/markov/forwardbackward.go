package markov

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/num/checkpoint"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// runForward fills the window's forward messages, starting from carried unless
// a sequence starts. With tally it adds to the sequences' log-likelihoods.
func (w *window) runForward(carried message, tally bool) error {
	w.forward.reset(w.steps, w.stride)
	if w.opens {
		carried = w.start
	}
	for sequence := range w.logProbs {
		first, last := w.rowsOf(sequence)
		w.forward.set(first, carried)
		loglik, deadEnd := w.sweep(&w.forward, w.Transition.forward(), first, last)
		end := last
		if deadEnd < 0 && w.ends {
			total, ok := w.logTotal(last)
			loglik, end = loglik+total, last+1
			if !ok {
				deadEnd = last
			}
		}
		if deadEnd >= 0 {
			return w.impossibleAt(deadEnd)
		}
		if tally {
			w.logProbs[sequence] += loglik + w.offset(first, end)
		}
	}
	return nil
}

// logTotal returns the log of the sum of row t's weighted forward message.
func (w *window) logTotal(t int) (float64, bool) {
	if w.forward.forms[t] != logarithmic {
		if total := floats.Dot(w.forward.at(t), w.weightsAt(t)); total >= trusted {
			return math.Log(total), true
		}
	}
	logs := w.scratch[1]
	top, ok := w.weighLogs(logs, &w.forward, t)
	simd.Exp(logs, logs)
	return top + math.Log(floats.Sum(logs[:w.size])), ok
}

func (w *window) impossibleAt(t int) error {
	reachable := make([]bool, w.size)
	for i, x := range w.forward.at(t)[:w.size] {
		reachable[i] = x > simd.Impossible // a plain message has no zeros
	}
	return &ImpossibleError{w.first + t, reachable}
}

// runBackward fills the window's backward messages, starting from carried unless a sequence ends.
func (w *window) runBackward(carried message) error {
	w.backward.reset(w.steps, w.stride)
	if w.ends {
		carried = w.ones
	}
	for sequence := range w.logProbs {
		first, last := w.rowsOf(sequence)
		w.backward.set(last, carried)
		if _, deadEnd := w.sweep(&w.backward, w.Transition.backward(), last, first); deadEnd >= 0 {
			return errDeadEnd
		}
	}
	return nil
}

// Forward runs the forward algorithm. If asked, it visits P(state at t | evidence up to t).
func (p *Passes) Forward(bounds []int, logliks []float64, visit bool) error {
	w, err := p.begin(bounds, logliks)
	if err != nil {
		return err
	}
	return w.filter(visit)
}

func (w *window) filter(visit bool) error {
	carried := &w.carried[1]
	for piece := range w.pieces() {
		if _, err := w.forwardPiece(carried, carried, piece); err != nil {
			return err
		}
		if visit {
			w.visit(false)
		}
		if err := w.Task.Advance(w.owned()); err != nil {
			return err
		}
	}
	return nil
}

// forwardPiece takes the forward message from a piece's first step to the next piece's.
func (w *window) forwardPiece(dst, from *message, piece int) (float64, error) {
	w.load(piece, true)
	if err := w.runForward(*from, true); err != nil {
		return 0, err
	}
	w.forward.save(dst, w.steps-1)
	return 0, w.Task.Err()
}

// backwardPiece takes the backward message from the next piece's first step to this one's.
func (w *window) backwardPiece(dst, from *message, piece int) (float64, error) {
	w.load(piece, true)
	if err := w.runBackward(*from); err != nil {
		return 0, err
	}
	w.backward.save(dst, 0)
	return 0, w.Task.Err()
}

// Smooth runs the forward-backward algorithm, and visits P(state at t | all evidence).
func (p *Passes) Smooth(bounds []int, logliks []float64) error {
	w, err := p.begin(bounds, logliks)
	if err != nil {
		return err
	}
	if p.pieces() == 1 {
		return p.explain(w.smoothPiece(0, message{}, message{}, true))
	}
	behind, err := p.window(1)
	if err != nil {
		return err
	}
	return p.explain(smoothLong(w, behind))
}

// smoothLong starts the two passes from the ends on two cores. They leave checkpoints
// and cross in the middle. Each then finishes the half that the other prepared.
func smoothLong(ahead, behind *window) error {
	pieces := ahead.pieces()
	middle := pieces / 2
	newMessage := func() []*message { return []*message{{}} }
	forwards := checkpoint.Tape[*message]{Width: pieces, New: newMessage}
	backwards := forwards
	forwards.Start(0)
	backwards.Start(pieces)
	var forward, backward message
	record := func(crossing *message, tape *checkpoint.Tape[*message], pass checkpoint.Pass[*message]) error {
		last, _, err := tape.Record(middle, pass)
		*crossing = message{slices.Clone(last.row), last.form}
		return err
	}
	err := task.Both(
		func() error { return record(&forward, &forwards, ahead.forwardPiece) },
		func() error { return record(&backward, &backwards, behind.backwardPiece) })
	if err != nil {
		return err
	}
	return task.Both(func() error {
		for piece := middle; piece < pieces; piece++ {
			later, _ := backwards.Play(piece+1, nil) // every piece has its checkpoint
			if err := ahead.smoothPiece(piece, forward, *later, true); err != nil {
				return err
			}
			ahead.forward.save(&forward, ahead.steps-1)
		}
		return nil
	}, func() error {
		for piece := middle - 1; piece >= 0; piece-- {
			earlier, _ := forwards.Play(piece, nil)
			if err := behind.smoothPiece(piece, *earlier, backward, false); err != nil {
				return err
			}
			behind.backward.save(&backward, 0)
		}
		return nil
	})
}

func (w *window) smoothPiece(piece int, forward, backward message, tally bool) error {
	w.load(piece, true)
	if err := w.runForward(forward, tally); err != nil {
		return err
	}
	if err := w.runBackward(backward); err != nil {
		return err
	}
	if !w.visit(true) {
		return errDeadEnd
	}
	return w.Task.Advance(w.owned())
}
