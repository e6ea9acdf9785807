package kalman

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/simulate"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/oracle"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// switchingCase is one sequence of a network whose first nodes are its binary modes.
type switchingCase struct {
	oracle.Case
	*testing.T
	modes int
}

func (c switchingCase) check(err error) {
	if c.Helper(); err != nil {
		c.Fatal(err)
	}
}

// From this seed on, some regimes move the state with singular noise.
const singularSeeds = 1000

// randomSwitching has one or two modes, which may be static, lagged, driven by an
// input or partly known; a vector and a scalar state; a vector sensor with gaps; an
// autoregressive sensor with gaps; and a discrete reading of a mode.
func randomSwitching(t *testing.T, seed, steps int) switchingCase {
	rng := task.Random(uint64(seed), 0)
	table := func(rows int, parents ...string) model.CPD {
		s := model.CPD{Kind: model.KindTable, Parents: parents}
		for range rows {
			p := 0.1 + 0.8*rng.Float64()
			s.Probs = append(s.Probs, []float64{p, 1 - p})
		}
		return s
	}
	gaussian := func(cases, dim, regressors int, parents ...string) model.CPD {
		s := model.CPD{Kind: model.KindGaussian, Parents: parents}
		for range cases {
			s.Cases = append(s.Cases, randomRegime(rng, dim, regressors))
		}
		return s
	}
	binary := []string{"0", "1"}
	nodes := []model.Node{model.Node{Name: "a", States: binary}.Starts(table(1)).Follows(table(2, "a[t-1]"))}
	switch seed % 5 {
	case 1:
		nodes[0] = nodes[0].Follows(table(4, "a[t-1]", "a[t-2]"))
	case 2:
		logits := []model.Logits{{Bias: []float64{1, 0}, Weights: [][]float64{{0}, {1}}}, {Bias: []float64{0, 1}, Weights: [][]float64{{0}, {-1}}}}
		nodes[0] = nodes[0].Follows(model.CPD{Kind: model.KindSoftmax, Parents: []string{"a[t-1]", "u"}, Choice: model.Choice{Logits: logits}})
	case 3:
		nodes = append(nodes, model.Node{Name: "b", States: binary}.Once().Follows(table(1)))
	case 4:
		nodes = append(nodes, model.Node{Name: "b", States: binary}.Follows(table(2, "a")))
	}
	c, last := switchingCase{T: t, modes: len(nodes)}, nodes[len(nodes)-1].Name
	nodes = append(nodes,
		model.Node{Name: "x", Columns: []string{"x1", "x2"}}.Starts(gaussian(2, 2, 0, "a")).Follows(gaussian(2, 2, 3, []string{"a", "a[t-1]"}[seed%2], "x[t-1]", "u")),
		model.Node{Name: "z"}.Starts(gaussian(1, 1, 0)).Follows(gaussian(2, 1, 3, last, "x", []string{"z[t-1]", "z[t-2]"}[seed/2%2])),
		model.Node{Name: "y", Columns: []string{"y1", "y2"}}.Observe().Follows(gaussian(2, 2, 3, last, "x", "z")),
		model.Node{Name: "w"}.Observe().Starts(gaussian(1, 1, 0)).Follows(gaussian(2, 1, 1, "a", "w[t-1]")),
		model.Node{Name: "lamp", States: binary}.Observe().Follows(table(2, "a")))
	if seed >= singularSeeds {
		nodes[c.modes].CPD.Cases[seed%2].Cov = [][]float64{{1, -0.5}, {-0.5, 0.25}}
		nodes[c.modes].CPD.Cases[seed/2%2].Cov = [][]float64{{0, 0}, {0, 0}}
		nodes[c.modes+1].CPD.Cases[seed/4%2].Cov = [][]float64{{0}}
	}
	c.simulate(model.Declaration{Nodes: nodes, Inputs: []string{"u"}}, steps, rng)
	for node := range c.Net.Nodes() {
		series, v := &c.Data.Series[node], &c.Net.Variables[node]
		for i := range series.Values {
			if rng.IntN(4) == 0 {
				series.Values[i] = math.NaN()
			}
		}
		for i := range series.States {
			if rng.IntN(4) > 0 {
				series.States[i] = -1
			}
		}
		if series.Complete = false; !v.Observed && (node > 0 || seed%3 > 0) {
			*series = evidence.Series{}
		}
	}
	return c
}

