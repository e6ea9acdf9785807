// Package junction is the engine "interface": Murphy's interface algorithm, exact
// for any network whose unknowns are discrete.
//
// The interface is the set of unknown variables that later steps depend on. A
// message is a table over it. Each step multiplies a message by the slice's factors
// and sums out what the future does not need, in an order that package elim plans
// once for each distinct slice. The joint transition matrix is built only where
// that is cheaper, and package markov then does the work.
package junction

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// network answers each independent part of a job's graph in turn.
type junction struct {
	*factor.Graph
	parts []*part
}

// Open returns the engine, or says why it does not apply or would not fit.
func Open(job *engine.Job) (engine.Engine, error) {
	n, err := open(job, choices{})
	if err != nil {
		return nil, err
	}
	return n, nil
}

// choices overrides what the engine decides by cost, so that tests reach every way.
type choices struct {
	whole, stepwise, joint, eliminate, split bool
	tapeWidth, windowSteps                   int
}

func open(job *engine.Job, forced choices) (*junction, error) {
	g, err := factor.New(job)
	if err != nil {
		return nil, err
	}
	n, graphs := &junction{Graph: g}, []*factor.Graph{g}
	if !forced.whole {
		graphs = g.Parts()
	}
	for _, graph := range graphs {
		p, err := newPart(graph, forced)
		if err != nil {
			return nil, err
		}
		n.parts = append(n.parts, p)
	}
	n.heaviest().task = job.Task // one part speaks for the progress of all
	return n, nil
}

func (n *junction) heaviest() *part {
	return slices.MaxFunc(n.parts, func(a, b *part) int { return int(min(1, max(-1, a.cost-b.cost))) })
}

// each runs work on every part. Of faults at steps it returns the earliest.
func (n *junction) each(work func(p *part) error) error {
	var earliest *evidence.StepError
	for _, p := range n.parts {
		err := work(p)
		if fault, ok := errors.AsType[*evidence.StepError](err); err != nil && !ok {
			return err
		} else if ok && (earliest == nil || fault.Step < earliest.Step) {
			earliest = fault
		}
	}
	if earliest != nil {
		return earliest
	}
	return nil
}

func (n *junction) Filter(out *engine.Output) error {
	clear(out.Logliks)
	_, err := n.run(&request{out: out, logliks: out.Logliks})
	return err
}

func (n *junction) Smooth(out *engine.Output) error {
	_, err := n.run(&request{out: out, smoothed: true})
	return err
}

func (n *junction) Score() ([]float64, error) { return n.run(&request{}) }

func (n *junction) Expect() (network.Stats, float64, error) {
	r := &request{stats: n.Net.NewStats(), smoothed: true}
	logliks, err := n.run(r)
	return r.stats, floats.Sum(logliks), err
}

func (n *junction) run(r *request) ([]float64, error) {
	logliks := make([]float64, n.Data.Sequences())
	return logliks, n.each(func(p *part) error {
		switch {
		case p.joint != nil:
			return p.joint.run(r, logliks)
		case p.Memoryless():
			return p.runApart(r, logliks)
		case r.smoothed:
			return p.smoothAll(r, logliks)
		}
		return p.filterAll(r, logliks)
	})
}

func (n *junction) Decode(out *engine.Output) ([]float64, error) {
	path, logProbs := n.NewPath(), make([]float64, n.Data.Sequences())
	err := n.each(func(p *part) error {
		if p.joint != nil {
			return p.joint.decode(path, logProbs)
		}
		return p.traceAll([]factor.Path{path}, logProbs, true)
	})
	if err != nil {
		return nil, err
	}
	n.WritePath(out, path, nil)
	return logProbs, nil
}

func (n *junction) SamplePaths(draws []*engine.Output) error {
	paths, err := n.NewPaths(len(draws))
	if err != nil {
		return err
	}
	if err := n.each(func(p *part) error { return p.traceAll(paths, make([]float64, n.Data.Sequences()), false) }); err != nil {
		return err
	}
	return n.WriteDraws(draws, paths)
}

// Explain implements engine.Explainer.
func (n *junction) Explain() (method string, bytes float64) {
	p := n.heaviest()
	switch {
	case p.widest == 0:
		method = "every parent is known, so each node is looked up or counted"
	case p.joint != nil:
		method = fmt.Sprintf("the unknowns have %d joint states, few enough to run as one Markov chain", p.joint.size)
	case p.Memoryless():
		method = fmt.Sprintf("each step is a network of its own, summed through tables of at most %s cells", count(p.widest))
	default:
		method = fmt.Sprintf("%s, summed a variable at a time through tables of at most %s cells", p.describe(p.frontier), count(p.widest))
	}
	if len(n.parts) > 1 {
		method = fmt.Sprintf("the network falls into %d independent parts, and in the largest %s", len(n.parts), method)
	}
	for _, p := range n.parts {
		bytes = max(bytes, p.bytes())
	}
	return method, bytes
}

func count(n float64) string {
	if n < 1e9 {
		return fmt.Sprintf("%.0f", n)
	}
	if math.IsInf(n, 1) {
		return "over 1e308"
	}
	return fmt.Sprintf("%.3g", n)
}
