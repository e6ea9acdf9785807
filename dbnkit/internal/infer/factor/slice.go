package factor

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Slice is the part of the graph that one step adds.
type Slice struct {
	// Factors come in the order of their nodes, parents first.
	Factors []*Factor
	// Unknown lists the variables of this step, parents first.
	Unknown []int
	// In are the earlier variables that this step or a later one uses, and Out
	// those that a later one uses. Out, a step older, is the next slice's In, in
	// the same order: by node, and then oldest first.
	In, Out []Var
	// Summed lists the variables of In and of this step that have that role.
	Summed []Var

	own map[int]int
}

// Own returns the index of a node's Conditional or Emission factor, or -1. Only
// Decode leaves out the factors of some nodes, which have no evidence.
func (s *Slice) Own(node int) int {
	if i, ok := s.own[node]; ok {
		return i
	}
	return -1
}

// WithoutCopies returns the slice without its Copy factors, for an engine that takes
// each such node and its past as one variable. Own is -1 for those nodes, which are all in Out.
func (s *Slice) WithoutCopies() *Slice {
	if !slices.ContainsFunc(s.Factors, func(f *Factor) bool { return f.Copy }) {
		return s
	}
	rest := Slice{In: s.In, Out: s.Out, own: make(map[int]int, len(s.own))}
	for _, f := range s.Factors {
		if f.Copy {
			continue
		}
		if f.Kind != Evidence {
			rest.own[f.Node] = len(rest.Factors)
		}
		rest.Factors = append(rest.Factors, f)
		if f.Kind == Conditional {
			rest.Unknown = append(rest.Unknown, f.Node)
		}
	}
	return &rest
}

// MaxSlices is the number of distinct slices that a graph remembers.
const MaxSlices = 4096

type cache struct {
	sync.Mutex
	slices map[string]*Slice
	key    []byte
}

// At returns the slice of a step, which is the given number of steps into its sequence.
func (g *Graph) At(step, position int) *Slice {
	c := g.cache
	c.Lock()
	defer c.Unlock()
	c.key = binary.AppendUvarint(c.key[:0], uint64(min(position, g.Net.MaxLag)))
	for _, node := range g.varying {
		for lag := range min(position, max(0, g.reach[node])) + 1 {
			c.key = append(c.key, byte(g.Role(node, step-lag)))
		}
	}
	if g.decoding != nil {
		c.key = g.decoding.appendKey(c.key, g, step, position)
	}
	s := c.slices[string(c.key)]
	if s == nil {
		if c.slices == nil || len(c.slices) >= MaxSlices {
			c.slices = map[string]*Slice{}
		}
		s = g.newSlice(step, position)
		c.slices[string(c.key)] = s
	}
	return s
}

// Runs calls visit for each stretch of the steps from first to end that share a
// slice. A stretch may span sequences, but only if the slice has no In.
func (g *Graph) Runs(first, end int, visit func(s *Slice, first, end int) error) error {
	var current *Slice
	early := make([]*Slice, 0, 4) // of a steady graph, by position
	start := first
	for step, sequence := first, evidence.SequenceOf(g.Data.Bounds, first); step < end; {
		position, next := step-g.Data.Bounds[sequence], step+1
		var s *Slice
		if at := min(position, g.Net.MaxLag); g.Steady() {
			early = append(early, make([]*Slice, max(0, at+1-len(early)))...)
			if early[at] == nil {
				early[at] = g.At(step, position)
			}
			s = early[at]
			if at == g.Net.MaxLag {
				next = min(end, g.Data.Bounds[sequence+1])
			}
		} else {
			s = g.At(step, position)
		}
		if s != current && current != nil {
			if err := visit(current, start, step); err != nil {
				return err
			}
			start = step
		}
		current, step = s, next
		if step == g.Data.Bounds[sequence+1] {
			sequence++
		}
	}
	if current == nil {
		return nil
	}
	return visit(current, start, end)
}

func (g *Graph) newSlice(step, position int) *Slice {
	s := &Slice{own: make(map[int]int, len(g.Nodes))}
	for _, node := range g.Net.Order(position) {
		if g.Has(node) {
			g.addNode(s, node, step, position)
		}
	}
	if position > 0 {
		for _, v := range g.frontier(step-1, position-1) {
			s.In = append(s.In, Var{Variable: v.Variable, Lag: v.Lag + 1})
		}
	}
	s.Out = g.frontier(step, position)
	for _, v := range s.In {
		if g.Role(v.Variable, step-v.Lag) == Summed {
			s.Summed = append(s.Summed, v)
		}
	}
	return s
}

// frontier lists the variables up to a step that later steps use.
func (g *Graph) frontier(step, position int) []Var {
	var list []Var
	if g.decoding != nil {
		if g.decoding.last[step] {
			return nil
		}
		list = g.decoding.heldAt(g, step)
	}
	for _, node := range g.Nodes {
		for lag := range min(position+1, g.reach[node]) {
			if g.Role(node, step-lag).Unknown() {
				list = append(list, Var{Variable: node, Lag: lag})
			}
		}
	}
	slices.SortFunc(list, Compare)
	return list
}

// Compare orders variables as In and Out do.
func Compare(a, b Var) int { return cmp.Or(a.Variable-b.Variable, b.Lag-a.Lag) }

func (g *Graph) addNode(s *Slice, node, step, position int) {
	index, role := g.Net.FamilyAt(node, position), g.Role(node, step)
	family := &g.Net.Families[index]
	var scope []Var
	var known []knownParent
	var weights []int32
	weight := int32(family.Shape.Cases)
	for _, p := range family.Discrete {
		weight /= int32(g.Size(p))
		switch parent := g.Role(p.Variable, step-p.Lag); {
		case !role.Unknown() && (parent == Leaf || parent == Summed):
			return // nothing below such a parent has evidence
		case parent.Unknown():
			scope, weights = append(scope, p), append(weights, weight)
		default:
			known = append(known, knownParent{p, weight})
		}
	}
	self, kind := Var{Variable: node}, Emission
	if role.Unknown() {
		scope = append(scope, self)
		kind = Conditional
		s.Unknown = append(s.Unknown, node)
	}
	if role == Summed {
		s.Summed = append(s.Summed, self)
	}
	f := g.newFactor(kind, node, index, scope)
	f.known, f.cases = known, sync.OnceValue(func() []int32 { return Offsets(f.Sizes[:len(weights)], weights) })
	f.Copy = family.Carried && len(scope) == 2 && !g.recalled[node] && g.decoding == nil
	s.own[node], s.Factors = len(s.Factors), append(s.Factors, f)
	silent := g.Verb != engine.Stream && g.Data.Series[node].Empty()
	switch {
	case kind == Emission && silent:
		f.Constant = ones(f.Cells)
	case kind == Conditional && known == nil && family.Continuous == nil:
		f.Constant = sync.OnceValue(func() []float64 {
			table := make([]float64, f.Cells)
			f.fillProbs(table, family.CPD.(cpd.Discrete), 0, nil)
			return table
		})
	}
	if kind == Conditional && !silent {
		s.Factors = append(s.Factors, g.newFactor(Evidence, node, index, []Var{self}))
	}
}

func (g *Graph) newFactor(kind Kind, node, family int, scope []Var) *Factor {
	f := &Factor{Kind: kind, Node: node, Family: family, Scope: scope, Cells: 1, Stride: 1}
	for _, v := range scope {
		f.Sizes, f.Cells = append(f.Sizes, g.Size(v)), f.Cells*g.Size(v)
		f.Stride = simd.Pad(f.Cells)
	}
	return f
}
