package network

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
)

// Given returns the network in which some continuous nodes, marked by variable, are
// observed, have no parents, and add nothing to the likelihood.
func (n *Network) Given(marked []bool) *Network {
	next := *n
	next.Variables = slices.Clone(n.Variables)
	next.Families = slices.Clone(n.Families)
	for i, f := range n.Families {
		if marked[f.Node] {
			next.Variables[f.Node].Observed = true
			next.Families[i] = Family{Node: f.Node, Title: f.Title, CPD: cpd.Given{}, Shape: cpd.Shape{Columns: f.Shape.Columns, Cases: 1}}
		}
	}
	return &next
}
