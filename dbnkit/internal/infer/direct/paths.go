package direct

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/logspace"
)

// write puts the states of the first unknowns into a path.
func (t *tree) write(path engine.Path, states []int32) {
	for depth, state := range states {
		path[t.order[depth].node].States[t.order[depth].step] = state
	}
}

func (w *worker) Decode(b *engine.Block) error {
	u, err := w.unroll(b)
	if err == nil {
		b.LogProbs[0], err = u.solver(u.terms).decode(w.share.Paths[0])
	}
	return err
}

// decode branches first on what is maximised, and sums over the rest below each choice.
func (u *unrolled) decode(path engine.Path) (float64, error) {
	var chosen, summed []unknown
	for _, v := range unknownsOf(u.terms) {
		if u.Role(v.node, v.step) == factor.Summed {
			summed = append(summed, v)
		} else {
			chosen = append(chosen, v)
		}
	}
	// Ties are settled from the last step back, as Viterbi's algorithm settles them.
	slices.SortFunc(chosen, func(a, b unknown) int { return cmp.Or(b.step-a.step, a.node-b.node) })
	t := u.newTree(u.terms, slices.Concat(chosen, summed))
	branches := t.split(len(chosen))
	scores := slices.Repeat([]float64{math.Inf(-1)}, len(branches))
	winners := make([][]int32, len(branches))
	err := t.share(branches, func(i int, w *cursor) {
		w.descend(len(branches[i].states), len(chosen), branches[i].logProb, func(logProb float64) {
			if score := w.logSum(len(chosen), logProb); score > scores[i] && scores[i] < logspace.Tying(score) {
				scores[i], winners[i] = score, append(winners[i][:0], w.states[:len(chosen)]...)
			}
		})
	})
	if err != nil {
		return 0, err
	}
	if len(scores) == 0 || math.IsInf(t.offset+slices.Max(scores), -1) {
		return 0, u.blame()
	}
	best := logspace.Best(scores)
	t.write(path, winners[best])
	return t.offset + scores[best], nil
}

func (w *worker) Sample(b *engine.Block) error {
	u, err := w.unroll(b)
	if err != nil {
		return err
	}
	return u.solver(u.terms).sample(w.share.Paths, b.Random().At(w.share.FirstDraw, engine.ForPaths, w.Nodes[0]).Rand())
}

// sample makes each draw a point on the line along which the paths' probabilities lie end to end.
func (t *tree) sample(paths []engine.Path, rng *rand.Rand) error {
	total, err := t.total()
	if err != nil {
		return err
	}
	points := make([]float64, len(paths))
	for i := range points {
		points[i] = rng.Float64()
	}
	slices.Sort(points)
	owners, c, reached := rng.Perm(len(paths)), t.newCursor(), 0.0
	var last []int32
	c.descend(0, len(t.order), -total, func(logProb float64) {
		if p := math.Exp(logProb); p > 0 {
			reached, last = reached+p, append(last[:0], c.states...)
		}
		for ; len(points) > 0 && points[0] < reached; points, owners = points[1:], owners[1:] {
			t.write(paths[owners[0]], last)
		}
	})
	for _, owner := range owners { // the probabilities may sum to just under 1
		t.write(paths[owner], last)
	}
	return nil
}

func (w *worker) List(b *engine.Block, nodes []int, visit func(states []int32, p float64) error) error {
	u, err := w.unroll(b)
	if err != nil {
		return err
	}
	listed := func(v unknown) bool { return slices.Contains(nodes, v.node) }
	others := slices.DeleteFunc(unknownsOf(u.terms), listed)
	order := slices.DeleteFunc(unknownsOf(u.terms), func(v unknown) bool { return !listed(v) })
	slices.SortFunc(order, func(a, b unknown) int {
		return cmp.Or(a.step-b.step, slices.Index(nodes, a.node)-slices.Index(nodes, b.node))
	})
	total, err := u.inOrder(u.terms).total()
	if err != nil {
		return err
	}
	t, path := u.newTree(u.terms, slices.Concat(order, others)), w.share.Paths[0]
	c, count := t.newCursor(), 0
	var states []int32
	c.descend(0, len(order), -total, func(logProb float64) {
		p := math.Exp(c.logSum(len(order), logProb))
		if p == 0 {
			return
		}
		count++
		if count > engine.MaxListed {
			task.Abort(engine.ErrTooManyPaths)
		}
		t.write(path, c.states[:len(order)])
		states = states[:0]
		for step := u.first; step < u.end; step++ {
			for _, node := range nodes {
				states = append(states, path[node].States[step])
			}
		}
		if err := visit(states, min(1, p)); err != nil {
			task.Abort(err)
		}
	})
	return nil
}
