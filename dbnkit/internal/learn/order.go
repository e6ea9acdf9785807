package learn

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// sortStates numbers the states that nothing tells apart, those of an unlabelled
// hidden node whose distributions were all blank, by the mean of its first
// child. It also words the notes, whose cases move with the states.
func sortStates(declared, fitted *network.Network, data *evidence.Data, notes []note) (*network.Network, []string, error) {
	ranks := make([][]int, len(fitted.Variables)) // the new place of each state; nil to keep them
	for node, v := range declared.Nodes() {
		involved := func(f network.Family) bool {
			return f.Node == node || slices.ContainsFunc(f.Parents, func(p network.Parent) bool { return p.Variable == node })
		}
		pinned := slices.ContainsFunc(declared.Families, func(f network.Family) bool { return involved(f) && !f.Carried && !symmetric(&f) })
		if children := blankChildren(declared, data, node); v.Discrete() && data.Series[node].Empty() && !pinned && len(children) > 0 {
			ranks[node] = rankByChild(fitted, node, children[0])
		}
	}
	if !slices.ContainsFunc(ranks, func(rank []int) bool { return !slices.IsSorted(rank) }) {
		clear(ranks)
	}
	moved := func(f *network.Family, c int) int {
		to := 0
		for i, state := range fitted.CaseStates(f, c) {
			if rank := ranks[f.Discrete[i].Variable]; rank != nil {
				state = rank[state]
			}
			to = to*len(fitted.Variables[f.Discrete[i].Variable].States) + state
		}
		return to
	}
	var texts []string
	for _, n := range notes {
		f := &fitted.Families[n.family]
		texts = append(texts, fitted.Place(f, moved(f, n.Case))+": "+n.Text)
	}
	if !slices.ContainsFunc(ranks, func(rank []int) bool { return rank != nil }) {
		return fitted, texts, nil
	}
	distributions := make([]cpd.CPD, len(fitted.Families))
	for i := range fitted.Families {
		f := &fitted.Families[i]
		distributions[i] = f.CPD
		if !symmetric(&declared.Families[i]) {
			continue
		}
		var err error
		sorted := f.CPD.Spec()
		sorted.Learning = f.Learning
		if distributions[i], err = cpd.New(permuted(sorted, ranks[f.Node], func(c int) int { return moved(f, c) }), f.Shape); err != nil {
			return nil, nil, fitted.Blame(f, err)
		}
	}
	return fitted.With(distributions), texts, nil
}

// symmetric reports whether a declaration is blank, and treats all states alike.
func symmetric(f *network.Family) bool {
	_, mixture := f.CPD.(*cpd.Mixture)
	singlesOut := func(entry string) bool { return strings.Contains(entry, "|") || strings.HasPrefix(entry, "p(") }
	return f.Blank != nil && (mixture || closedForm(f.CPD)) && f.Learning.Shared == "" && f.Learning.Prior.Counts == nil &&
		!slices.ContainsFunc(slices.Concat(f.Learning.Fixed, f.Learning.Tied), singlesOut)
}

// rankByChild orders a node's states by the child's mean first column and then its
// variance, or by its mean state number.
func rankByChild(net *network.Network, node, child int) []int {
	f := ownFamily(net, child)
	position := slices.IndexFunc(f.Discrete, func(p network.Parent) bool { return p.Variable == node })
	keys := make([]float64, len(net.Variables[node].States))
	spreads := make([]float64, len(net.Variables[node].States))
	dim, x := len(f.Shape.Columns), make([]float64, len(f.Shape.Regressors))
	mean := make([]float64, dim)
	variance := make([]float64, dim)
	probs := make([]float64, len(f.Shape.States))
	for c := range f.Shape.Cases {
		key := &keys[net.CaseStates(f, c)[position]]
		switch d := f.CPD.(type) {
		case cpd.Discrete:
			d.Probs(probs, c, x)
			for state, p := range probs {
				*key += float64(state) * p
			}
		case cpd.Continuous:
			d.Complete(mean, variance, c, x, slices.Repeat([]float64{math.NaN()}, dim))
			*key += mean[0]
			spreads[net.CaseStates(f, c)[position]] += variance[0]
		}
	}
	order := make([]int, len(keys))
	for state := range order {
		order[state] = state
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(spreads[a], spreads[b])) })
	ranks := make([]int, len(order))
	for rank, state := range order {
		ranks[state] = rank
	}
	return ranks
}

func permuted(s model.CPD, stateRanks []int, caseRank func(int) int) model.CPD {
	for c := 0; stateRanks != nil && c < len(s.Probs); c++ {
		s.Probs[c] = rearranged(s.Probs[c], func(state int) int { return stateRanks[state] })
	}
	s.Probs, s.Cases, s.Mixtures = rearranged(s.Probs, caseRank), rearranged(s.Cases, caseRank), rearranged(s.Mixtures, caseRank)
	return s
}

func rearranged[T any](items []T, place func(int) int) []T {
	moved := slices.Clone(items)
	for i, item := range items {
		moved[place(i)] = item
	}
	return moved
}
