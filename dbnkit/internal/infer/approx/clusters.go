package approx

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/partition"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// openBK returns the Boyen-Koller engine, which is assumed density filtering (Boyen and
// Koller 1998). Each step is exact, and then forgets how the clusters depend on each
// other. It smooths by expectation propagation: passes back and forth, each of which
// redoes that forgetting in the light of the other.
func openBK(b base) (engine.Engine, error) {
	job := b.Job
	clusters, err := givenClusters(job)
	if err != nil {
		return nil, err
	}
	if job.Clusters == nil {
		growClusters(clusters, job.Net)
	}
	e, err := newStepwise(b, clusterOf(clusters), newElimination)
	if errors.Is(err, errLargeStep) && len(job.Clusters) == 0 {
		e, err = newStepwise(b, func(v factor.Var) factor.Var { return v }, newElimination)
	}
	if err != nil {
		return nil, err
	}
	e.method = "Boyen-Koller: each step exactly, then the belief as a product over clusters of nodes"
	return e, nil
}

// givenClusters returns the user's clusters, with every other node on its own.
func givenClusters(job *engine.Job) (partition.Classes, error) {
	p, listed := partition.New(len(job.Net.Variables)), map[int]bool{}
	for _, names := range job.Clusters {
		first := -1
		for _, name := range names {
			node, err := job.Net.Find(name)
			switch {
			case err != nil:
				return nil, fmt.Errorf("option Clusters: %w", err)
			case !job.Net.Variables[node].Discrete():
				return nil, fmt.Errorf("option Clusters: node %q is not discrete", name)
			case listed[node]:
				return nil, fmt.Errorf("option Clusters: node %q is listed twice", name)
			case first < 0:
				first = node
			}
			listed[node] = true
			p.Join(first, node)
		}
	}
	return p, nil
}

// clusterOf names each variable's cluster by its first variable.
func clusterOf(p partition.Classes) func(factor.Var) factor.Var {
	return func(v factor.Var) factor.Var { return factor.Var{Variable: p.Of(v.Variable)} }
}

// growClusters joins the hidden nodes that share the most families. It looks at the graph
// alone, so that the clusters are the same for any data and throughout a fit.
func growClusters(p partition.Classes, net *network.Network) {
	shared := map[[2]int]float64{}
	for _, v := range net.Nodes() {
		f := &net.Families[last(v.Families)]
		var members []int
		for _, parent := range append(slices.Clone(f.Discrete), network.Parent{Variable: f.Node}) {
			if hiddenState(net, parent.Variable) {
				members = append(members, parent.Variable)
			}
		}
		slices.Sort(members)
		members = slices.Compact(members)
		for i, b := range members {
			for _, a := range members[:i] {
				shared[[2]int{a, b}]++
			}
		}
	}
	joinWhileSmall(p, net, shared)
}

// joinWhileSmall joins pairs of nodes, those of the highest rank first, unless a cluster's table would grow past its limit.
func joinWhileSmall(p partition.Classes, net *network.Network, ranks map[[2]int]float64) (joined bool) {
	const mostCells = 16
	depths, cells := slices.Repeat([]int{1}, len(p)), slices.Repeat([]float64{1}, len(p))
	for _, v := range net.Nodes() {
		for _, parent := range net.Families[last(v.Families)].Discrete {
			depths[parent.Variable] = max(depths[parent.Variable], parent.Lag)
		}
	}
	for node, depth := range depths {
		if hiddenState(net, node) {
			cells[p.Of(node)] *= math.Pow(float64(len(net.Variables[node].States)), float64(depth))
		}
	}
	order := func(a, b [2]int) int { return cmp.Or(cmp.Compare(ranks[b], ranks[a]), a[1]-b[1], a[0]-b[0]) }
	for _, pair := range slices.SortedFunc(maps.Keys(ranks), order) {
		if a, b := p.Of(pair[0]), p.Of(pair[1]); a != b && cells[a]*cells[b] <= mostCells {
			p.Join(a, b)
			cells[p.Of(a)], joined = cells[a]*cells[b], true
		}
	}
	return joined
}
