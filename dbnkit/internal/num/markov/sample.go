package markov

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/checkpoint"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Sample draws paths from the posterior, by forward filtering and backward sampling.
// paths[i] has a place for each of their steps, and random gives the generator of each sequence.
func (p *Passes) Sample(bounds []int, paths [][]int32, random func(sequence int) *rand.Rand) error {
	w, err := p.begin(bounds, make([]float64, len(bounds)-1))
	if err != nil {
		return err
	}
	rngs := make([]*rand.Rand, len(bounds)-1)
	for sequence := range rngs {
		rngs[sequence] = random(sequence)
	}
	record := func(from *message, piece, _ int) (int, *message, float64, error) {
		next := new(message)
		_, err := w.forwardPiece(next, from, piece)
		return piece + 1, next, 0, err
	}
	_, err = checkpoint.Rewind(new(message), 0, p.pieces(), record, func(int, int) error {
		for sequence, rng := range rngs {
			w.drawBackwards(sequence, paths, rng)
		}
		return p.Task.Advance(w.owned())
	})
	return err
}

func (w *window) drawBackwards(sequence int, paths [][]int32, rng *rand.Rand) {
	first, last := w.rowsOf(sequence)
	logs, filtered, terms := w.scratch[0], w.scratch[1], w.scratch[2]
	o, offset := w.Transition.forward(), w.first-w.bounds[0]
	if !w.ends {
		last--
	}
	for t := last; t >= first; t-- {
		w.weighLogs(logs, &w.forward, t)
		simd.Exp(filtered, logs)
		for _, path := range paths {
			if t == last && w.ends {
				path[offset+t] = int32(draw(filtered[:w.size], rng))
				continue
			}
			next := int(path[offset+t+1])
			sources, logProbs := o.inputs(next)
			terms := terms[:len(sources)]
			for k, p := range o.prob[o.starts[next]:o.starts[next+1]] {
				terms[k] = filtered[sources[k]] * p
			}
			if floats.Sum(terms) < trusted {
				for k, i := range sources {
					terms[k] = logs[i] + logProbs[k]
				}
				floats.AddConst(-simd.Largest(terms), terms)
				simd.Exp(terms, terms)
			}
			path[offset+t] = sources[draw(terms, rng)]
		}
	}
}

func draw(weights []float64, rng *rand.Rand) int {
	return resample.Draw(weights, rng.Float64()*floats.Sum(weights))
}
