package laplace

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
)

const (
	mostIterations = 200
	// A search has converged when Newton's step would gain less than its tolerance.
	// A sampler's weights correct a loose mode.
	looseTolerance, tightTolerance = 1e-4, 1e-13
	// searchedSlices is the longest window that is searched from several starts as a whole.
	searchedSlices = 32
	// priorStarts is the number of starts that are drawn from the prior, in opposite pairs.
	priorStarts = 4
)

// findMode moves the path to the highest mode that it can find, and conditions the Gaussian model there.
func (w *window) findMode(tolerance float64) error {
	var err error
	switch {
	case w.looksConcave():
		err = w.startAtMean()
	case len(w.chain)-1 <= searchedSlices:
		err = w.compareStarts()
	default:
		err = w.joinPieces()
	}
	if err != nil {
		return err
	}
	return w.climb(tolerance, false)
}

func (w *window) startAtMean() error {
	clear(w.noise)
	return w.follow()
}

// climb is Newton's method with a backtracking line search. Where the transitions are
// curved it is that of Gauss and Newton. It leaves the Gaussian model conditioned about the path.
func (w *window) climb(tolerance float64, trusting bool) (err error) {
	w.objective, err = w.evaluate(&w.path, trusting)
	if err != nil {
		return err
	}
	for range mostIterations {
		rise, _, err := w.condition(len(w.chain))
		if err != nil || rise < tolerance {
			return err
		}
		if w.advance(rise, trusting) {
			continue
		}
		// Rounding or a kink has stopped the search.
		if err := w.follow(); err != nil {
			return err
		}
		w.objective, err = w.evaluate(&w.path, trusting)
		if err != nil {
			return err
		}
		break
	}
	rise, _, err := w.condition(len(w.chain))
	if err == nil && rise > 1 {
		return engine.GiveWay(w.lastStep(), "its search for the most probable path does not converge")
	}
	return err
}

// advance takes the longest step that gains enough, by Armijo's rule, and reports whether there is one.
func (w *window) advance(rise float64, trusting bool) bool {
	const sufficient, shortest = 0.1, 1e-15
	rounding := 1e-14 * math.Abs(w.objective)
	for length := 1.0; length > shortest; length /= 3 {
		if w.steer(length) != nil {
			continue
		}
		objective, err := w.evaluate(&w.trial, trusting)
		// So small a rise is lost in the rounding of the densities, and the quadratic is exact.
		if err == nil && (objective >= w.objective+sufficient*length*rise+rounding || rise < 1e-7 && length == 1) {
			w.path, w.trial = w.trial, w.path
			w.objective = objective
			return true
		}
	}
	return false
}

// drawStart makes the path the i-th draw from the prior.
func (w *window) drawStart(i int) error {
	rng := w.key.At(w.from.slice, engine.ForVariants, i/2).Rand()
	sign := float64(1 - 2*(i%2))
	clear(w.noise)
	for stage := range w.chain {
		t := &w.chain[stage]
		// The sources of a curved stage are known only once it has moved.
		if err := w.move(w.row(w.states, stage), &w.path, stage); err != nil {
			return err
		}
		for j := range t.Count {
			w.row(w.noise, stage)[j] = sign * rng.NormFloat64()
		}
		if err := w.move(w.row(w.states, stage), &w.path, stage); err != nil {
			return err
		}
		clear(t.Gap)
	}
	return nil
}

// looksConcave reports whether the transitions are linear, and the readings' log
// densities concave along some draws from the prior. There is then one mode.
func (w *window) looksConcave() bool {
	if w.Curved || w.heavyTailed {
		return false
	}
	for i := range 2 {
		if w.drawStart(i) != nil {
			continue
		}
		for _, r := range w.readings {
			_, _ = r.expand(w, w.states, false) // where it overflows, it says nothing against concavity
			if !r.allConcave() {
				return false
			}
		}
	}
	return true
}

// candidate is a mode, with Laplace's approximation of its mass. Decode takes its density instead.
type candidate struct {
	path
	logMass float64
}

