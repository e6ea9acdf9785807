package direct

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/num/logspace"
)

// tree branches on each unknown in turn, so that its leaves are the paths. A term
// counts at the depth of the last of its variables, and a branch of probability 0
// is not followed.
type tree struct {
	*unrolled
	terms  []term
	order  []unknown
	levels []level
	offset float64 // the sum of the terms' offsets, which no path's log includes
	leaves float64 // at most
}

type level struct {
	states int
	links  []link
}

// link finds a term's cell: the stride of the level's own variable, and those of the earlier ones.
type link struct {
	term, stride int
	logs         []float64
	earlier      []axis
}

type axis struct{ depth, stride int }

func (u *unrolled) newTree(terms []term, order []unknown) *tree {
	t := &tree{unrolled: u, terms: terms, order: order, levels: make([]level, len(order)), leaves: 1}
	depthOf := make(map[unknown]int, len(order))
	for depth, v := range order {
		depthOf[v], t.levels[depth].states = depth, len(u.Net.Variables[v.node].States)
		t.leaves *= float64(t.levels[depth].states)
	}
	for i, term := range terms {
		t.offset += term.offset
		if term.Scope == nil {
			continue
		}
		axes, stride := make([]axis, len(term.Scope)), 1
		for k, v := range slices.Backward(term.Scope) {
			axes[k], stride = axis{depthOf[unknown{v.Variable, term.step - v.Lag}], stride}, stride*term.Sizes[k]
		}
		slices.SortFunc(axes, func(a, b axis) int { return b.depth - a.depth })
		last := &t.levels[axes[0].depth]
		last.links = append(last.links, link{i, axes[0].stride, term.logs, axes[1:]})
	}
	return t
}

// branch is the states of the first unknowns, and the log of the terms that they settle.
type branch struct {
	states  []int32
	logProb float64
}

// pieces is the number of branches that the cores share, whatever their own number.
const pieces = 32

// split cuts the tree into branches, no deeper than a limit.
func (t *tree) split(deepest int) []branch {
	const worthSharing = 1 << 12
	list := []branch{{}}
	for depth := 0; depth < min(deepest, 64) && len(list) < pieces && t.leaves >= worthSharing; depth++ {
		var longer []branch
		w := t.newCursor()
		for _, b := range list {
			copy(w.states, b.states)
			w.descend(depth, depth+1, b.logProb, func(logProb float64) {
				longer = append(longer, branch{slices.Clone(w.states[:depth+1]), logProb})
			})
		}
		list = longer
	}
	return list
}

// share gives each branch a cursor that stands at its end.
func (t *tree) share(branches []branch, work func(i int, w *cursor)) error {
	return task.Parallel(len(branches), func(i int) error {
		w := t.newCursor()
		copy(w.states, branches[i].states)
		work(i, w)
		return nil
	})
}

// logSums returns the log of the sum over the paths below each branch.
func (t *tree) logSums(branches []branch) ([]float64, error) {
	sums := make([]float64, len(branches))
	return sums, t.share(branches, func(i int, w *cursor) { sums[i] = w.logSum(len(branches[i].states), branches[i].logProb) })
}

// total returns the log of the sum over all paths, or an error if that is 0.
func (t *tree) total() (float64, error) {
	sums, err := t.logSums(t.split(len(t.order)))
	if err != nil {
		return 0, err
	}
	total := floats.LogSumExp(append(sums, math.Inf(-1)))
	if math.IsInf(t.offset+total, -1) {
		return 0, t.blame()
	}
	return total, nil
}

// posteriors returns the posterior over the scope of each term from a given one on, and the log-likelihood.
func (t *tree) posteriors(from int) ([][]float64, float64, error) {
	total, err := t.total()
	if err != nil {
		return nil, 0, err
	}
	// Each of a fixed number of groups of branches adds to tables of its own.
	branches := t.split(len(t.order))
	groups := make([][][]float64, min(pieces, len(branches)))
	err = task.Parallel(len(groups), func(i int) error {
		w := t.newCursor()
		w.tables = make([][]float64, len(t.terms))
		for k, term := range t.terms[from:] {
			if term.Scope != nil {
				w.tables[from+k] = make([]float64, term.Stride)
			}
		}
		for _, b := range branches[i*len(branches)/len(groups) : (i+1)*len(branches)/len(groups)] {
			copy(w.states, b.states)
			sum := w.weigh(len(b.states), b.logProb-total)
			for depth := range b.states {
				w.credit(depth, sum)
			}
		}
		groups[i] = w.tables[from:]
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	for k, table := range groups[0] {
		for _, other := range groups[1:] {
			floats.Add(table, other[k])
		}
		floats.Scale(1/floats.Sum(table), table)
	}
	return groups[0], t.offset + total, nil
}

func (t *tree) possible() (bool, error) {
	logSums, err := t.logSums(t.split(len(t.order)))
	return t.offset+slices.Max(append(logSums, logspace.Zero)) > logspace.Zero, err
}

func (t *tree) loglik() (float64, error) {
	total, err := t.total()
	return t.offset + total, err
}
