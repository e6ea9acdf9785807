package grid

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/points"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// SamplePaths draws each state given the next, from the curve through the lattice.
func (g *grid) SamplePaths(draws []*engine.Output) error {
	return g.eachSequence(deep, func(l *lane, sequence int, s stretch) error {
		random, states := points.NewSource(), make([]float64, len(draws))
		random.Place(g.Seed, sequence)
		var given cloud
		return l.backward(s, func(step int, filtered *cloud) error {
			var p *passage
			var err error
			l.curve.through(filtered)
			if step < s.end-1 {
				if p, err = l.passageAt(step+1, step+1-s.start); err != nil {
					return err
				}
				l.sourceReach = p.reachesOf(l.sourceReach[:0], filtered.window)
			}
			for k := range states {
				if p != nil {
					l.condition(&given, p, filtered, states[k])
					l.curve.through(&given)
				}
				states[k] = l.curve.draw(random.Rand)
			}
			l.columns[l.state] = append(l.columns[l.state][:0], states...)
			return l.writeValues(draws, step, step-s.start, random)
		})
	})
}

// condition sets dst to a filtered belief given the next state.
func (l *lane) condition(dst *cloud, p *passage, filtered *cloud, next float64) {
	u, first, end := p.onto.coordinate(next), filtered.size, 0
	for i, r := range l.sourceReach {
		if r.from <= u && u <= r.to {
			first, end = min(first, i*block), (i+1)*block
		}
	}
	if end == 0 {
		first, end = 0, filtered.size
	}
	n := end - first
	dst.resize(window{filtered.lattice, filtered.first + first, n})
	l.place(dst.lattice, dst.first, n)
	l.logs = simd.Resize(l.logs, n)
	l.gains = simd.Resize(l.gains, n)
	l.single[0] = next
	p.logDensities(l.gains, l.columns[l.state], l.single[:])
	simd.Log(l.logs, filtered.weights[first:end])
	simd.Add(l.logs, l.logs, l.gains)
	l.constant = fill(l.constant, n, simd.Never)
	simd.Max(l.logs, l.logs, l.constant)
	l.normalise(dst.weights, l.logs)
	dst.trim(1e-20)
}

// writeValues writes one step of each path, whose states are placed. What is
// missing is drawn, or without a source set to its most probable state or its mean.
func (l *lane) writeValues(paths []*engine.Output, step, slice int, random *points.Source) error {
	err := l.derive(step, slice)
	for i := 0; err == nil && i < len(paths[0].Nodes); i++ {
		node := paths[0].Nodes[i]
		l.seen = l.appendColumns(l.seen[:0], node, step)
		if slices.ContainsFunc(l.seen, points.Missing) {
			if err = l.complete(node, step, slice, random); err != nil {
				break
			}
		}
		l.shown = simd.Resize(l.shown, len(l.seen))
		for k, out := range paths {
			for j, column := range l.seen {
				l.shown[j] = column[min(k, len(column)-1)]
			}
			out.Write(i, step, step+1, l.shown, len(l.shown))
		}
	}
	if err != nil {
		return &evidence.StepError{Step: step, Err: err}
	}
	return nil
}

// complete replaces the missing columns of the lane's seen.
func (l *lane) complete(node, step, slice int, random *points.Source) (err error) {
	family, n := l.Net.FamilyAt(node, slice), len(l.columns[l.state])
	k, at := l.kernel(family), l.parents(family, step, n)
	l.completed = points.Columns(l.completed, len(l.seen), n)
	switch states := len(k.Shape.States); {
	case states > 0:
		l.byState = points.Columns(l.byState, states, n)
		err = k.LogProbs(l.byState, at)
		for state, likelihood := range l.soft(node, step) {
			l.constant = fill(l.constant, n, math.Log(likelihood))
			simd.Add(l.byState[state], l.byState[state], l.constant)
		}
		if random != nil {
			k.Choose(l.completed[0], nil, l.byState, random)
			break
		}
		best := 0
		for state, logs := range l.byState {
			if logs[0] > l.byState[best][0] {
				best = state
			}
		}
		l.completed[0][0] = float64(best)
	case random != nil:
		err = k.Draw(l.completed, l.seen, at, random)
	default:
		var s points.Summary
		err = s.Child(k, []float64{1}, l.seen, nil, at, false)
		for j := 0; err == nil && j < len(l.seen); j++ {
			l.completed[j][0] = s.Row[2*j]
		}
	}
	if err != nil {
		return l.Net.Blame(k.Family, err)
	}
	for j, column := range l.seen {
		if points.Missing(column) {
			l.seen[j] = l.completed[j]
		}
	}
	return nil
}
