package factor

import (
	"encoding/binary"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/partition"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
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
	var fates evidence.Fates
	for sequence, end := range g.Data.Bounds[1:] {
		first := g.Data.Bounds[sequence]
		d.last[end-1] = true
		fates.Find(g.Net, g.Data, g.Data.Span(sequence))
		if d.assign(g, gapped, &fates, first, end) {
			d.hold(g, first, end)
		}
	}
	if !slices.ContainsFunc(d.roles, func(roles []Role) bool { return roles != nil }) {
		return nil
	}
	return d
}

// assign sets the roles of one sequence, and reports whether any is Summed.
func (d *decoding) assign(g *Graph, gapped []int, fates *evidence.Fates, first, end int) (summed bool) {
	for _, node := range gapped {
		for t := range end - first {
			fate := fates.Of(node, t)
			if fate == evidence.Maximised || g.Data.Known(g.Net, node, first+t) {
				continue
			}
			if d.roles[node] == nil {
				d.roles[node] = slices.Repeat([]Role{Hidden}, g.Data.Steps())
			}
			d.roles[node][first+t] = Leaf
			if fate == evidence.Summed {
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
