package markov

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Sample draws paths from the posterior: paths[i] has a state for every step.
func (c *Chain) Sample(draws int, seed uint64) (paths [][]int32, err error) {
	for range draws {
		paths = append(paths, make([]int32, c.Bounds[len(c.Bounds)-1]))
	}
	r := c.newRun()
	return paths, r.each(func(w *worker, u unit) error { return w.sample(u, paths, task.Random(seed, u.first)) })
}

// sample filters forwards, leaving checkpoints, and draws backwards.
func (w *worker) sample(u unit, paths [][]int32, rng *rand.Rand) error {
	win, err := w.window(0)
	if err != nil {
		return err
	}
	marks := make([]message, w.pieces(u))
	if err := win.markForward(u, marks); err != nil {
		return err
	}
	for piece := len(marks) - 1; piece >= 0; piece-- {
		win.load(u, piece, true)
		if err := win.runForward(marks[piece], false); err != nil {
			return err
		}
		for sequence := u.first; sequence < u.end; sequence++ {
			win.drawBackwards(sequence, paths, rng)
		}
		if err := w.Task.Advance(win.owned()); err != nil {
			return err
		}
	}
	return nil
}

func (w *window) drawBackwards(sequence int, paths [][]int32, rng *rand.Rand) {
	first, last := w.rowsOf(sequence)
	logs, filtered, terms := w.scratch[0], w.scratch[1], w.scratch[2]
	o := w.Transition.forward()
	if !w.ends {
		last--
	}
	for t := last; t >= first; t-- {
		w.weighLogs(logs, &w.forward, t)
		simd.Exp(filtered, logs)
		for _, path := range paths {
			if t == last && w.ends {
				path[w.first+t] = int32(draw(filtered[:w.size], rng))
				continue
			}
			next := int(path[w.first+t+1])
			sources, logProbs := o.inputs(next)
			terms := terms[:len(sources)]
			for k, p := range o.prob[o.starts[next]:o.starts[next+1]] {
				terms[k] = filtered[sources[k]] * p
			}
			if floats.Sum(terms) < trusted {
				for k, i := range sources {
					terms[k] = logs[i] + logProbs[k]
				}
				shift(terms, -simd.Largest(terms))
				simd.Exp(terms, terms)
			}
			path[w.first+t] = sources[draw(terms, rng)]
		}
	}
}

func draw(weights []float64, rng *rand.Rand) int {
	return resample.Draw(weights, rng.Float64()*floats.Sum(weights))
}
