// Package oracle makes seeded random networks with evidence, and answers them by
// plain enumeration. It is for tests of the engines, and shares no code with them.
package oracle

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/simulate"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Shape bounds a random case. The zero value allows every feature, at a size
// that enumerates in about a millisecond.
type Shape struct {
	Nodes, Steps, Lag int // at most; 5, 5 and 3 if 0
	// Paths bounds the combinations of a sequence's unknown states; 1,500 if 0.
	// Sequences are cut short to keep within it.
	Paths float64
	// Positive leaves out zeros in tables and static nodes, on which samplers and
	// variational engines get stuck.
	Positive bool
	// Extreme spreads probabilities and densities over hundreds of orders of magnitude.
	Extreme bool
	// Denormal makes some probabilities and likelihoods smaller than the least normal number.
	Denormal bool
}

type maker struct {
	Shape
	*rand.Rand
	nodes []model.Node
}

// Random returns the case of a seed. Its discrete nodes are hidden or observed,
// some static, with arcs within and across slices and other arcs in the first
// slices. It may have Gaussian children, with an input or their own past as
// parents. The evidence is hard, soft or missing, on hidden nodes too.
func Random(seed int, shape Shape) Case {
	m := maker{Shape: shape, Rand: task.Random(uint64(seed), 0)}
	m.Nodes, m.Steps, m.Lag, m.Paths = orElse(m.Nodes, 5), orElse(m.Steps, 5), orElse(m.Lag, 3), orElse(m.Paths, 1500)
	m.Lag = min(m.Lag, []int{0, 1, 1, 1, 1, 2, 2, m.Lag}[m.IntN(8)])
	net, err := network.Compile(m.model())
	if err != nil {
		panic(err)
	}
	c := Case{net, &evidence.Data{Bounds: []int{0}, Series: make([]evidence.Series, len(net.Variables))}}
	for range 1 + m.IntN(3) {
		c.Data.Bounds = append(c.Data.Bounds, c.Data.Steps()+1+m.IntN(m.Steps))
	}
	for range c.Data.Steps() {
		input := &c.Data.Series[len(net.Variables)-1]
		input.Values, input.Complete = append(input.Values, m.NormFloat64()), true
	}
	job := c.Job("")
	job.Seed = m.Uint64()
	if err := simulate.Run(job, &engine.Output{}); err != nil {
		panic(err)
	}
	for node := range net.Nodes() {
		m.obscure(c, node)
	}
	return c.shorten(m.Paths)
}

func orElse[T int | float64](value, fallback T) T {
	if value == 0 {
		return fallback
	}
	return value
}

func (m *maker) chance(p float64) bool { return m.Float64() < p }

func (m *maker) model() model.Declaration {
	for i := range 1 + m.IntN(m.Nodes) {
		states := []string{"a", "b", "c", "d"}[:[]int{1, 2, 2, 2, 2, 2, 2, 3, 3, 4}[m.IntN(10)]]
		m.nodes = append(m.nodes, model.Node{Name: fmt.Sprint("n", i), States: states, Observed: m.chance(0.5), Static: !m.Positive && m.chance(0.1)})
	}
	for i := range m.nodes {
		node := &m.nodes[i]
		parents, cases, lag := m.parents(i, m.Lag, node.Static)
		node.CPD = m.table(parents, cases, len(node.States))
		for slice := range min(lag, 1+m.IntN(2)) {
			parents, cases, _ = m.parents(i, slice, false)
			node.Initial = append(node.Initial, m.table(parents, cases, len(node.States)))
		}
	}
	all := slices.Clone(m.nodes)
	for i := 0; i < 2 && m.chance(0.35); i++ {
		all = append(all, m.sensor(fmt.Sprint("y", i)))
	}
	m.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return model.Declaration{Nodes: all, Inputs: []string{"u"}}
}

