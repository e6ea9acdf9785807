package dbnkit

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"github.com/dbnkit/dbn/dbnkit/internal/result/query"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/oracle"
)

// randomCall returns the first sequence of a random case, as a model, a frame and the options that read it.
func randomCall(t *testing.T, seed int, shape oracle.Shape) (oracle.Case, *Model, dataframe.DataFrame, []Option) {
	t.Helper()
	c := oracle.Random(seed, shape)
	c = c.Steps(0, c.Data.Bounds[1])
	var columns frame.Frame
	var options []Option
	for i, v := range c.Net.Variables {
		s := c.Data.Series[i]
		if s.Values != nil {
			columns = append(columns, frame.Floats(v.Name, s.Values))
		}
		if s.States != nil {
			labels := frame.NewStrings(v.Name, len(s.States))
			for row, state := range s.States {
				if state >= 0 {
					labels.Strings[row].Value = v.States[state]
				}
			}
			if columns = append(columns, labels); !v.Observed {
				options = append(options, Labels(v.Name))
			}
		}
		for state := 0; s.Soft != nil && state < len(v.States); state++ {
			soft := make([]float64, c.Data.Steps())
			for row := range soft {
				soft[row] = s.Soft[row*len(v.States)+state]
			}
			columns = append(columns, frame.Floats(v.Name+"="+v.States[state], soft))
		}
	}
	return c, &Model{net: c.Net}, columns.Gota(), options
}

