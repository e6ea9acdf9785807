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

	"github.com/dbnkit/dbn/dbnkit/internal/infer/chain"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/direct"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
)

// Method declares the engine.
var Method = method(choices{})

func method(forced choices) *engine.Method {
	return &engine.Method{
		Name:  "interface",
		Verbs: []engine.Verb{engine.Filter, engine.Predict, engine.Smooth, engine.Score, engine.Fit, engine.Decode, engine.Sample, engine.Stream, engine.Messages},
		Exact: true, Faithful: true, Scoring: true, NeedsRegressors: true, SumsInDecode: true,
		Open: func(job *engine.Job) ([]engine.Engine, error) { return open(job, forced) },
	}
}

// choices overrides what the engine decides by cost, so that tests reach every way.
type choices struct {
	whole, stepwise, joint, eliminate, split, unroll bool
	tapeWidth, windowSteps                           int
}

// open plans each independent part of a job's graph.
func open(job *engine.Job, forced choices) ([]engine.Engine, error) {
	g, err := factor.New(job)
	if err != nil {
		return nil, err
	}
	forced.whole = forced.whole || job.Verb == engine.Messages
	graphs := []*factor.Graph{g}
	if !forced.whole {
		graphs = g.Parts()
	}
	parts := make([]engine.Engine, len(graphs))
	for i, graph := range graphs {
		if parts[i], err = openPart(graph, forced); err != nil {
			return nil, err
		}
	}
	if job.Verb == engine.Messages && g.Memoryless() {
		return nil, errors.New("no unknown node links one step to the next, so there are no forward and backward variables")
	}
	return parts, nil
}

// openPart passes messages from step to step, unless it is cheaper to unroll each sequence.
// That can be so with several static nodes, or with sequences of one step.
func openPart(g *factor.Graph, forced choices) (engine.Engine, error) {
	const fewStates, patience = 256, 6e10
	p, err := newPart(g, forced)
	if err != nil && !engine.IsTooLarge(err) || forced.whole || g.Verb == engine.Stream || !g.Unrolls() {
		return p, err
	}
	budget := patience
	if err == nil && !forced.unroll {
		if p.message <= fewStates {
			return p, nil
		}
		budget = p.cost
	}
	if unrolled, cheaper := direct.OpenElimination(g, budget); cheaper {
		return unrolled, nil
	}
	return p, err
}

func (p *part) Describe() string {
	switch {
	case p.widest == 0:
		return "every parent is known, so each node is looked up or counted"
	case p.joint != nil:
		return fmt.Sprintf("the unknowns have %d joint states, few enough to run as one Markov chain", p.joint.size)
	case p.Memoryless():
		return fmt.Sprintf("each step is a network of its own, summed through tables of at most %s cells", count(p.widest))
	}
	return fmt.Sprintf("%s, summed a variable at a time through tables of at most %s cells", p.describe(p.frontier), count(p.widest))
}

func (p *part) Profile() engine.Profile {
	profile := engine.Profile{StepCost: p.cost / float64(p.Data.Steps()), Bytes: p.bytes()}
	if p.joint != nil {
		profile.BlockSteps = p.joint.windowSteps
	} else if p.apart() {
		profile.Memoryless = true
		profile.BlockSteps = p.Data.Steps()
	}
	return profile
}

func (p *part) NewWorker() (engine.Worker, error) {
	if p.joint != nil {
		return chain.NewWorker(p.Job, p.joint.markov(), p.joint), nil
	}
	return &worker{part: p}, nil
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
