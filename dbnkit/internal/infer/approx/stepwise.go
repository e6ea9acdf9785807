package approx

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

var stepwiseVerbs = []engine.Verb{engine.Filter, engine.Smooth, engine.Score, engine.Fit, engine.Stream}

// stepwise is an engine that passes products of clusters' tables from step to step.
type stepwise struct {
	base
	steps         []*step // by position in a sequence; the last serves all later ones
	width, memory int     // the most numbers in a message, and that a solver keeps for a step
	sweeps        int
	iterates      bool // within a step
	stream        *walker
	// planRest fills the gaps in steps. It comes before any walker.
	planRest func() error
}

func newStepwise(b base, clusterOf func(factor.Var) factor.Var, prepare func(*problem) (method, error)) (*stepwise, error) {
	const defaultSweeps = 100
	e := &stepwise{base: b, sweeps: cmp.Or(b.Sweeps, defaultSweeps)}
	all := b.slices()
	e.steps = make([]*step, len(all))
	plan := func(positions ...int) error {
		for _, position := range positions {
			if e.steps[position] != nil {
				continue
			}
			st, err := newStep(b.Graph, all[position], clusterOf, prepare)
			if err != nil {
				return err
			}
			e.steps[position], e.width, e.memory = st, max(e.width, last(st.out)), max(e.memory, st.memory())
		}
		return nil
	}
	// Opening must be quick, and a long lag makes many early steps, which are parts of the last.
	if err := plan(0, len(all)/2, len(all)-1); err != nil {
		return nil, err
	}
	e.planRest = sync.OnceValue(func() (err error) {
		for position := 0; err == nil && position < len(all); position++ {
			err = plan(position)
		}
		return err
	})
	if b.Verb == engine.Smooth || b.Verb == engine.Fit {
		return e, e.keeps(2*e.width + e.memory)
	}
	e.bytes = float64(8 * (e.width + e.memory))
	return e, nil
}

func (e *stepwise) at(position int) int { return min(position, len(e.steps)-1) }

func (e *stepwise) filter(out *engine.Output) ([]float64, error) {
	if err := e.planRest(); err != nil {
		return nil, err
	}
	var report convergence
	if e.iterates {
		report = newConvergence(out)
	}
	logliks, _, err := e.share(out, false, func(s *sink) solveSequence {
		w := e.newWalker(s)
		return func(_, first, end int) (float64, error) { return w.filter(nil, first, first, end, report) }
	})
	return logliks, err
}

func (e *stepwise) smooth(out *engine.Output, learn bool) ([]float64, network.Stats, error) {
	if err := e.planRest(); err != nil {
		return nil, nil, err
	}
	report := newConvergence(out)
	return e.share(out, learn, func(s *sink) solveSequence {
		w := e.newWalker(s)
		return func(_, first, end int) (float64, error) { return w.smooth(nil, first, first, end, report) }
	})
}

func (e *stepwise) Filter(out *engine.Output) error {
	_, err := e.filter(out)
	return err
}

func (e *stepwise) Smooth(out *engine.Output) error {
	_, _, err := e.smooth(out, false)
	return err
}

// Score is the filter's estimate. In a fit it is the smoother's, as Expect's is.
func (e *stepwise) Score() ([]float64, error) {
	if e.Verb != engine.Fit {
		return e.filter(nil)
	}
	logliks, _, err := e.smooth(nil, false)
	return logliks, err
}

func (e *stepwise) Expect() (network.Stats, float64, error) {
	logliks, stats, err := e.smooth(nil, true)
	return stats, floats.Sum(logliks), err
}

// resume readies the stream's walker. A state is the position of the next step, as
// far as that matters, and then the message to it, with log 0 made finite for files.
func (e *stepwise) resume(from engine.State, first, end int, out *engine.Output) (message []float64, start int, err error) {
	if err := e.planRest(); err != nil {
		return nil, 0, err
	}
	if e.stream == nil {
		e.stream = e.newWalker(&sink{Reader: e.NewReader()})
	}
	e.stream.out = out
	if from == nil {
		return nil, first, e.CheckStream(first, end)
	}
	if len(from) == 0 || !(from[0] >= 0 && from[0] <= float64(min(first, len(e.steps)-1))) || len(from)-1 != last(e.steps[int(from[0])].in) {
		return nil, 0, errors.New("the filter's state belongs to another model or engine")
	}
	message = slices.Clone(from[1:])
	for i, x := range message {
		if x == -math.MaxFloat64 {
			message[i] = never
		}
	}
	return message, first - int(from[0]), e.CheckStream(first, end)
}

func (e *stepwise) Advance(from engine.State, first, end int, out *engine.Output) (engine.State, error) {
	message, start, err := e.resume(from, first, end, out)
	if err != nil {
		return nil, err
	}
	var report convergence
	if e.iterates {
		report = newConvergence(out)
	}
	if _, err := e.stream.filter(message, start, first, end, report); err != nil {
		return nil, err
	}
	next := e.at(end - start)
	state := engine.State{float64(next)}
	for _, x := range e.stream.carried[:last(e.steps[next].in)] {
		state = append(state, max(x, -math.MaxFloat64))
	}
	return state, nil
}

func (e *stepwise) SmoothFrom(from engine.State, first, end int, out *engine.Output) error {
	message, start, err := e.resume(from, first, end, out)
	if err == nil {
		_, err = e.stream.smooth(message, start, first, end, convergence{})
	}
	return err
}

// impossible names the node whose evidence, added to that of the nodes before it, leaves no state possible.
func (w *desk) impossible(net *network.Network, step int) error {
	tables, culprit := slices.Clone(w.tables), w.Factors[0].Node
	for i, f := range w.Factors {
		if f.Kind != factor.Conditional && tables[i] != nil {
			tables[i] = make([]float64, f.Cells)
		}
	}
	for i, f := range w.Factors {
		if f.Kind == factor.Conditional || tables[i] == nil || !slices.Contains(w.tables[i], never) {
			continue
		}
		tables[i], culprit = w.tables[i], f.Node
		if w.solve(tables, effort{sweeps: 2 * patience}).logSum == never {
			break
		}
	}
	return evidence.Impossible(step, &net.Variables[culprit])
}
