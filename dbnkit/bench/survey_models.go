package main

import (
	"fmt"

	"github.com/dbnkit/dbn/dbnkit"
)

// Each model has an observed continuous node, "y".
var subjects = []subject{
	{"hmm", "chain", 50_000, regimes},
	{"hmm", "interface", 50_000, regimes},
	{"network", "interface", 5000, ring},
	{"network", "bk", 2000, ring},
	{"network", "loopy", 500, ring},
	{"network", "meanfield", 500, ring},
	{"network", "gibbs", 100, ring},
	{"trend", "kalman", 20_000, trend},
	{"pendulum", "ekf", 10_000, pendulum},
	{"pendulum", "ukf", 10_000, pendulum},
	{"pendulum", "particle", 200, pendulum},
	{"volatility", "grid", 2000, drifting},
	{"volatility", "particle", 200, drifting},
	{"switching", "imm", 5000, switching},
	{"switching", "rbpf", 200, switching},
}

func regimes() (*dbnkit.Model, error) {
	h := hmm{states: 7, columns: 3}
	rng := newRandom()
	unused := map[string]any{}
	return dbnkit.NewModel(h.chain(rng, unused), h.sensor(rng, unused).Observe())
}

func normal(mean, variance float64, weights ...float64) dbnkit.Normal {
	n := dbnkit.Normal{Mean: []float64{mean}, Var: []float64{variance}}
	if weights != nil {
		n.Weights = [][]float64{weights}
	}
	return n
}

// ring is five chains of three states, each driven by the next and read by a sensor.
func ring() (*dbnkit.Model, error) {
	const chains, states = 5, 3
	rng := newRandom()
	random := func(rows int, parents ...string) dbnkit.CPD {
		return dbnkit.Table(stochastic(rows, states, func(_, _ int) float64 { return 0.1 + rng.ExpFloat64() }), parents...)
	}
	parts := []dbnkit.Part{dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(0, 1), normal(2, 1), normal(4, 2)}, "x0"))}
	for i, name := range numbered("x", chains) {
		parts = append(parts,
			dbnkit.Discrete(name, numbered("", states)...).Starts(random(1)).Follows(random(states*states, name+"[t-1]", fmt.Sprintf("x%d[t-1]", (i+1)%chains))),
			dbnkit.Discrete(name+"_sensor", numbered("", states)...).Observe().Follows(random(states, name)))
	}
	return dbnkit.NewModel(parts...)
}

func trend() (*dbnkit.Model, error) {
	return dbnkit.LocalTrend("y", dbnkit.Variances{Level: 0.3, Slope: 0.01, Noise: 1})
}

func around(mean, sd string) dbnkit.CPD {
	return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": sd})
}

func pendulum() (*dbnkit.Model, error) {
	return dbnkit.NewModel(dbnkit.Parameter("noise", 0.3).Above(0),
		dbnkit.Scalar("speed").Starts(around("0", "0.1")).Follows(around("0.95*speed[t-1] - 0.1*sin(angle[t-1])", "0.05")),
		dbnkit.Scalar("angle").Starts(around("0.5", "0.1")).Follows(around("angle[t-1] + 0.1*speed", "0.02")),
		dbnkit.Scalar("y").Observe().Follows(around("sin(angle)", "noise")))
}

func drifting() (*dbnkit.Model, error) {
	return dbnkit.NewModel(dbnkit.Parameter("phi", 0.95).Between(-1, 1), dbnkit.Parameter("sigma", 0.2).Above(0),
		dbnkit.Scalar("h").Starts(around("0", "0.6")).Follows(around("phi*h[t-1]", "sigma")),
		dbnkit.Scalar("y").Observe().Follows(around("0", "exp(h/2)")))
}

func switching() (*dbnkit.Model, error) {
	return dbnkit.NewModel(
		dbnkit.Discrete("mode", "calm", "wild").Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
			Follows(dbnkit.Table([][]float64{{0.95, 0.05}, {0.1, 0.9}}, "mode[t-1]")),
		dbnkit.Scalar("x").Starts(around("0", "1")).
			Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(0, 0.1, 0.9), normal(0, 2, 0.5)}, "mode", "x[t-1]")),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(0, 0.5, 1)}, "x")))
}