// parents draws up to three discrete parents, those in the same slice from the nodes before a given one.
func (m *maker) parents(before, reach int, static bool) (names []string, cases, largestLag int) {
	cases = 1
	for range m.IntN(5) {
		i, lag := m.IntN(len(m.nodes)), m.IntN(reach+1)
		name := fmt.Sprintf("%s[t-%d]", m.nodes[i].Name, lag)
		if len(names) < 3 && (lag > 0 || i < before) && (!static || lag == 0 && m.nodes[i].Static) && !slices.Contains(names, name) {
			names = append(names, name)
			cases = cases * len(m.nodes[i].States)
			largestLag = max(largestLag, lag)
		}
	}
	return names, cases, largestLag
}

func (m *maker) weight() float64 {
	if m.Denormal && m.chance(0.25) {
		return math.Exp(-709 - 30*m.Float64())
	}
	if m.Extreme && m.chance(0.4) {
		return math.Exp(-600 * m.Float64())
	}
	return 0.05 + m.Float64()
}

func (m *maker) table(parents []string, cases, states int) model.CPD {
	probs, zeros := make([][]float64, cases), !m.Positive && m.chance(0.25)
	for c := range probs {
		probs[c] = make([]float64, states)
		kept, sum := m.IntN(states), 0.0
		for state := range states {
			if state == kept || !zeros || m.chance(0.5) {
				probs[c][state] = m.weight()
			}
			sum += probs[c][state]
		}
		for state := range states {
			probs[c][state] /= sum
		}
	}
	return model.CPD{Kind: model.KindTable, Parents: parents, Probs: probs}
}

func (m *maker) sensor(name string) model.Node {
	gaussian := func(reach int, regressors ...string) (model.CPD, int) {
		parents, cases, lag := m.parents(len(m.nodes), reach, false)
		d := model.CPD{Kind: model.KindGaussian, Parents: append(parents, regressors...)}
		for range cases {
			normal := model.Normal{Mean: []float64{m.NormFloat64()}, Var: []float64{0.5 + m.Float64()}}
			if m.Extreme {
				normal.Mean[0] *= 30
			}
			if len(regressors) > 0 {
				normal.Weights = [][]float64{{m.NormFloat64()}}
			}
			d.Cases = append(d.Cases, normal)
		}
		return d, lag
	}
	node := model.Node{Name: name, Observed: true}
	regressors := [][]string{nil, {"u"}, {name + "[t-1]"}}[m.IntN(3)]
	var lag int
	node.CPD, lag = gaussian(m.Lag, regressors...)
	if lag > 0 || slices.Contains(regressors, name+"[t-1]") {
		first, _ := gaussian(0)
		node.Initial = model.Initial{first}
	}
	return node
}

// obscure turns a node's simulated values into evidence.
func (m *maker) obscure(c Case, node int) {
	v, series := &c.Net.Variables[node], &c.Data.Series[node]
	own := &c.Net.Families[v.Families[len(v.Families)-1]]
	if !v.Observed && m.chance(0.8) {
		*series = evidence.Series{}
		return
	}
	if m.chance(0.35) || slices.Contains(own.Continuous, network.Parent{Variable: node, Lag: 1}) {
		return
	}
	if v.Discrete() && !v.Static && m.chance(0.4) {
		series.Soft = slices.Repeat([]float64{math.NaN()}, c.Data.Steps()*len(v.States))
	}
	series.Complete = false
	for step := range c.Data.Steps() {
		switch {
		case m.chance(0.55):
		case !v.Discrete():
			series.Values[step] = math.NaN()
		default:
			if series.Soft != nil && m.chance(0.7) {
				for state := range v.States {
					series.Soft[step*len(v.States)+state] = m.weight()
				}
			}
			series.States[step] = -1
		}
	}
}

// shorten drops the steps of each sequence that take its paths past the limit, but never its first.
func (c Case) shorten(limit float64) Case {
	short := Case{c.Net, &evidence.Data{Bounds: []int{0}, Series: make([]evidence.Series, len(c.Data.Series))}}
	for sequence, first := range c.Data.Bounds[:c.Data.Sequences()] {
		end := first
		for paths := 1.0; end < c.Data.Bounds[sequence+1]; end++ {
			for node, v := range c.Net.Nodes() {
				if v.Discrete() && c.state(node, end) < 0 {
					paths *= float64(len(v.States))
				}
			}
			if paths > limit && end > first {
				break
			}
		}
		short.Append(c, first, end)
	}
	return short
}
