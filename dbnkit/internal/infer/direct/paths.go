package direct

import (
	"cmp"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/elim"
)

// write puts the states of the first unknowns into a path.
func (t *tree) write(path factor.Path, states []int32) {
	for depth, state := range states {
		path[t.order[depth].node][t.order[depth].step] = state
	}
}

func (d *direct) Decode(out *engine.Output) ([]float64, error) {
	path := d.NewPath()
	logProbs, err := d.each(func(u *unrolled) (float64, error) { return u.decode(path) })
	if err == nil {
		d.WritePath(out, path, nil)
	}
	return logProbs, err
}

// decode branches first on what is maximised, and sums over the rest below each choice.
func (u *unrolled) decode(path factor.Path) (float64, error) {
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
	err := t.share(branches, func(i int, w *walker) {
		w.descend(len(branches[i].states), len(chosen), branches[i].logProb, func(logProb float64) {
			if score := w.logSum(len(chosen), logProb); score > scores[i] && !elim.Ties(scores[i], score) {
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
	best := elim.Best(scores)
	t.write(path, winners[best])
	return t.offset + scores[best], nil
}

// SamplePaths implements engine.PathSampler. Each draw is a point on the line
// along which the paths' probabilities lie end to end.
func (d *direct) SamplePaths(draws []*engine.Output) error {
	paths, err := d.NewPaths(len(draws))
	if err != nil {
		return err
	}
	_, err = d.each(func(u *unrolled) (float64, error) {
		t, rng := u.inOrder(u.terms), task.Random(d.Seed, u.sequence)
		total, err := t.total()
		if err != nil {
			return 0, err
		}
		points := make([]float64, len(draws))
		for i := range points {
			points[i] = rng.Float64()
		}
		slices.Sort(points)
		owners, w, reached := rng.Perm(len(draws)), t.newWalker(), 0.0
		var last []int32
		w.descend(0, len(t.order), -total, func(logProb float64) {
			if p := math.Exp(logProb); p > 0 {
				reached, last = reached+p, append(last[:0], w.states...)
			}
			for ; len(points) > 0 && points[0] < reached; points, owners = points[1:], owners[1:] {
				t.write(paths[owners[0]], last)
			}
		})
		for _, owner := range owners { // the probabilities may sum to just under 1
			t.write(paths[owner], last)
		}
		return 0, nil
	})
	if err != nil {
		return err
	}
	return d.WriteDraws(draws, paths)
}

// ListPaths implements engine.PathLister.
func (d *direct) ListPaths(nodes []int, visit func(sequence int, states []int32, p float64) error) error {
	path := d.NewPath()
	_, err := d.each(func(u *unrolled) (float64, error) {
		order := unknownsOf(u.terms)
		others := slices.DeleteFunc(slices.Clone(order), func(v unknown) bool { return slices.Contains(nodes, v.node) })
		order = slices.DeleteFunc(order, func(v unknown) bool { return !slices.Contains(nodes, v.node) })
		slices.SortFunc(order, func(a, b unknown) int {
			return cmp.Or(a.step-b.step, slices.Index(nodes, a.node)-slices.Index(nodes, b.node))
		})
		t := u.newTree(u.terms, slices.Concat(order, others))
		total, err := u.inOrder(u.terms).total()
		if err != nil {
			return 0, err
		}
		w, listed := t.newWalker(), 0
		var states []int32
		return 0, task.Guard(func() error {
			w.descend(0, len(order), -total, func(logProb float64) {
				p := math.Exp(w.logSum(len(order), logProb))
				if p == 0 {
					return
				}
				listed++
				if listed > engine.MaxListed {
					task.Abort(engine.ErrTooManyPaths)
				}
				t.write(path, w.states[:len(order)])
				states = states[:0]
				for step := u.first; step < u.end; step++ {
					for _, node := range nodes {
						states = append(states, path[node][step])
					}
				}
				if err := visit(u.sequence, states, min(1, p)); err != nil {
					task.Abort(err)
				}
			})
			return nil
		})
	})
	return err
}
