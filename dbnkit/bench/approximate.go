package main

import (
	"fmt"
	"math"

	"github.com/dbnkit/dbn/dbnkit"
)

// No peer runs these: exact inference on 50 chains is out of reach, and none of them smooths a switching model.
func init() {
	for _, name := range []string{"bk", "loopy", "meanfield", "gibbs"} {
		workloads = append(workloads, workload{name: "fifty-" + name, shape: "Smooth by " + name + ", 50 binary chains each driven by its neighbours, 1,000 steps",
			prepare: func() (trial, error) { return approximateTrial(fiftyChains, 1000, name) }})
	}
	for _, name := range []string{"imm", "rbpf"} {
		workloads = append(workloads, workload{name: "switching-" + name, shape: "Smooth by " + name + ", 2 regimes, 1 state, 1,000 steps", neighbour: true,
			prepare: func() (trial, error) { return approximateTrial(switching, 1000, name) }})
	}
}

func fiftyChains() (*dbnkit.Model, error) {
	const chains = 50
	labels := numbered("", 2)
	moves := stochastic(8, 2, func(c, state int) float64 {
		return math.Exp(float64(state) * (4*float64(c>>2) + float64(c>>1&1) + float64(c&1) - 3))
	})
	var parts []dbnkit.Part
	for i, name := range numbered("x", chains) {
		parts = append(parts,
			dbnkit.Discrete(name, labels...).Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
				Follows(dbnkit.Table(moves, name+"[t-1]", fmt.Sprintf("x%d[t-1]", (i+chains-1)%chains), fmt.Sprintf("x%d[t-1]", (i+1)%chains))),
			dbnkit.Discrete(name+"_sensor", labels...).Observe().Follows(dbnkit.Table([][]float64{{0.8, 0.2}, {0.2, 0.8}}, name)))
	}
	return dbnkit.NewModel(parts...)
}

func approximateTrial(build func() (*dbnkit.Model, error), steps int, engine string) (trial, error) {
	m, err := build()
	if err != nil {
		return trial{}, err
	}
	var observed []string
	for _, node := range m.Nodes() {
		if node.Observed {
			observed = append(observed, node.Name)
		}
	}
	obs, err := dbnkit.Simulate(m, steps, dbnkit.Nodes(observed...))
	return trial{call: func() error {
		post, err := dbnkit.Smooth(m, obs, dbnkit.Engine(engine))
		if converged := post.Col("converged"); err == nil && converged.Err == nil && converged.Min() < 1 {
			return fmt.Errorf("engine %q did not converge", engine)
		}
		return err
	}}, err
}
