package approx

import (
	"maps"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/partition"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// tight is the log odds ratio from which two nodes all but decide each other's state. Apart, they
// trap mean field and a sampler in one explanation, and belief propagation counts its own echo as evidence.
const tight = 4

// joinTight joins the hidden nodes that a distribution couples tightly, the tightest first, while a
// cluster stays small. It reads no data, so a stream has the same clusters. It reports whether it joined any.
func joinTight(p partition.Classes, net *network.Network) bool {
	strengths := map[[2]int]float64{}
	for i := range net.Families {
		f := &net.Families[i]
		axes := append(slices.Clone(f.Discrete), network.Parent{Variable: f.Node})
		var logs []float64
		for j, b := range axes {
			for k, a := range axes[:j] {
				if a.Variable == b.Variable || !hiddenState(net, a.Variable) || !hiddenState(net, b.Variable) {
					continue
				}
				if logs == nil {
					logs = typicalLogs(f)
				}
				pair := [2]int{min(a.Variable, b.Variable), max(a.Variable, b.Variable)}
				strengths[pair] = max(strengths[pair], interaction(net, axes, logs, k, j))
			}
		}
	}
	maps.DeleteFunc(strengths, func(_ [2]int, strength float64) bool { return strength < tight })
	return joinWhileSmall(p, net, strengths)
}

func hiddenState(net *network.Network, node int) bool {
	return net.Variables[node].Discrete() && !net.Variables[node].Observed
}

// typicalLogs returns, for each case, the log probability of each state, or the log density at
// the first case's mean. Regressors are 0. It is empty where that would be costly or meaningless.
func typicalLogs(f *network.Family) []float64 {
	const mostCells, least = 1 << 16, -50
	cases := f.Shape.Cases
	states := len(f.Shape.States)
	dim := len(f.Shape.Columns)
	x, logs := make([]float64, len(f.Shape.Regressors)), []float64{}
	_, softmax := f.CPD.(*cpd.Softmax)
	if cases*states > mostCells {
		return logs
	}
	switch d := f.CPD.(type) {
	case *cpd.Gaussian, *cpd.Mixture:
		if evaluator, err := d.NewEvaluator(); err == nil {
			y := make([]float64, dim)
			d.(cpd.Continuous).Complete(y, make([]float64, dim), 0, x, slices.Repeat([]float64{math.NaN()}, dim))
			logs = make([]float64, simd.Pad(cases))
			evaluator.LogLikelihoods(logs, cpd.Batch{Steps: 1, Values: y, Complete: true, Regressors: x})
			return logs[:cases]
		}
	case cpd.Discrete:
		for c := 0; c < cases && (softmax || len(x) == 0); c++ {
			logs = append(logs, make([]float64, states)...)
			d.Probs(logs[c*states:], c, x)
		}
		for i, p := range logs {
			logs[i] = max(least, math.Log(p))
		}
	}
	return logs
}

// interaction returns the largest log odds ratio between two axes of a table, against the first one's first state.
func interaction(net *network.Network, axes []network.Parent, logs []float64, first, second int) (largest float64) {
	size := func(axis int) int { return max(1, len(net.Variables[axes[axis].Variable].States)) }
	strides := slices.Repeat([]int{1}, len(axes))
	for axis := len(axes) - 2; axis >= 0; axis-- {
		strides[axis] = strides[axis+1] * size(axis+1)
	}
	for cell := range logs {
		if cell/strides[second]%size(second) > 0 {
			continue
		}
		back := cell / strides[first] % size(first) * strides[first]
		low := math.Inf(1)
		high := math.Inf(-1)
		for state := range size(second) {
			at := cell + state*strides[second]
			low, high = min(low, logs[at]-logs[at-back]), max(high, logs[at]-logs[at-back])
		}
		largest = max(largest, high-low)
	}
	return largest
}