func discreteNodes(net *network.Network) (nodes []int) {
	for node, v := range net.Nodes() {
		if v.Discrete() {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func expectGap(t *testing.T, what any, got, want []float64) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if math.IsNaN(got[i]) && math.IsNaN(want[i]) {
			got[i], want[i] = 0, 0
		}
	}
	if gap := oracle.Gap(got, want); !(gap <= 1e-10) {
		t.Errorf("%v: got %v, want %v", what, got, want)
	}
}

func TestJointEqualsEnumeration(t *testing.T) {
	for seed := range 80 {
		c, m, obs, options := randomCall(t, seed, oracle.Shape{Paths: 200})
		nodes := discreteNodes(c.Net)
		a, b := network.Parent{Variable: nodes[seed%len(nodes)], Lag: seed % 3}, network.Parent{Variable: nodes[0]}
		if a == b {
			continue
		}
		names := query.Combinations(c.Net, []network.Parent{a, b})
		want, loglik := make([][]float64, len(names)), c.Score()[0]
		for i := range want {
			want[i] = make([]float64, c.Data.Steps())
			simd.Fill(want[i][:min(a.Lag, len(want[i]))], math.NaN())
		}
		c.Each(func(w oracle.World, logProb float64) {
			for step := a.Lag; step < c.Data.Steps(); step++ {
				want[w.State(a.Variable, step-a.Lag)*len(c.Net.Variables[b.Variable].States)+w.State(b.Variable, step)][step] += math.Exp(logProb - loglik)
			}
		})
		for _, way := range []Option{Engine("auto"), Engine("direct"), Lag(10)} {
			got := Must(Smooth(m, obs, append(options, way, Joint(c.Net.ParentName(a), c.Net.ParentName(b)))...))
			for i, name := range names {
				expectGap(t, fmt.Sprint(seed, way.name, name), got.Col(name).Float(), slices.Clone(want[i]))
			}
		}
	}
}

// The truncated product: each intervened step's factor is left out.
func TestDoEqualsEnumeration(t *testing.T) {
	for seed := range 80 {
		c, m, obs, options := randomCall(t, seed, oracle.Shape{Paths: 200, Positive: true})
		nodes := discreteNodes(c.Net)
		node := nodes[seed%len(nodes)]
		v, orders, set := &c.Net.Variables[node], make([]string, c.Data.Steps()), map[int]int{}
		for step := seed % 2; step < len(orders); step += 2 {
			if set[step] = (seed + step) % len(v.States); c.Data.Series[node].States != nil && c.Data.Series[node].States[step] >= 0 {
				set[step] = int(c.Data.Series[node].States[step])
			}
			orders[step] = v.States[set[step]]
		}
		total, first := 0.0, make([]float64, len(orders))
		c.Each(func(w oracle.World, logProb float64) {
			p, probs := math.Exp(logProb), make([]float64, len(v.States))
			for step, state := range set {
				if w.State(node, step) != state {
					return
				}
				f, _, which := w.Family(node, step)
				f.CPD.(cpd.Discrete).Probs(probs, which, nil)
				p /= probs[state]
			}
			for step := range first {
				if w.State(nodes[0], step) == 0 {
					first[step] += p
				}
			}
			total += p
		})
		floats.Scale(1/total, first)
		obs = obs.Mutate(series.New(orders, series.String, "order"))
		options = append(options, Do(v.Name, "order"))
		shown := c.Net.Variables[nodes[0]].Name
		for _, way := range []Option{Engine("auto"), Engine("direct"), Lag(10)} {
			expectGap(t, seed, Must(Smooth(m, obs, append(options, way, Nodes(shown))...)).Col(shown+"=a").Float(), first)
		}
		expectGap(t, seed, Must(Score(m, obs, options...)).Col("loglik").Float(), []float64{math.Log(total)})
	}
}

func TestForwardTimesBackwardIsThePosterior(t *testing.T) {
	checked := 0
	for seed := range 100 {
		c, m, obs, options := randomCall(t, seed, oracle.Shape{Paths: 200, Extreme: seed%4 == 3})
		got, err := ForwardBackward(m, obs, options...)
		if err != nil && strings.Contains(err.Error(), "no unknown node links") {
			continue
		}
		Check(err)
		for step := c.Net.MaxLag; step < c.Data.Steps(); step++ {
			var forward, both []float64
			for _, name := range got.Names() {
				if states, ok := strings.CutPrefix(name, "logalpha"); ok {
					forward = append(forward, got.Col(name).Float()[step])
					both = append(both, forward[len(forward)-1]+got.Col("logbeta" + states).Float()[step])
				}
			}
			checked++
			expectGap(t, seed, []float64{floats.LogSumExp(forward), floats.LogSumExp(both)}, append(c.Steps(0, step+1).Score(), c.Score()...))
		}
	}
	if checked < 30 {
		t.Errorf("only %d steps were checked", checked)
	}
}

func newTestModel(t *testing.T, parts ...Part) *Model {
	t.Helper()
	m, err := NewModel(parts...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestStationaryEqualsADistantForecast(t *testing.T) {
	for seed := range 40 {
		c := oracle.Random(seed, oracle.Shape{Positive: true, Nodes: 4, Lag: 2})
		declared := c.Net.Spec()
		declared.Inputs, declared.Nodes = nil, slices.DeleteFunc(declared.Nodes, func(n Node) bool { return n.States == nil })
		for i := range declared.Nodes {
			declared.Nodes[i].Observed = false
		}
		m, err := compile(declared)
		Check(err)
		got, far := Must(Stationary(m)), Must(Predict(m, dataframe.LoadRecords([][]string{{"t"}, {"1"}}), 2000))
		for _, name := range got.Names() {
			expectGap(t, fmt.Sprint(seed, name), got.Col(name).Float(), far.Col(name).Float()[1999:])
		}
	}
}

func TestStationaryOfContinuousNodes(t *testing.T) {
	step := func(weight float64) Node {
		return Scalar("x").Starts(Gaussian([]Normal{{Mean: []float64{0}, Var: []float64{1}}})).
			Follows(Gaussian([]Normal{{Mean: []float64{1}, Weights: [][]float64{{weight}}, Var: []float64{1}}}, "x[t-1]"))
	}
	got := Must(Stationary(newTestModel(t, step(0.99))))
	expectGap(t, "AR(1)", append(got.Col("x.mean").Float(), got.Col("x.sd").Float()...), []float64{100, math.Sqrt(1 / (1 - 0.99*0.99))})
	for _, weight := range []float64{1, -1, 3} {
		if _, err := Stationary(newTestModel(t, step(weight))); err == nil || strings.Contains(err.Error(), "internal") {
			t.Errorf("weight %v: got %v, want a refusal", weight, err)
		}
	}
}

func machine(t *testing.T) *Model {
	return newTestModel(t, Inputs("load"),
		Discrete("make", "old", "new").Once().Follows(Table([][]float64{{0.5, 0.5}})),
		Discrete("gear", "10", "20").Starts(Table([][]float64{{0.5, 0.5}, {0.1, 0.9}}, "make")).
			Follows(Softmax([]Logits{{Bias: []float64{1, 0}, Weights: [][]float64{{0}, {1}}}, {Bias: []float64{0, 1}, Weights: [][]float64{{0}, {1}}}}, "gear[t-1]", "load")),
		Scalar("heat").Observe().Follows(Gaussian([]Normal{{Mean: []float64{0}, Var: []float64{1}}, {Mean: []float64{3}, Var: []float64{1}}}, "gear")))
}

func csvFrame(text string) dataframe.DataFrame { return Must(ParseCSV(strings.NewReader(text))) }

func TestDoInTheFutureAndOnEveryKindOfNode(t *testing.T) {
	m, obs := machine(t), csvFrame("heat,load,brand\n3,0,\n2.5,1,old\n")
	future := csvFrame("load,shift\n0,10\n0,\n")
	got := Must(Predict(m, obs, 2, Future(future), Do("gear", "shift"), Moments()))
	p := 1 / (1 + math.E)
	expectGap(t, "softmax", got.Col("gear=20").Float(), []float64{0, p})
	expectGap(t, "moments", append(got.Col("gear.mean").Float(), got.Col("gear.sd").Float()...), []float64{10, 10 + 10*p, 0, 10 * math.Sqrt(p*(1-p))})
	expectGap(t, "simulated", Must(Simulate(m, 1, Sequences(20), Future(future.Subset(0)), Do("gear", "shift"))).Col("gear").Float(), slices.Repeat([]float64{10}, 20))
	expectGap(t, "static", Must(Smooth(m, obs, Do("make", "brand"))).Col("make=old").Float(), []float64{1, 1})
	expectGap(t, "scalar", Must(Smooth(m, obs, Do("heat", "heat"))).Col("make=old").Float(), []float64{0.5, 0.5})
	if path := Must(Decode(m, obs, Do("make", "brand"))); !slices.Equal(path.Names(), []string{"t", "make", "gear", "logprob"}) {
		t.Errorf("Decode has columns %v", path.Names())
	}
}

func TestQueriesRefuseWithTheCause(t *testing.T) {
	m, obs := machine(t), csvFrame("heat,load,brand,shift\n3,0,new,10\n2.5,1,old,30\n")
	for want, option := range map[string]Option{
		`no node "gears"`:           Joint("make", "gears"),
		`"heat" is continuous`:      Joint("make", "heat"),
		"named twice":               Joint("make", "make[t]"),
		"not written as":            Joint("make", "gear[t+1]"),
		"at least two":              Joint("make"),
		"row 2":                     Do("gear", "shift"),
		`"shifts"`:                  Do("gear", "shifts"),
		"only one state a sequence": Do("make", "brand"),
	} {
		if _, err := Smooth(m, obs, option); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
