package start

import (
	"cmp"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Children lists the other nodes with evidence that depend on node.
func Children(net *network.Network, data *evidence.Data, node int) []int {
	var list []int
	for child := range net.Nodes() {
		if child != node && !data.Series[child].Empty() && lagOf(&net.Families[OwnFamily(net, child)], node) >= 0 {
			list = append(list, child)
		}
	}
	return list
}

func (s *Guess) openChildren(node int) []int {
	return slices.DeleteFunc(Children(s.net, s.rough, node), func(child int) bool { return !s.open[OwnFamily(s.net, child)] })
}

// OwnFamily returns the last family that was declared for a node.
func OwnFamily(net *network.Network, node int) int {
	declared := net.Variables[node].Declared()
	return declared[len(declared)-1]
}

// lagOf returns the first lag at which a family has node as a parent, or -1.
func lagOf(f *network.Family, node int) int {
	if i := slices.IndexFunc(f.Parents, func(p network.Parent) bool { return p.Variable == node }); i >= 0 {
		return f.Parents[i].Lag
	}
	return -1
}

// Profiles returns what a child does under each state of a discrete parent, where its regressors
// are all x: the mean and sd of each column, or its mean state number and each state's probability.
// They are summed over the states of its other parents.
func Profiles(net *network.Network, node, child int, x float64) [][]float64 {
	f := &net.Families[OwnFamily(net, child)]
	position := slices.IndexFunc(f.Discrete, func(p network.Parent) bool { return p.Variable == node })
	dim := len(f.Shape.Columns)
	profiles := make([][]float64, len(net.Variables[node].States))
	for state := range profiles {
		profiles[state] = make([]float64, max(2*dim, 2+len(f.Shape.States)))
	}
	regressors := slices.Repeat([]float64{x}, len(f.Shape.Regressors))
	missing := slices.Repeat([]float64{math.NaN()}, dim)
	means := make([]float64, dim)
	variances := make([]float64, dim)
	probs := make([]float64, len(f.Shape.States))
	for c := range f.Shape.Cases {
		profile := profiles[net.CaseStates(f, c)[position]]
		switch d := f.CPD.(type) {
		case cpd.Discrete:
			d.Probs(probs, c, regressors)
			for state, p := range probs {
				profile[0] += float64(state) * p
				profile[2+state] += p
			}
		case cpd.Continuous:
			d.Complete(means, variances, c, regressors, missing)
			for column, mean := range means {
				profile[2*column] += mean
				profile[2*column+1] += math.Sqrt(variances[column])
			}
		}
	}
	return profiles
}

// OrderByChild lists a node's states in order of a child's mean first column and then
// its spread, or of its mean state number.
func OrderByChild(net *network.Network, node, child int) []int {
	return orderOf(Profiles(net, node, child, 0))
}

func orderOf(profiles [][]float64) []int {
	order := make([]int, len(profiles))
	for state := range order {
		order[state] = state
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.CompareFunc(profiles[a], profiles[b], cmp.Compare) })
	return order
}
