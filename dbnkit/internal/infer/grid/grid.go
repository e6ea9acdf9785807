// Package grid is inference by quadrature for a network with one hidden number.
//
// A belief is weights on a window of an evenly spaced lattice, over the state or,
// if that is bounded, over its log or log odds. On such a lattice the plain sum of
// a smooth density converges faster than any power of the spacing, so about one
// point for each standard deviation gives eight digits. A step is that of a hidden
// Markov chain with a banded matrix, whose strips are computed when first needed.
//
// Every step chooses its own window and spacing from the evidence so far, and
// checks three things: the sums over the previous state, by their odd and even
// terms; the new belief, in the same way; and the range, by carrying along the
// mass that has ever touched a cut. So the window follows a state that wanders,
// a stream equals the batch, and an answer that the grid cannot give is an error.
package grid

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

type grid struct {
	*layout
	stream *lane
}

var errNoExpect = engine.Unsuited("it has no E-step")

// Open returns the engine.
func Open(job *engine.Job) (engine.Engine, error) {
	l, err := newLayout(job)
	switch {
	case err != nil:
		return nil, err
	case job.Verb == engine.Fit:
		return nil, errNoExpect
	case job.Verb == engine.Decode:
		err = l.checkDecode()
	}
	return &grid{layout: l}, err
}

// Explain implements engine.Explainer.
func (g *grid) Explain() (string, float64) {
	const typicalPoints = 512
	cells := typicalPoints * typicalPoints
	if g.Verb != engine.Filter && g.Verb != engine.Score && g.Verb != engine.Stream {
		cells += min(tapeCells, typicalPoints*g.Data.Steps())
	}
	return fmt.Sprintf("quadrature over %q, on a grid that each step chooses and checks", g.name(g.state)), 8 * float64(cells)
}

// eachSequence shares the sequences among the cores.
func (g *grid) eachSequence(a accuracy, work func(l *lane, sequence int, s stretch) error) error {
	sequences := g.Data.Sequences()
	shares := min(sequences, runtime.GOMAXPROCS(0))
	return task.Parallel(shares, func(i int) error {
		l := g.newLane(a)
		for sequence := i * sequences / shares; sequence < (i+1)*sequences/shares; sequence++ {
			first, end := g.Data.Bounds[sequence], g.Data.Bounds[sequence+1]
			if err := work(l, sequence, stretch{first: first, end: end, start: first}); err != nil {
				return err
			}
		}
		return nil
	})
}

// filter runs through a stretch, and returns its log-likelihood.
func (l *lane) filter(s stretch, out *engine.Output) (total float64, err error) {
	const checkEvery = 32
	if err := l.restore(s.from); err != nil {
		return 0, err
	}
	counted := s.first
	for step := s.first; step < s.end; step++ {
		loglik, err := l.advance(step, step-s.start)
		if err == nil && l.sprints {
			steps, gain := l.sprint(step+1, s)
			step, loglik = step+steps, loglik+gain
		}
		total += loglik
		if err == nil && len(out.Nodes) > 0 && (out.Tail == 0 || step >= s.end-out.Tail) {
			err = l.report(out, &l.now, step, step-s.start)
		}
		if done := step + 1 - counted; err == nil && (done >= checkEvery || step+1 == s.end) {
			counted, err = step+1, l.Task.Advance(done)
		}
		if err != nil {
			return 0, err
		}
		if out.Logliks != nil {
			out.Logliks[step] = loglik
		}
	}
	return total, nil
}

func (g *grid) Filter(out *engine.Output) error {
	return g.eachSequence(deep, func(l *lane, _ int, s stretch) error {
		_, err := l.filter(s, out)
		return err
	})
}

// Score keeps short tails, and starts a sequence again with longer ones if they prove to matter.
func (g *grid) Score() ([]float64, error) {
	logliks, attempts := make([]float64, g.Data.Sequences()), []accuracy{shallow, deep}
	if g.Rough {
		attempts = []accuracy{rough, shallow, deep}
	}
	return logliks, g.eachSequence(attempts[0], func(l *lane, sequence int, s stretch) (err error) {
		for next := 1; ; l, next = l.deeper, next+1 {
			if logliks[sequence], err = l.filter(s, &engine.Output{}); !errors.Is(err, errCutOff) || next == len(attempts) {
				return err
			}
			if l.deeper == nil {
				l.deeper = g.newLane(attempts[next])
			}
		}
	})
}

func (l *lane) smoothInto(s stretch, out *engine.Output) error {
	return l.smooth(s, func(step int, smoothed *cloud) error { return l.report(out, smoothed, step, step-s.start) })
}

func (g *grid) Smooth(out *engine.Output) error {
	return g.eachSequence(deep, func(l *lane, _ int, s stretch) error { return l.smoothInto(s, out) })
}

func (g *grid) Expect() (network.Stats, float64, error) { return nil, 0, errNoExpect }

func (g *grid) streaming() *lane {
	if g.stream == nil {
		g.stream = g.newLane(deep)
	}
	return g.stream
}

func (g *grid) Advance(from engine.State, first, end int, out *engine.Output) (engine.State, error) {
	if _, err := g.streaming().filter(stretch{first: first, end: end, from: from}, out); err != nil {
		return nil, err
	}
	return g.stream.save(), nil
}

func (g *grid) SmoothFrom(from engine.State, first, end int, out *engine.Output) error {
	return g.streaming().smoothInto(stretch{first: first, end: end, from: from}, out)
}
