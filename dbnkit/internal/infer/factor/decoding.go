package factor

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/partition"
)

// decoding applies Decode's rule to observed nodes that have children: a missing
// or soft value with no evidence below it is summed out. With no hidden node below
// it either, it is a Leaf. Otherwise it is Summed, and since a sum and a maximum do
// not commute, its maximised neighbours are held in the frontier until all the
// Summed variables that it is linked with are gone.
type decoding struct {
	roles [][]Role // by node and step; nil for a node that has one role
	last  []bool   // whether each step ends a sequence
	held  map[int][]Var
}

// mostHeld stops the lists of held variables growing long past what could be answered.
const mostHeld = 1024

func newDecoding(g *Graph) *decoding {
	var gapped []int
	for _, node := range g.Nodes {
		if g.Net.Variables[node].Observed && g.roles[node] == Hidden {
			gapped = append(gapped, node)
		}
	}
	if gapped == nil {
		return nil
	}
	d := &decoding{roles: make([][]Role, len(g.Net.Variables)), last: make([]bool, g.Data.Steps()), held: map[int][]Var{}}
	below := make([][]uint8, len(g.Nodes))
	for sequence, end := range g.Data.Bounds[1:] {
		first := g.Data.Bounds[sequence]
		d.last[end-1] = true
		lookBelow(g, below, first, end)
		if d.assign(g, gapped, below, first) {
			d.hold(g, first, end)
		}
	}
	if !slices.ContainsFunc(d.roles, func(roles []Role) bool { return roles != nil }) {
		return nil
	}
	return d
}

// What the descendants of a variable include.
const (
	evidenceBelow = 1 << iota
	hiddenBelow
)

// lookBelow fills, for each node and each step of a sequence, what lies below it.
func lookBelow(g *Graph, below [][]uint8, first, end int) {
	for node := range below {
		below[node] = append(below[node][:0], make([]uint8, end-first)...)
	}
	for t := end - first - 1; t >= 0; t-- {
		for _, node := range slices.Backward(g.Net.Order(t)) {
			found := below[node][t]
			if g.hasEvidence(node, first+t) {
				found |= evidenceBelow
			}
			if !g.Net.Variables[node].Observed {
				found |= hiddenBelow
			}
			for _, p := range g.Net.Families[g.Net.FamilyAt(node, t)].Discrete {
				below[p.Variable][t-p.Lag] |= found
			}
		}
	}
}

func (g *Graph) hasEvidence(node, step int) bool {
	v, s := &g.Net.Variables[node], &g.Data.Series[node]
	return s.States != nil && s.States[step] >= 0 || s.Soft != nil && !math.IsNaN(s.Soft[step*len(v.States)]) ||
		s.Values != nil && slices.ContainsFunc(s.Values[step*len(v.Columns):][:len(v.Columns)], func(x float64) bool { return !math.IsNaN(x) })
}

// assign sets the roles of one sequence, and reports whether any is Summed.
func (d *decoding) assign(g *Graph, gapped []int, below [][]uint8, first int) (summed bool) {
	for _, node := range gapped {
		states := g.Data.Series[node].States
		for t, found := range below[node] {
			if found&evidenceBelow != 0 || states != nil && states[first+t] >= 0 {
				continue
			}
			if d.roles[node] == nil {
				d.roles[node] = slices.Repeat([]Role{Hidden}, g.Data.Steps())
			}
			d.roles[node][first+t] = Leaf
			if found != 0 {
				d.roles[node][first+t], summed = Summed, true
			}
		}
	}
	return summed
}

// hold lists the variables of one sequence that stay in the frontier longer than their children need.
func (d *decoding) hold(g *Graph, first, end int) {
	nodes := len(g.Nodes)
	role := func(id int) Role {
		if roles := d.roles[id%nodes]; roles != nil {
			return roles[first+id/nodes]
		}
		return g.roles[id%nodes]
	}
	linked := partition.New((end - first) * nodes)
	var neighbours [][2]int // a maximised variable, and a summed one in a factor with it
	var members []int
	for id := range linked {
		if !role(id).Unknown() {
			continue
		}
		members = append(members[:0], id)
		for _, p := range g.Net.Families[g.Net.FamilyAt(id%nodes, id/nodes)].Discrete {
			members = append(members, (id/nodes-p.Lag)*nodes+p.Variable)
		}
		i := slices.IndexFunc(members, func(id int) bool { return role(id) == Summed })
		for _, member := range members {
			if i >= 0 && role(member) == Summed {
				linked.Join(member, members[i])
			} else if i >= 0 && role(member) == Hidden {
				neighbours = append(neighbours, [2]int{member, members[i]})
			}
		}
	}
	leaves := func(id int) int { return id/nodes + max(0, g.reach[id%nodes]) }
	gone, until := make([]int, len(linked)), make([]int, len(linked))
	for id := range linked {
		gone[linked.Of(id)] = max(gone[linked.Of(id)], leaves(id))
	}
	for _, pair := range neighbours {
		until[pair[0]] = max(until[pair[0]], gone[linked.Of(pair[1])])
	}
	for id := range linked {
		for t := leaves(id); t < min(until[id], end-first-1) && len(d.held[first+t]) < mostHeld; t++ {
			d.held[first+t] = append(d.held[first+t], Var{Variable: id % nodes, Lag: t - id/nodes})
		}
	}
}

func (d *decoding) heldAt(g *Graph, step int) []Var {
	var list []Var
	for _, v := range d.held[step] {
		if g.Has(v.Variable) && g.Role(v.Variable, step-v.Lag).Unknown() {
			list = append(list, v)
		}
	}
	return list
}

// appendKey adds what tells a step's slice from others with the same roles.
func (d *decoding) appendKey(key []byte, g *Graph, step, position int) []byte {
	if d.last[step] {
		key = append(key, 0)
	}
	for lag := range min(position, 1) + 1 {
		held := d.heldAt(g, step-lag)
		key = binary.AppendUvarint(key, uint64(1+len(held)))
		for _, v := range held {
			key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(v.Variable)), uint64(v.Lag))
		}
	}
	return key
}