// compareStarts climbs from the prior's mean, from draws of the prior, and from the mode
// that trusts every reading. It takes the mode with the most mass, and notes its rivals.
func (w *window) compareStarts() error {
	var modes []candidate
	var firstErr error
	for start := -2; start < priorStarts; start++ {
		if start == -1 && !w.heavyTailed {
			continue
		}
		err := w.climbFrom(start)
		if cancelled := w.job.Task.Err(); cancelled != nil {
			return cancelled
		}
		if err == nil {
			found := candidate{logMass: w.approximation()}
			if w.Verb == engine.Decode {
				found.logMass = w.objective
			}
			found.set(&w.path)
			modes = append(modes, found)
		} else if firstErr == nil {
			firstErr = err
		}
	}
	if modes == nil {
		return firstErr
	}
	best := &modes[0]
	for i := range modes {
		if modes[i].logMass > best.logMass+0.01 {
			best = &modes[i]
		}
	}
	w.set(&best.path)
	if err := w.follow(); err != nil {
		return err
	}
	if err := w.climb(looseTolerance, false); err != nil {
		return err
	}
	w.findMarginals(len(w.chain))
	for i := range modes {
		w.noteRival(modes[i].states, modes[i].logMass-best.logMass)
	}
	return nil
}

// climbFrom takes a draw of the prior, or for -2 its mean, or for -1 the mode that trusts every reading.
func (w *window) climbFrom(start int) (err error) {
	if start >= 0 {
		err = w.drawStart(start)
	} else {
		err = w.startAtMean()
	}
	if err == nil && start == -1 {
		err = w.climb(1, true)
	}
	if err != nil {
		return err
	}
	return w.climb(looseTolerance, false)
}

// rival is another mode that would change the answer, at a place where it is far from the path.
type rival struct {
	stage, column int
	value         float64
	// share is its part of the posterior.
	share float64
}

// noteRival compares another mode's states with the path's, given the log ratio of their masses.
func (w *window) noteRival(states []float64, logRatio float64) {
	// A mode that is further than near sds moves the variance by share·distance².
	const near, negligible = 3.0, 0.2
	share := 1 / (1 + math.Exp(-logRatio))
	for stage := 1; stage < len(w.chain); stage++ {
		farthest, squares := 0, 0.0
		for i, x := range w.row(states, stage) {
			gap := x - w.row(w.states, stage)[i]
			own := gap * gap / w.marginals[stage].Cov[i*(w.Stride+1)]
			if own > squares && own <= math.MaxFloat64 && !w.unresolved(stage, i) {
				farthest, squares = i, own
			}
		}
		if squares > near*near && share*squares > negligible {
			w.rivals = append(w.rivals, rival{stage, farthest, w.row(states, stage)[farthest], share})
		}
	}
}

// unresolved reports whether a column still has an infinite variance at a stage. It follows findMarginals.
func (w *window) unresolved(stage, column int) bool {
	for direction := range slices.Chunk(w.marginals[stage].Diffuse, w.Stride) {
		if direction[column] != 0 {
			return true
		}
	}
	return false
}

// joinPieces finds the path of a long window as a fixed-lag smoother would: it searches
// short pieces in turn, and keeps the first half of each. It then takes one Newton step from those.
func (w *window) joinPieces() error {
	if w.inner == nil {
		w.inner = w.newWindow(w.job)
	}
	piece := w.inner
	piece.start, piece.key, piece.pace = w.start, w.key, w.pace
	from, end := w.from, w.sliceOf(len(w.chain))
	for {
		stop := min(end, from.slice+searchedSlices)
		keep := from.slice + searchedSlices/2
		if stop == end {
			keep = end
		}
		if err := piece.load(from, stop); err != nil {
			return err
		}
		if err := piece.compareStarts(); err != nil {
			return err
		}
		w.takePiece(piece, keep)
		if keep == end {
			return w.closeGaps()
		}
		var err error
		from, err = piece.anchorAt(keep)
		if err != nil {
			return err
		}
	}
}

// takePiece copies a piece's path and rivals before a slice.
func (w *window) takePiece(piece *window, end int) {
	shift, first, stop := piece.from.slice-w.from.slice, 1, piece.stageOf(end)
	if shift == 0 {
		first = 0
	}
	copy(w.states[(shift+first)*w.Stride:], piece.states[first*w.Stride:stop*w.Stride])
	copy(w.noise[(shift+first)*w.Stride:], piece.noise[first*w.Stride:stop*w.Stride])
	for _, r := range piece.rivals {
		if r.stage < stop {
			r.stage += shift
			w.rivals = append(w.rivals, r)
		}
	}
}

// closeGaps replaces states that do not follow from their noise by a path that does.
func (w *window) closeGaps() error {
	if err := w.relinearise(); err != nil {
		return err
	}
	if _, err := w.evaluate(&w.path, false); err != nil {
		return err
	}
	if _, _, err := w.condition(len(w.chain)); err != nil {
		return err
	}
	if err := w.steer(1); err != nil {
		return err
	}
	w.path, w.trial = w.trial, w.path
	return w.follow()
}