func randomRegime(rng *rand.Rand, dim, regressors int) (n model.Normal) {
	shared := make([]float64, dim)
	for i := range shared {
		shared[i] = 0.4 * rng.NormFloat64()
	}
	for i := range dim {
		n.Mean, n.Cov = append(n.Mean, 0.5*rng.NormFloat64()), append(n.Cov, floats.ScaleTo(make([]float64, dim), shared[i], shared))
		if n.Cov[i][i] += 0.1 + rng.Float64(); regressors > 0 {
			n.Weights = append(n.Weights, nil)
		}
		for range regressors {
			n.Weights[i] = append(n.Weights[i], 1.4*rng.Float64()-0.7)
		}
	}
	return n
}

func (c *switchingCase) simulate(m model.Declaration, steps int, rng *rand.Rand) {
	net, err := network.Compile(m)
	c.check(err)
	c.Case = oracle.Case{Net: net, Data: &evidence.Data{Bounds: []int{0, steps}, Series: make([]evidence.Series, len(net.Variables))}}
	for _, input := range net.Inputs() {
		for range steps {
			c.Data.Series[input] = evidence.Series{Values: append(c.Data.Series[input].Values, rng.NormFloat64()), Complete: true}
		}
	}
	job := c.Job("")
	job.Seed = rng.Uint64()
	c.check(simulate.Run(job, &engine.Output{}))
}

// with opens an engine for a verb.
func (c switchingCase) with(open *engine.Method, verb engine.Verb, particles int) *driver.Run {
	job := c.Job(verb)
	job.Particles = particles
	e, err := driver.Open(job, open)
	c.check(err)
	return e
}

func (c switchingCase) marginals(run func(*engine.Output) error) oracle.Table {
	out, table := c.Output(false)
	c.check(run(out))
	return table
}

// enumerated is what a Kalman smoother on every path of the modes adds up to.
type enumerated struct {
	smoothed, path oracle.Table
	stats          network.Stats
	loglik, best   float64
}

func (c switchingCase) enumerate() enumerated {
	steps, all := c.Data.Steps(), enumerated{stats: c.Net.NewStats(), best: math.Inf(-1)}
	var logliks []float64
	var tables []oracle.Table
	var stats []network.Stats
	for bits := range 1 << (steps * c.modes) {
		known, allowed := c, true
		known.Data = &evidence.Data{Bounds: c.Data.Bounds, Series: slices.Clone(c.Data.Series)}
		for node := range c.modes {
			states := make([]int32, steps)
			for step := range states {
				states[step] = int32(bits >> (node*steps + step) & 1)
				seen := c.Data.Series[node].States
				allowed = allowed && (seen == nil || seen[step] != 1-states[step]) && (!c.Net.Variables[node].Static || states[step] == states[0])
			}
			known.Data.Series[node] = evidence.Series{States: states, Complete: true}
		}
		if !allowed {
			continue
		}
		own, loglik, err := known.with(Exact, engine.Fit, 0).Expect()
		c.check(err)
		logliks, stats, tables = append(logliks, loglik), append(stats, own), append(tables, known.marginals(known.with(Exact, engine.Smooth, 0).Smooth))
		out, path := c.Output(true)
		logProbs, err := known.with(Exact, engine.Decode, 0).Decode(out)
		if c.check(err); logProbs[0] > all.best {
			all.best, all.path = logProbs[0], path
		}
	}
	all.loglik = floats.LogSumExp(logliks)
	weights := make([]float64, len(logliks))
	for i, own := range stats {
		weights[i] = math.Exp(logliks[i] - all.loglik)
		for family, s := range own {
			if !c.Net.Families[family].Carried {
				all.stats[family].Merge(s.Scaled(weights[i]))
			}
		}
	}
	all.smoothed = c.average(tables, weights)
	return all
}

func (c switchingCase) average(tables []oracle.Table, weights []float64) oracle.Table {
	_, sum := c.Output(false)
	for node, rows := range tables[0] {
		for step, row := range rows {
			own := make([]float64, len(row))
			for i, table := range tables {
				floats.AddScaled(own, weights[i], table[node][step])
			}
			for d := range c.Net.Variables[node].Columns {
				variance := 0.0
				for i, table := range tables {
					gap, sd := table[node][step][2*d]-own[2*d], table[node][step][2*d+1]
					variance += weights[i] * (gap*gap + sd*sd)
				}
				own[2*d+1] = math.Sqrt(variance)
			}
			sum[node][step] = own
		}
	}
	return sum
}

func rootMeanSquare(got, want []float64) float64 {
	return floats.Distance(got, want, 2) / math.Sqrt(float64(len(want)))
}
