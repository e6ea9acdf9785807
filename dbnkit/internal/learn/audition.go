package learn

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

const (
	rivals        = 6
	auditionSteps = 20
	auditionRows  = 1 << 12
	// clearLead is how far ahead a rival must end. Less may be only a quicker way up the same hill.
	clearLead = 5
)

// view is how a guess looks at the children of a hidden chain.
type view int

const (
	eachStep    view = iota
	localMeans       // for states that overlap, but last
	localShapes      // for states that differ in more than their means
	views
)

// audition returns the usual start, unless another guess is clearly ahead of it
// after a few steps of EM on part of the data. One clustering often splits a broad
// state and joins two narrow ones, and EM does not recover from that.
func (p *problem) audition(usual *network.Network, progress *task.Task) (*network.Network, error) {
	if !p.guessesStates() || p.Tol == 0 || p.MaxIter <= auditionSteps {
		return usual, nil
	}
	trial := *p
	trial.sample = thinned(p.Net, p.sample, auditionRows)
	trial.shards, trial.rows, trial.MaxIter = whole(trial.sample), trial.sample.Steps(), auditionSteps
	way, err := trial.route(trial.sample)
	if err != nil || !way.exact || !way.expects || way.hiddenContinuous {
		return usual, nil //nolint:nilerr // the fit itself reports what is wrong with all the data
	}
	trial.routes = []route{way}
	starts := make([]*network.Network, 1+rivals)
	heights := slices.Repeat([]float64{math.Inf(-1)}, 1+rivals)
	progress.Stage("Fit: choosing a start,", len(starts))
	err = task.Parallel(len(starts), func(i int) (err error) {
		starts[i] = usual
		if i > 0 {
			starts[i], err = trial.rival(i).start(p.groups, p.priors)
		}
		c := &climb{problem: &trial, Run: Run{Objective: math.Inf(-1)}, way: way, progress: progress.Quiet()}
		// A rival must not win by collapsing a variance onto its floor.
		if err == nil && c.em(starts[i], false) == nil && (i == 0 || len(c.notes) == 0) {
			heights[i] = c.Objective
		}
		return progress.Advance(1)
	})
	if best := slices.Max(heights); err == nil && heights[0] > math.Inf(-1) && best > heights[0]+clearLead {
		return starts[slices.Index(heights, best)], nil
	}
	return usual, err
}

// guessesStates reports whether the start rests on a clustering.
func (p *problem) guessesStates() bool {
	for node, v := range p.Net.Nodes() {
		if v.Discrete() && !v.Observed && p.sample.Series[node].Empty() && !leftToRight(p.Net, node) && len(blankChildren(p.Net, p.sample, node)) > 0 {
			return p.Method != Direct
		}
	}
	return false
}

// rival makes another guess, with random numbers that no restart has.
func (p *problem) rival(i int) *starter {
	const pastRestarts = 1 << 20
	s := p.newStarter(pastRestarts + i)
	s.restart, s.view = 0, view(i)%views
	if s.view == eachStep {
		s.tries, s.rounds = 1, i%2
	}
	s.guess()
	return s
}

// viewed describes each step by its neighbours too, if the starter's view asks for that.
func (s *starter) viewed(p points, states int) points {
	switch s.view {
	case localMeans:
		return p.blurred([]float64{1, 2, 3, 2, 1})
	case localShapes:
		cells := newPoints(p.len(), min(3*states, 32))
		for step, cell := range s.cluster(p, cells.dim, nil) {
			cells.at(step)[cell] = 1
		}
		return cells.blurred([]float64{1, 2, 3, 4, 5, 4, 3, 2, 1})
	}
	return p
}
