package markov

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/simd"
)

// decode runs Viterbi's recursion without back pointers: the way back finds each
// predecessor again from the scores, which costs one column instead of a matrix.
func (w *worker) decode(u unit, path []int32) error {
	win, err := w.window(0)
	if err != nil {
		return err
	}
	pieces := w.pieces(u)
	marks := make([]message, pieces)
	marks[0].row = make([]float64, w.stride)
	copy(marks[0].row, w.Prior)
	simd.Log(marks[0].row, marks[0].row)
	for piece := range pieces - 1 {
		win.runScores(u, piece, marks[piece])
		win.forward.save(&marks[piece+1], win.steps-1)
		top := largest(marks[piece+1].row[:w.size])
		if top < impossibleBelow {
			return errDeadEnd
		}
		shift(marks[piece+1].row, -top)
		w.logliks[u.first] += top + win.offset(0, win.steps-1)
		if err := w.Task.Advance(win.owned() / 2); err != nil {
			return err
		}
	}
	for piece := pieces - 1; piece >= 0; piece-- {
		win.runScores(u, piece, marks[piece])
		for sequence := u.first; sequence < u.end; sequence++ {
			if !win.trace(sequence, path[win.first:]) {
				return errDeadEnd
			}
		}
		if err := w.Task.Advance(win.owned() / min(2, pieces)); err != nil {
			return err
		}
	}
	return nil
}

// runScores fills the forward rows with the log probability of the best path
// into each state, before that step's evidence.
func (w *window) runScores(u unit, piece int, start message) {
	w.load(u, piece, false)
	w.forward.reset(w.steps, w.stride)
	o := w.Transition.forward()
	for sequence := u.first; sequence < u.end; sequence++ {
		first, last := w.rowsOf(sequence)
		w.forward.set(first, start)
		if o.sparse == nil && last > first {
			w.scan(o.logMatrix(), w.evidence.logs).MaxSum(w.forward.rows, first, last-first)
			continue
		}
		for t := first; t < last; t++ {
			scores, next := w.scoresAt(t), w.forward.at(t+1)
			for j := range w.size {
				next[j] = o.maxSum(j, scores)
			}
		}
	}
}

func (w *window) scoresAt(t int) []float64 {
	simd.Add(w.scratch[0], w.forward.at(t), w.logsAt(t))
	return w.scratch[0][:w.size]
}

// tying is the least score that ties with best. Paths of equal probability can
// differ by rounding, because their terms are added in another order.
func tying(best float64) float64 { return best - 0x1p-49*(1+math.Abs(best)) }

// trace writes a sequence's states within the window, from the last to the first.
func (w *window) trace(sequence int, path []int32) bool {
	first, last := w.rowsOf(sequence)
	if w.ends {
		scores := w.scoresAt(last)
		best := largest(scores)
		w.logliks[sequence] += best + w.offset(first, last+1)
		if w.logliks[sequence] < impossibleBelow {
			return false
		}
		for path[last] = 0; scores[path[last]] < tying(best); {
			path[last]++
		}
	}
	o := w.Transition.forward()
	for t := last - 1; t >= first; t-- {
		before, logs := w.forward.at(t), w.logsAt(t)
		enough := tying(w.forward.at(t + 1)[path[t+1]])
		sources, logProbs := o.inputs(int(path[t+1]))
		for k, i := range sources {
			if before[i]+logs[i]+logProbs[k] >= enough {
				path[t] = i
				break
			}
		}
	}
	return true
}
