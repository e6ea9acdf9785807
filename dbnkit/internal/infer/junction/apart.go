package junction

import (
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// apart reports whether the steps are independent, so that the cores share the steps and filtering is smoothing.
func (p *part) apart() bool {
	traces := p.Verb == engine.Decode || p.Verb == engine.Sample
	return p.Verb != engine.Stream && p.Memoryless() && !traces || traces && p.widest == 0
}

// runApart answers a block of independent steps.
func (w *propagator) runApart(b *engine.Block) error {
	sequence := 0
	return w.eachRun(func(first int, growths []float64) {
		for len(growths) > 0 {
			steps := min(len(growths), b.Bounds[sequence+1]-first)
			b.LogProbs[sequence] += floats.Sum(growths[:steps])
			growths, first = growths[steps:], first+steps
			if first == b.Bounds[sequence+1] {
				sequence++
			}
		}
	})
}

// eachRun filters all the propagator's steps as independent ones, and visits their
// log-likelihoods. Steps without unknowns are done by the run.
func (w *propagator) eachRun(visit func(first int, growths []float64)) error {
	var growths []float64
	for first := w.first; first < w.end; first += len(growths) {
		win, r, err := w.at(first)
		if err != nil {
			return err
		}
		growths = append(growths[:0], win.offsets[first-win.first:r.end-win.first]...)
		if r.plan == nil && floats.Min(growths) > simd.Impossible {
			err = w.takeKnown(first, growths)
		} else {
			for t := 0; err == nil && t < len(growths); t++ {
				_, growths[t], err = w.filter(opening, first+t, first+t, first+t+1)
			}
		}
		if err != nil {
			return err
		}
		visit(first, growths)
	}
	return nil
}

func (w *propagator) takeKnown(first int, growths []float64) error {
	if w.Out != nil && w.Out.Logliks != nil {
		floats.Add(w.Out.Logliks[first:][:len(growths)], growths)
	}
	if _, err := w.reserve(first, forwards); err != nil {
		return err
	}
	w.harvest.end = first + len(growths)
	return w.pace.Tick(len(growths), leastStepCost*float64(len(growths)))
}
