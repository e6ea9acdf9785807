package objective_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/simulate"
	"github.com/dbnkit/dbn/dbnkit/internal/learn/objective"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/oracle"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// builder declares a model a piece at a time.
type builder struct{ model.Declaration }

func (b *builder) param(value float64, positive bool) string {
	p := model.Param{Name: fmt.Sprint("p", len(b.Params)), Value: value}
	if positive {
		p = p.Above(0)
	}
	b.Params[p.Name] = p
	return p.Name
}

func (b *builder) pick(values ...float64) string {
	text := "pick(s"
	for _, value := range values {
		text += ", " + b.param(value, true)
	}
	return text + ")"
}

func (b *builder) regression() string {
	var terms []string
	for _, input := range b.Inputs {
		terms = append(terms, b.param(0.1, false)+"*"+input)
	}
	return strings.Join(terms, " + ")
}

func formula(dist string, args ...string) model.CPD {
	d := model.CPD{Kind: model.KindFormula, Formulas: model.Formulas{Dist: dist, Args: map[string]string{}}}
	for i := 0; i < len(args); i += 2 {
		d.Args[args[i]] = args[i+1]
	}
	return d
}

func (b *builder) observe(d model.CPD) {
	b.Nodes = append(b.Nodes, model.Node{Name: fmt.Sprint("y", len(b.Nodes)), Observed: true, CPD: d})
}

// chain adds a sticky state, whose transitions may depend on the inputs.
func (b *builder) chain(states int, softmax bool) {
	node := model.Node{Name: "s", CPD: model.CPD{Kind: model.KindTable, Parents: []string{"s[t-1]"}}}
	for from := range states {
		node.States = append(node.States, fmt.Sprint("s", from))
		row, logits := make([]float64, states), model.Logits{Bias: make([]float64, states)}
		for to := range row {
			row[to] = 0.2 / float64(states)
			logits.Weights = append(logits.Weights, []float64{0.2 * float64(to), -0.1 * float64(to)})
		}
		row[from] += 0.8
		logits.Bias[from] = 2
		node.CPD.Probs = append(node.CPD.Probs, row)
		node.CPD.Logits = append(node.CPD.Logits, logits)
	}
	node.Initial = model.Initial{{Kind: model.KindTable, Probs: node.CPD.Probs[:1]}}
	if softmax {
		node.CPD = model.CPD{Kind: model.KindSoftmax, Parents: append(node.CPD.Parents, b.Inputs...), Choice: node.CPD.Choice}
	} else {
		node.CPD.Logits = nil
	}
	b.Nodes = append(b.Nodes, node)
}

var workloads = []struct {
	name         string
	rows, inputs int
	build        func(b *builder)
}{
	{"movement", 5000, 2, func(b *builder) {
		b.chain(3, true)
		b.observe(formula("gamma", "shape", b.pick(1, 2, 4), "rate", b.pick(5, 2, 1)))
		b.observe(formula("vonmises", "mean", b.pick(3, 0.1, 0.1), "kappa", b.pick(0.5, 1, 4)))
	}},
	{"counts", 5000, 0, func(b *builder) {
		b.chain(4, false)
		for column := range 10 {
			b.observe(formula("poisson", "rate", b.pick(1, 2+float64(column%3), 5, 8)))
		}
	}},
	{"level", 200, 18, func(b *builder) {
		step := formula("normal", "mean", "level[t-1]", "sd", b.param(0.3, true))
		b.Nodes = append(b.Nodes, model.Node{Name: "level", Initial: model.Initial{formula("normal", "mean", "0", "sd", "10")}, CPD: step})
		b.observe(formula("normal", "mean", "level + "+b.regression(), "sd", b.param(1, true)))
	}},
	{"regimes", 300, 8, func(b *builder) {
		b.chain(2, false)
		b.observe(formula("poisson", "rate", fmt.Sprintf("exp(pick(s, %s + %s, %s + %s))", b.param(0, false), b.regression(), b.param(2, false), b.regression())))
	}},
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func simulated(net *network.Network, rows int) *engine.Job {
	c := oracle.Case{Net: net, Data: &evidence.Data{Bounds: []int{0, rows}, Series: make([]evidence.Series, len(net.Variables))}}
	rng := task.Random(1, 0)
	for _, input := range net.Inputs() {
		c.Data.Series[input].Complete = true
		for range rows {
			c.Data.Series[input].Values = append(c.Data.Series[input].Values, rng.NormFloat64())
		}
	}
	must(0, simulate.Run(c.Job(""), &engine.Output{}))
	c.Data.Series[0] = evidence.Series{}
	return c.Job(engine.Score)
}

// BenchmarkObjective times, from a vector: a likelihood alone, one with its gradient, and an E-step with the named
// parameters' M-step. It also times the work that is done once.
func BenchmarkObjective(b *testing.B) {
	for _, w := range workloads {
		declared := builder{model.Declaration{Params: map[string]model.Param{}}}
		for i := range w.inputs {
			declared.Inputs = append(declared.Inputs, fmt.Sprint("u", i))
		}
		w.build(&declared)
		job := simulated(must(network.Compile(declared.Declaration)), w.rows)
		likelihood, space := must(objective.New(*job, plan.Auto)), must(free.Of(job.Net))
		gradient := make([]float64, len(space.Start))
		run := func(name string, work func(net *network.Network)) {
			b.Run(w.name+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					work(must(space.At(space.Start)))
				}
			})
		}
		run("value", func(net *network.Network) { must(likelihood.Value(net)) })
		run("gradient", func(net *network.Network) { must(likelihood.AddGradient(gradient, space, space.Start, net)) })
		run("expect", func(net *network.Network) { must(likelihood.Expect(net)) })
		run("new", func(*network.Network) { must(objective.New(*job, plan.Auto)) })
	}
}
