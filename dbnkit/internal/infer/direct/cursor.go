package direct

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
)

// cursor goes down a tree for one goroutine.
type cursor struct {
	*tree
	states []int32     // of the unknowns above it
	scores [][]float64 // at each depth, the log of each branch
	tables [][]float64 // the posteriors being gathered, by term; nil where none is wanted
	visits int
}

func (t *tree) newCursor() *cursor {
	w := &cursor{tree: t, states: make([]int32, len(t.order)), scores: make([][]float64, len(t.order))}
	for depth, l := range t.levels {
		w.scores[depth] = make([]float64, l.states, l.states+8) // the cores write no cache line in common
	}
	return w
}

func (w *cursor) cell(l *link) (cell int) {
	for _, a := range l.earlier {
		cell += int(w.states[a.depth]) * a.stride
	}
	return cell
}

// branches returns the log of each branch at a depth, given that of the way there.
func (w *cursor) branches(depth int, logProb float64) []float64 {
	w.visits++
	if w.visits&0xffff == 0 {
		if err := w.Task.Err(); err != nil {
			task.Abort(err)
		}
	}
	scores, links := w.scores[depth], w.levels[depth].links
	for state := range scores {
		scores[state] = logProb
	}
	for i := range links {
		l := &links[i]
		logs := l.logs[w.cell(l):]
		for state := range scores {
			scores[state] += logs[state*l.stride]
		}
	}
	return scores
}

// descend visits each possible way from one depth down to another.
func (w *cursor) descend(depth, to int, logProb float64, visit func(logProb float64)) {
	if depth == to {
		visit(logProb)
		return
	}
	for state, score := range w.branches(depth, logProb) {
		w.states[depth] = int32(state)
		if score >= -math.MaxFloat64 {
			w.descend(depth+1, to, score, visit)
		}
	}
}

// logSum returns the log of the sum over the paths below a depth.
func (w *cursor) logSum(depth int, logProb float64) float64 {
	if depth == len(w.order) {
		return logProb
	}
	top, sum := math.Inf(-1), 0.0
	w.descend(depth, len(w.order), logProb, func(logProb float64) {
		if logProb > top {
			top, sum = logProb, 1+sum*math.Exp(top-logProb)
		} else {
			sum += math.Exp(logProb - top)
		}
	})
	return top + math.Log(sum)
}

// weigh returns the sum over the paths below a depth, and credits each branch on the way with its own.
func (w *cursor) weigh(depth int, logProb float64) (sum float64) {
	if depth == len(w.order) {
		return math.Exp(logProb)
	}
	for state, score := range w.branches(depth, logProb) {
		w.states[depth] = int32(state)
		if score >= -math.MaxFloat64 {
			p := w.weigh(depth+1, score)
			w.credit(depth, p)
			sum += p
		}
	}
	return sum
}

// credit adds p to the present cell of each term at a depth.
func (w *cursor) credit(depth int, p float64) {
	links := w.levels[depth].links
	for i := range links {
		if l := &links[i]; w.tables[l.term] != nil {
			w.tables[l.term][w.cell(l)+int(w.states[depth])*l.stride] += p
		}
	}
}
