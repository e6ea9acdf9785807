package grid

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// tapeCells is the number of weights that a backward pass holds. Earlier steps are filtered again.
var tapeCells = 1 << 22

// stretch is some steps of one sequence.
type stretch struct {
	first, end int
	// start is the step of slice 0, and from the state before first.
	start int
	from  engine.State
}

// backward filters a stretch, and then visits its steps from the last to the
// first, each with its filtered belief on the lattice that the next step used.
func (l *lane) backward(s stretch, visit func(step int, filtered *cloud) error) error {
	var tape []cloud
	var cells []float64
	record := func(c *cloud) {
		if len(cells)+c.size > cap(cells) {
			cells = make([]float64, 0, max(c.size, min(tapeCells/16, (s.end-s.first)*c.size)))
		}
		cells = append(cells, c.weights...)
		tape = append(tape, cloud{window: c.window, weights: cells[len(cells)-c.size:]})
	}
	if err := l.restore(s.from); err != nil {
		return err
	}
	// Each piece ends with the first step of the next, which settles its last lattice.
	pieces, held := []stretch{s}, 0
	for step := s.first; step < s.end; step++ {
		var checkpoint engine.State
		if held > tapeCells {
			checkpoint = l.save()
		}
		if _, err := l.advance(step, step-s.start); err != nil {
			return err
		}
		if checkpoint != nil {
			pieces[len(pieces)-1].end = step + 1
			pieces = append(pieces, stretch{step, s.end, s.start, checkpoint})
			tape = tape[:0]
			held = 0
		} else if step > s.first {
			record(&l.before)
			held += l.before.size
		}
		if err := l.Task.Advance(1 - step%2); err != nil {
			return err
		}
	}
	record(&l.now)
	for i, piece := range slices.Backward(pieces) {
		if i < len(pieces)-1 {
			tape = tape[:0]
			err := l.restore(piece.from)
			for step := piece.first; step < piece.end && err == nil; step++ {
				if _, err = l.advance(step, step-s.start); step > piece.first {
					record(&l.before)
				}
			}
			if err != nil {
				return err
			}
		}
		for k := range slices.Backward(tape) {
			err := visit(piece.first+k, &tape[k])
			if err == nil {
				err = l.Task.Advance((piece.first + k) % 2)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// smooth visits the beliefs given all the evidence of a stretch, from the last to the first.
func (l *lane) smooth(s stretch, visit func(step int, smoothed *cloud) error) error {
	var later, current cloud
	return l.backward(s, func(step int, filtered *cloud) error {
		current.set(filtered)
		if step < s.end-1 {
			p, err := l.passageAt(step+1, step+1-s.start)
			if err != nil {
				return err
			}
			l.pullBack(p, &current, &later)
		}
		current.trim(math.Exp(-50))
		later, current = current, later
		return visit(step, &later)
	})
}

// resolveNoise refines the later belief if its points lie further apart than the
// noise that leads to them is wide. They would show as spikes in the earlier one.
func (l *lane) resolveNoise(earlier, later *cloud) {
	narrowest := math.Inf(1)
	for i, weight := range earlier.weights {
		if width := l.sourceReach[i/block].widths[i%block]; weight > 1e-4 && width < narrowest {
			narrowest = width
		}
	}
	finer := 1
	for later.step > 1.2*narrowest*float64(finer) && later.size*finer < mostPoints {
		finer *= 2
	}
	if finer > 1 {
		l.curve.refine(&l.spare, later, finer)
		later.set(&l.spare)
	}
}

// pullBack turns a filtered belief into a smoothed one, given the smoothed belief
// of the next step. It uses up the weights of that.
func (l *lane) pullBack(p *passage, c, later *cloud) {
	l.sourceReach = p.reachesOf(l.sourceReach[:0], c.window)
	l.resolveNoise(c, later)
	ratios := later.weights
	l.gains = fill(l.gains, c.size, 0)
	p.eachStrip(c.window, later.window, func(at, first, end int, cells []float64) {
		predicted, ratio := l.product[:block], ratios[at:at+block]
		simd.Product(predicted, nil, c.weights[first:], cells, 1, end-first, block, c.size)
		for j, lifted := range predicted {
			if ratio[j] < 1e-25 { // the quotient would be denormal
				ratio[j] = 0
			}
			ratio[j] /= max(lifted, leastPrediction)
		}
		for i := first; i < end; i++ {
			l.gains[i] += floats.Dot(cells[(i-first)*block:][:block], ratio)
		}
	})
	l.logs = simd.Resize(l.logs, c.size)
	simd.Log(l.logs, c.weights)
	l.constant = fill(l.constant, c.size, leastWeight)
	simd.Max(l.gains, l.gains, l.constant)
	simd.Log(l.gains, l.gains)
	simd.Add(l.logs, l.logs, l.gains)
	l.normalise(c.weights, l.logs)
}
