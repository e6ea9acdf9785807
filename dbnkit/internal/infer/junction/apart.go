package junction

import (
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// runApart answers a graph whose steps are independent, so that the cores share
// the steps and filtering is smoothing.
func (p *part) runApart(r *request, logliks []float64) error {
	const grain = 256
	bounds, steps := p.Data.Bounds, p.Data.Steps()
	grains := (steps + grain - 1) / grain
	heads := make([]float64, grains) // what a share adds to a sequence that another began
	err := p.share(r, grains, func(i int) int { return min(steps, i*grain) }, func(w *walker, from, _ int) error {
		sequence := evidence.SequenceOf(bounds, w.first)
		return w.eachRun(func(first int, growths []float64) {
			for end := first + len(growths); first < end; {
				stop := min(end, bounds[sequence+1])
				if sum := floats.Sum(growths[:stop-first]); bounds[sequence] < w.first {
					heads[from] += sum
				} else {
					logliks[sequence] += sum
				}
				growths, first = growths[stop-first:], stop
				if stop == bounds[sequence+1] {
					sequence++
				}
			}
		})
	})
	for i, head := range heads {
		logliks[evidence.SequenceOf(bounds, i*grain)] += head
	}
	return err
}

// eachRun filters all the walker's steps as independent ones, and visits their
// log-likelihoods. Steps without unknowns are done by the run.
func (w *walker) eachRun(visit func(first int, growths []float64)) error {
	var growths []float64
	for first := w.first; first < w.end; first += len(growths) {
		win, r, err := w.at(first)
		if err != nil {
			return err
		}
		growths = append(growths[:0], win.offsets[first-win.first:r.end-win.first]...)
		if r.plan == nil && floats.Min(growths) > simd.Never/1e10 {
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

func (w *walker) takeKnown(first int, growths []float64) error {
	if w.logliks != nil {
		floats.Add(w.logliks[first:][:len(growths)], growths)
	}
	if _, err := w.reserve(first, forwards); err != nil {
		return err
	}
	w.harvest.end, w.elapsed = first+len(growths), w.elapsed+20*float64(len(growths))
	return w.report(len(growths))
}
