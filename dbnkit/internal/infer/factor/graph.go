// Package factor turns a network and its evidence into a factor graph over the
// unknown discrete variables, a slice for each step, and turns posteriors over
// those factors back into statistics and results.
//
// An engine above it sees tables and nothing else: no kind of distribution, no
// input, and no missing, partial or soft evidence. It asks a [Graph] for the
// [Slice] of a step, has a [Reader] fill in the factors that change from step to
// step, and hands its beliefs to the Reader's Accumulate or Report.
package factor

import (
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Var is a node some steps before the step at hand.
type Var = network.Parent

// Role is what a node is to the factor graph at one step.
type Role uint8

const (
	// Known has its state, or is continuous. Its value picks among the cases of its children.
	Known Role = iota
	// Hidden is a variable of the graph. Any evidence on it is a factor of its own.
	Hidden
	// Leaf is summed out in advance, which leaves a factor over its parents.
	Leaf
	// Summed is Hidden, but Decode sums over it where it maximises over the rest.
	Summed
)

// Unknown reports whether a node in this role is a variable of the graph.
func (r Role) Unknown() bool { return r == Hidden || r == Summed }

// Graph is a job's factor graph. Goroutines may share it.
type Graph struct {
	*engine.Job
	// Nodes are those whose factors the graph has: all, unless it came from Parts.
	Nodes []int

	roles    []Role // of each variable, where no step says otherwise
	reach    []int  // the largest lag at which each variable is a parent, or -1
	recalled []bool // whether a declared family has the variable as a lagged parent
	stepwise bool
	varying  []int     // the nodes whose role depends on the step
	decoding *decoding // nil unless Decode sums out a parent
	cache    *cache
}

// New returns the graph in which a node has one role at all steps: one that is
// ever missing and has children is Hidden throughout. All slices past the largest
// lag are then the same *Slice, except for Decode, which follows its rule on what
// is summed out.
//
// The error is an *engine.UnsuitedError if a continuous parent is unknown.
func New(job *engine.Job) (*Graph, error) {
	net := job.Net
	g := &Graph{Job: job, roles: make([]Role, len(net.Variables)), reach: slices.Repeat([]int{-1}, len(net.Variables)),
		recalled: make([]bool, len(net.Variables)), cache: new(cache)}
	for _, f := range net.Families {
		for _, p := range f.Parents {
			g.reach[p.Variable] = max(g.reach[p.Variable], p.Lag)
			g.recalled[p.Variable] = g.recalled[p.Variable] || p.Lag > 0 && !f.Carried
		}
	}
	for node := range net.Nodes() {
		g.Nodes, g.roles[node] = append(g.Nodes, node), g.lastingRole(node)
		if err := g.admit(node); err != nil {
			return nil, err
		}
	}
	if job.Verb != engine.Stream {
		if f, p, step := job.Data.UnknownRegressor(net, 0, job.Data.Steps()); step >= 0 {
			return nil, engine.Unsuited("%s depends on %q, which is continuous and not known at every step", f.Title, net.ParentName(p))
		}
	}
	if job.Verb == engine.Decode {
		g.decoding = newDecoding(g)
	}
	g.findVarying()
	return g, nil
}

func (g *Graph) admit(node int) error {
	v := &g.Net.Variables[node]
	hidden := !v.Observed && (g.Verb == engine.Stream || !g.Data.Series[node].Complete)
	if !v.Discrete() && hidden && (g.Verb == engine.Decode || g.Verb == engine.Stream && g.reach[node] >= 0) {
		return engine.Unsuited("node %q is continuous and hidden", v.Name)
	}
	for _, family := range v.Families {
		f := &g.Net.Families[family]
		if _, ok := f.CPD.(cpd.Discrete); v.Discrete() && !ok {
			return engine.Unsuited("%s does not list the probabilities of its states", f.Title)
		}
		if _, ok := f.CPD.(cpd.Continuous); !v.Discrete() && !ok {
			return engine.Unsuited("%s does not give its mean and variance", f.Title)
		}
		if cells := float64(f.Shape.Cases) * float64(max(1, len(v.States))); cells > cpd.MaxCells && g.roles[node] == Hidden {
			return &engine.TooLargeError{Reason: fmt.Sprintf("%s has %.3g cells as a full table, and the limit is %d", f.Title, cells, cpd.MaxCells)}
		}
	}
	return nil
}

func (g *Graph) lastingRole(node int) Role {
	switch v := &g.Net.Variables[node]; {
	case !v.Discrete(), g.Verb != engine.Stream && g.Data.Series[node].Complete && g.Data.Series[node].States != nil:
		return Known
	case g.reach[node] < 0 && (v.Observed || g.Verb != engine.Decode) && g.Verb != engine.List:
		return Leaf
	}
	return Hidden
}

// Stepwise returns the graph in which a node is Known at each step that has its
// state. Its factors are smaller, but there is a slice for each pattern of gaps.
// It returns nil if that changes nothing.
func (g *Graph) Stepwise() *Graph {
	if !slices.ContainsFunc(g.Nodes, g.sometimesKnown) {
		return nil
	}
	next := *g
	next.stepwise, next.cache = true, new(cache)
	next.findVarying()
	return &next
}

func (g *Graph) sometimesKnown(node int) bool {
	return g.roles[node] == Hidden && g.mayHaveStates(node)
}

func (g *Graph) mayHaveStates(node int) bool {
	if g.Verb == engine.Stream {
		return g.Net.Variables[node].Observed
	}
	return g.Data.Series[node].States != nil
}

// LeastFrontier lists the variables that link a late step to the next even if every observed node is known.
func (g *Graph) LeastFrontier() []Var {
	var list []Var
	for _, node := range g.Nodes {
		for lag := g.reach[node] - 1; lag >= 0 && g.roles[node] == Hidden && !g.sometimesKnown(node); lag-- {
			list = append(list, Var{Variable: node, Lag: lag})
		}
	}
	return list
}

// Holds reports whether Decode's rule keeps variables in the frontier longer than their children need.
func (g *Graph) Holds() bool { return g.decoding != nil && len(g.decoding.held) > 0 }

func (g *Graph) findVarying() {
	g.varying = nil
	for _, node := range g.Nodes {
		if g.stepwise && g.sometimesKnown(node) || g.decoding != nil && g.decoding.roles[node] != nil {
			g.varying = append(g.varying, node)
		}
	}
}

// Steady reports whether all steps past the largest lag have one slice.
func (g *Graph) Steady() bool { return len(g.varying) == 0 && g.decoding == nil }

// Role returns a node's role at a step.
func (g *Graph) Role(node, step int) Role {
	if states := g.Data.Series[node].States; g.stepwise && g.sometimesKnown(node) && states != nil && states[step] >= 0 {
		return Known
	}
	if g.decoding != nil && g.decoding.roles[node] != nil {
		return g.decoding.roles[node][step]
	}
	return g.roles[node]
}

// Has reports whether the graph has a node's factors.
func (g *Graph) Has(node int) bool {
	_, found := slices.BinarySearch(g.Nodes, node)
	return found
}

// Unrolls reports whether eliminating the variables of whole sequences may beat passing messages
// between steps: the sequences are single steps, or some unknown is static. Every step must have the same roles.
func (g *Graph) Unrolls() bool {
	return g.Steady() && (g.Data.Longest() == 1 || slices.ContainsFunc(g.Nodes, g.Merges))
}

// Merges reports whether a node is an unknown that can be one variable for a whole sequence.
func (g *Graph) Merges(node int) bool {
	return g.roles[node] == Hidden && g.Net.Variables[node].Static && !g.recalled[node]
}

// Memoryless reports whether no unknown links one step to the next.
func (g *Graph) Memoryless() bool {
	return !slices.ContainsFunc(g.Nodes, func(node int) bool { return g.roles[node] == Hidden && g.reach[node] > 0 })
}

// Size returns the number of a variable's states.
func (g *Graph) Size(v Var) int { return len(g.Net.Variables[v.Variable].States) }
