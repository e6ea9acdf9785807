// Package chain is the exact engine for hidden Markov models: one discrete
// node with at most itself, a step back, as parent, and any number of children.
package chain

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/markov"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

type chain struct {
	*engine.Job
	state        int   // the node that forms the chain
	witnesses    []int // the other nodes that have evidence
	size, stride int
	first, next  *cpd.Table // of the state; one table if it has no memory
	stream       stream
}

// Open returns the engine, or says why the job is no hidden Markov model.
func Open(job *engine.Job) (engine.Engine, error) {
	state, err := findState(job.Net)
	if err != nil {
		return nil, err
	}
	c := &chain{Job: job, state: state, size: len(job.Net.Variables[state].States)}
	c.stride = simd.Pad(c.size)
	for i := range job.Net.Families {
		if err := c.admit(&job.Net.Families[i]); err != nil {
			return nil, err
		}
	}
	if err := c.admitGaps(); err != nil {
		return nil, err
	}
	c.findWitnesses()
	return c, nil
}

// admitGaps refuses a state whose missing values must be summed out, since a chain treats them all as hidden.
func (c *chain) admitGaps() error {
	v := &c.Net.Variables[c.state]
	childless := !slices.ContainsFunc(c.Net.Families, func(f network.Family) bool { return f.Discrete != nil })
	if (c.Verb == engine.Decode && v.Observed || c.Verb == engine.Fit && childless) && !c.Data.Series[c.state].Complete {
		return engine.Unsuited("the missing values of node %q are to be summed out", v.Name)
	}
	return nil
}

func (c *chain) findWitnesses() {
	c.witnesses = c.witnesses[:0]
	for node := range c.Net.Nodes() {
		if node != c.state && !c.Data.Series[node].Empty() {
			c.witnesses = append(c.witnesses, node)
		}
	}
}

// findState picks the one discrete node that is a parent, or else the first discrete node.
func findState(net *network.Network) (int, error) {
	state := -1
	for _, f := range net.Families {
		for _, p := range f.Discrete {
			if state >= 0 && p.Variable != state {
				return 0, engine.Unsuited("two discrete nodes, %q and %q, are parents", net.Variables[state].Name, net.Variables[p.Variable].Name)
			}
			state = p.Variable
		}
	}
	if state < 0 {
		state = slices.IndexFunc(net.Variables, func(v network.Variable) bool { return v.Discrete() })
	}
	if state < 0 {
		return 0, engine.Unsuited("no node is discrete")
	}
	return state, nil
}

func (c *chain) admit(f *network.Family) error {
	if f.Node == c.state {
		table, ok := f.CPD.(*cpd.Table)
		if !ok || len(f.Parents) > 0 && f.Parents[0].Lag != 1 || len(f.Parents) > 1 || !c.lagsAsItsArcs() {
			return engine.Unsuited("%s is not a table with only itself, one step back, as parent", f.Title)
		}
		c.next = table
		if c.first == nil {
			c.first = table
		}
		return nil
	}
	v := &c.Net.Variables[f.Node]
	if c.Verb == engine.Decode && !v.Observed {
		return engine.Unsuited("a second node, %q, is hidden", v.Name)
	}
	for _, p := range f.Parents {
		switch parent := &c.Net.Variables[p.Variable]; {
		case parent.Discrete() && p.Lag > 0:
			return engine.Unsuited("%s depends on %q", f.Title, c.Net.ParentName(p))
		case !parent.Discrete() && !c.known(p.Variable):
			return engine.Unsuited("%s depends on %q, which is continuous and not known at every step", f.Title, c.Net.ParentName(p))
		}
	}
	return nil
}

// lagsAsItsArcs is false in a continued network that gives the state more first steps than it needs.
func (c *chain) lagsAsItsArcs() bool {
	return c.Net.Variables[c.state].Lag == len(c.Net.Families[c.Net.FamilyAt(c.state, c.Net.MaxLag)].Parents)
}

// known reports whether a variable has a value at every step. A stream checks that as it goes.
func (c *chain) known(variable int) bool {
	if v := &c.Net.Variables[variable]; v.Input || c.Verb == engine.Stream {
		return v.Input || v.Observed
	}
	return c.Data.Series[variable].Complete
}

func (c *chain) markov(visit func(*lane, *markov.Block)) (*markov.Chain, error) {
	m := &markov.Chain{Prior: make([]float64, c.size), Bounds: c.Data.Bounds, Task: c.Task, Lookup: c.lookup()}
	m.NewLane = func() (markov.Lane, error) { return c.newLane(visit) }
	c.first.Probs(m.Prior, 0, nil)
	if c.next.Cases == c.size {
		m.Transition = markov.NewTransition(c.next.Starts, c.next.State, c.next.Prob)
		return m, nil
	}
	// Without memory, every row of the matrix is the prior.
	if c.size*len(c.next.Prob) > cpd.MaxCells {
		return nil, fmt.Errorf("node %q has too many states, %d, for a node without memory", c.Net.Variables[c.state].Name, c.size)
	}
	starts := make([]int32, c.size+1)
	for i := range starts {
		starts[i] = int32(i * len(c.next.Prob))
	}
	m.Transition = markov.NewTransition(starts, slices.Repeat(c.next.State, c.size), slices.Repeat(c.next.Prob, c.size))
	return m, nil
}

// lookup returns the evidence as a table of rows, if it is one symbol a step.
func (c *chain) lookup() *markov.Lookup {
	if len(c.witnesses) != 1 || !c.Data.Series[c.state].Empty() {
		return nil
	}
	v, series := &c.Net.Variables[c.witnesses[0]], &c.Data.Series[c.witnesses[0]]
	table, ok := c.Net.Families[v.Families[0]].CPD.(*cpd.Table)
	if !ok || v.Lag > 0 || series.Soft != nil || table.Cases != c.size || len(v.States)*c.size > cpd.MaxCells {
		return nil
	}
	return &markov.Lookup{Symbols: series.States, Logs: table.LogsByState()}
}

func (c *chain) Filter(out *engine.Output) error {
	m, err := c.markov(reporter(out))
	if err != nil {
		return err
	}
	return c.blame(m.Filter())
}

func (c *chain) Smooth(out *engine.Output) error {
	m, err := c.markov(reporter(out))
	if err != nil {
		return err
	}
	_, _, err = m.Smooth()
	return c.blame(err)
}

func (c *chain) Score() ([]float64, error) {
	m, err := c.markov(nil)
	if err != nil {
		return nil, err
	}
	logliks, err := m.Score()
	return logliks, c.blame(err)
}

func (c *chain) Expect() (network.Stats, float64, error) {
	m, err := c.markov((*lane).accumulate)
	if err != nil {
		return nil, 0, err
	}
	logliks, lanes, err := m.Smooth()
	if err != nil {
		return nil, 0, c.blame(err)
	}
	stats := c.Net.NewStats()
	for _, l := range lanes {
		stats.Merge(l.(*lane).stats)
	}
	return stats, floats.Sum(logliks), nil
}

// blame names the node whose evidence leaves no state possible.
func (c *chain) blame(err error) error {
	impossible, ok := errors.AsType[*markov.ImpossibleError](err)
	if !ok {
		return err
	}
	l, err := c.newLane(nil)
	if err != nil {
		return err
	}
	return l.findImpossible(impossible.Step, impossible.Reachable)
}
