package approx

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/logspace"
)

// stepwise is an engine that passes products of clusters' tables from step to step.
type stepwise struct {
	base
	steps         []*step // by position in a sequence; the last serves all later ones
	width, memory int     // the most numbers in a message, and that a solver keeps for a step
	sweeps        int
	iterates      bool // within a step
	// planRest fills the gaps in steps. It comes before any stepWorker.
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

func (e *stepwise) Profile() engine.Profile {
	profile := e.base.Profile()
	if e.iterates || e.Verb == engine.Smooth {
		profile.Diagnostics = convergence
	}
	return profile
}

func (e *stepwise) NewWorker() (engine.Worker, error) {
	if err := e.planRest(); err != nil {
		return nil, err
	}
	return e.newStepWorker(e.newSink()), nil
}

// resume returns the message before a block, and the step at which its sequence counts as starting.
func (w *stepWorker) resume(b *engine.Block) (message []float64, start int, err error) {
	if !b.Resumed {
		return nil, b.First, nil
	}
	if w.position > b.First {
		return nil, 0, engine.ErrForeignState
	}
	return w.carried, b.First - w.position, nil
}

// Forward gives the filter's estimate of the likelihood. In a fit it is the smoother's, as the E-step's is.
func (w *stepWorker) Forward(b *engine.Block) error {
	if w.sink.Verb == engine.Fit {
		return w.Smooth(b)
	}
	message, start, err := w.resume(b)
	if err != nil {
		return err
	}
	w.position = w.at(b.End - start)
	b.LogProbs[0], err = w.filter(message, start, b.First, b.End, true)
	return err
}

func (w *stepWorker) Smooth(b *engine.Block) error {
	message, start, err := w.resume(b)
	if err == nil {
		b.LogProbs[0], err = w.smooth(message, start, b.First, b.End)
	}
	return err
}

// Save lays out the position of the next step, as far as that matters, and then the
// message to it, with log 0 made finite for files.
func (w *stepWorker) Save(dst engine.State) engine.State {
	dst = append(dst, float64(w.position))
	for _, x := range w.carried[:last(w.steps[w.position].in)] {
		dst = append(dst, max(x, -math.MaxFloat64))
	}
	return dst
}

func (w *stepWorker) Restore(from engine.State) (engine.State, error) {
	if len(from) == 0 || !(from[0] >= 0 && from[0] < float64(len(w.steps))) || len(from)-1 != last(w.steps[int(from[0])].in) {
		return nil, engine.ErrForeignState
	}
	w.position = int(from[0])
	clear(w.carried)
	for i, x := range from[1:] {
		w.carried[i] = x
		if x == -math.MaxFloat64 {
			w.carried[i] = logspace.Zero
		}
	}
	return nil, nil
}

// impossible names the node whose evidence, added to that of the nodes before it, leaves no state possible.
func (w *workspace) impossible(net *network.Network, step int) error {
	tables, culprit := slices.Clone(w.tables), w.Factors[0].Node
	for i, f := range w.Factors {
		if f.Kind != factor.Conditional && tables[i] != nil {
			tables[i] = make([]float64, f.Cells)
		}
	}
	for i, f := range w.Factors {
		if f.Kind == factor.Conditional || tables[i] == nil || !slices.Contains(w.tables[i], logspace.Zero) {
			continue
		}
		tables[i], culprit = w.tables[i], f.Node
		if w.solve(tables, effort{sweeps: 2 * patience}).logSum == logspace.Zero {
			break
		}
	}
	return evidence.Impossible(step, &net.Variables[culprit])
}
