package markov

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// runForward fills the window's forward messages, starting from carried unless
// a sequence starts. With tally it adds to the sequences' log-likelihoods.
func (w *window) runForward(carried message, tally bool) error {
	w.forward.reset(w.steps, w.stride)
	if w.opens {
		carried = w.start
	}
	for sequence := w.unit.first; sequence < w.unit.end; sequence++ {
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
			w.logliks[sequence] += loglik + w.offset(first, end)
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
		reachable[i] = x > impossibleBelow // a plain message has no zeros
	}
	return &ImpossibleError{w.first + t, reachable}
}

// runBackward fills the window's backward messages, starting from carried unless a sequence ends.
func (w *window) runBackward(carried message) error {
	w.backward.reset(w.steps, w.stride)
	if w.ends {
		carried = w.ones
	}
	for sequence := w.unit.first; sequence < w.unit.end; sequence++ {
		first, last := w.rowsOf(sequence)
		w.backward.set(last, carried)
		if _, deadEnd := w.sweep(&w.backward, w.Transition.backward(), last, first); deadEnd >= 0 {
			return errDeadEnd
		}
	}
	return nil
}

func (w *worker) filter(u unit, visit bool) error {
	win, err := w.window(0)
	var carried message
	for piece := 0; err == nil && piece < w.pieces(u); piece++ {
		win.load(u, piece, true)
		if err = win.runForward(carried, true); err != nil {
			break
		}
		win.forward.save(&carried, win.steps-1)
		if visit {
			win.visit(false)
		}
		err = w.Task.Advance(win.owned())
	}
	return err
}

func (w *worker) smooth(u unit) error {
	ahead, err := w.window(0)
	if err != nil {
		return err
	}
	pieces := w.pieces(u)
	if pieces == 1 {
		return ahead.smoothPiece(u, 0, message{}, message{}, true)
	}
	behind, err := w.window(1)
	if err != nil {
		return err
	}
	// The two passes start from the ends on two cores, leaving checkpoints, and
	// cross in the middle. Each then finishes the half that the other prepared.
	middle := pieces / 2
	forwards, backwards := make([]message, middle+1), make([]message, pieces+1-middle)
	err = task.Both(func() error { return ahead.markForward(u, forwards) }, func() error { return behind.markBackward(u, middle, backwards) })
	if err != nil {
		return err
	}
	return task.Both(func() (err error) {
		for piece, carried := middle, forwards[middle]; err == nil && piece < pieces; piece++ {
			if err = ahead.smoothPiece(u, piece, carried, backwards[piece+1-middle], true); err == nil {
				ahead.forward.save(&carried, ahead.steps-1)
			}
		}
		return err
	}, func() (err error) {
		for piece, carried := middle-1, backwards[0]; err == nil && piece >= 0; piece-- {
			if err = behind.smoothPiece(u, piece, forwards[piece], carried, false); err == nil {
				behind.backward.save(&carried, 0)
			}
		}
		return err
	})
}

// markForward saves the message at the first step of each of the first pieces.
func (w *window) markForward(u unit, marks []message) error {
	for piece := range len(marks) - 1 {
		w.load(u, piece, true)
		if err := cmp.Or(w.runForward(marks[piece], true), w.Task.Err()); err != nil {
			return err
		}
		w.forward.save(&marks[piece+1], w.steps-1)
	}
	return nil
}

// markBackward saves the message at the first step of each piece from the middle on.
func (w *window) markBackward(u unit, middle int, marks []message) error {
	for i := len(marks) - 2; i >= 0; i-- {
		w.load(u, middle+i, true)
		if err := cmp.Or(w.runBackward(marks[i+1]), w.Task.Err()); err != nil {
			return err
		}
		w.backward.save(&marks[i], 0)
	}
	return nil
}

func (w *window) smoothPiece(u unit, piece int, forward, backward message, tally bool) error {
	w.load(u, piece, true)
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
