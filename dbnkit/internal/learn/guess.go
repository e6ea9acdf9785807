package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// guess makes the data roughly complete: soft evidence hardened, partly missing
// vectors filled with the columns' means, and hidden nodes from their children.
func (s *starter) guess() {
	net := s.net
	s.rough = &evidence.Data{Bounds: s.rough.Bounds, Series: slices.Clone(s.rough.Series)}
	var waiting []int
	for _, node := range slices.Backward(net.Order(net.MaxLag)) {
		v, series := &net.Variables[node], &s.rough.Series[node]
		switch {
		case series.Soft != nil:
			series.States, series.Soft = harden(series, len(v.States), s.rough.Steps()), nil
		case series.Values != nil && !series.Complete:
			series.Values = fillPartial(series.Values, len(v.Columns))
		}
		if !v.Observed && !series.Complete {
			waiting = append(waiting, node)
		}
	}
	for len(waiting) > 0 {
		// A node whose children have no values yet comes last, and is made up.
		next := max(0, slices.IndexFunc(waiting, func(node int) bool { return len(children(net, s.rough, node)) > 0 }))
		if node := waiting[next]; net.Variables[node].Discrete() {
			s.guessStates(node)
		} else {
			s.guessValues(node)
		}
		waiting = slices.Delete(waiting, next, next+1)
	}
}

// guessStates clusters what the blank children show. Where a child has numbers,
// they give the states their meaning, which a clustering would contradict.
func (s *starter) guessStates(node int) {
	series, k := &s.rough.Series[node], len(s.net.Variables[node].States)
	blank := blankChildren(s.net, s.rough, node)
	switch {
	case series.Empty() && leftToRight(s.net, node):
		series.States = equalSegments(s.rough.Bounds, k)
	case len(blank) == 0 || series.Empty() && len(blank) < len(children(s.net, s.rough, node)):
		series.States = s.wander(series.States, k)
	default:
		unlabelled, shown := series.Empty(), s.shown(node, blank)
		if s.net.Variables[node].Lag > 0 {
			shown = s.viewed(shown, k)
		}
		series.States = s.cluster(shown, k, series.States)
		if unlabelled && s.restart == 0 {
			s.matchDynamics(node, series.States)
		}
		for _, child := range blank {
			left := s.unexplained[child]
			means := groupMeans(left, k, series.States)
			for step, state := range series.States {
				floats.Sub(left.at(step), means[state])
			}
		}
	}
}

// wander fills in states at random, each staying for a while.
func (s *starter) wander(known []int32, k int) []int32 {
	states := make([]int32, s.rough.Steps())
	for step := range states {
		switch {
		case known != nil && known[step] >= 0:
			states[step] = known[step]
		case step == 0 || s.rng.IntN(5) == 0:
			states[step] = int32(s.rng.IntN(k))
		default:
			states[step] = states[step-1]
		}
	}
	return states
}

func harden(series *evidence.Series, size, steps int) []int32 {
	batch, states := cpd.Batch{States: series.States, Soft: series.Soft}, make([]int32, steps)
	for step := range states {
		states[step] = batch.State(step)
		if batch.SoftRow(step, size) != nil {
			states[step] = int32(floats.MaxIdx(batch.SoftRow(step, size)))
		}
	}
	return states
}

// columnMoments returns the mean and standard deviation of the values present in a column.
func columnMoments(values []float64, column, dim int) (mean, sd float64) {
	var n, scatter float64
	for at := column; at < len(values); at += dim {
		if gap := values[at] - mean; !math.IsNaN(gap) {
			n++
			mean += gap / n
			scatter += gap * (values[at] - mean)
		}
	}
	return mean, math.Sqrt(scatter / max(1, n))
}

func fillPartial(values []float64, dim int) []float64 {
	means := make([]float64, dim)
	for d := range means {
		means[d], _ = columnMoments(values, d, dim)
	}
	filled := slices.Clone(values)
	for row := range slices.Chunk(filled, dim) {
		if !slices.ContainsFunc(row, func(x float64) bool { return !math.IsNaN(x) }) {
			continue
		}
		for d, x := range row {
			if math.IsNaN(x) {
				row[d] = means[d]
			}
		}
	}
	return filled
}

// children lists the other nodes with evidence that depend on node.
func children(net *network.Network, data *evidence.Data, node int) []int {
	var list []int
	for child := range net.Nodes() {
		if child != node && !data.Series[child].Empty() && lagOf(ownFamily(net, child), node) >= 0 {
			list = append(list, child)
		}
	}
	return list
}

func blankChildren(net *network.Network, data *evidence.Data, node int) []int {
	return slices.DeleteFunc(children(net, data, node), func(child int) bool { return ownFamily(net, child).Blank == nil })
}

// ownFamily returns the last family that was declared for a node.
func ownFamily(net *network.Network, node int) *network.Family {
	declared := net.Variables[node].Declared()
	return &net.Families[declared[len(declared)-1]]
}

// lagOf returns the first lag at which a family has node as a parent, or -1.
func lagOf(f *network.Family, node int) int {
	if i := slices.IndexFunc(f.Parents, func(p network.Parent) bool { return p.Variable == node }); i >= 0 {
		return f.Parents[i].Lag
	}
	return -1
}
