package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit"
)

func init() {
	add := func(name string, nodes, states, steps int) {
		shape := fmt.Sprintf("LearnStructure by BIC, %d nodes of %d states, %d steps", nodes, states, steps)
		workloads = append(workloads, workload{name, shape, 5, name != "structure", func() (trial, error) { return structureTrial(nodes, states, steps) }})
	}
	add("structure", 20, 3, 5000)
	add("structure-small", 6, 2, 1000)
	add("structure-long", 13, 5, 50000)
	add("structure-wide", 31, 2, 2000)
}

// structureTrial compares the arcs that each side finds across slices. Each
// simulated node copies its own past, another's past, or a node of its slice.
func structureTrial(nodes, states, steps int) (trial, error) {
	rng := newRandom()
	names := numbered("x", nodes)
	labels := numbered("", states)
	var parts []dbnkit.Part
	for i, name := range names {
		parents := []string{name + "[t-1]", names[(i+1+rng.IntN(nodes-1))%nodes] + "[t-1]"}
		if i%2 == 1 {
			parents = append(parents, names[rng.IntN(i)])
		}
		probs := stochastic(int(math.Pow(float64(states), float64(len(parents)))), states, func(c, state int) float64 {
			weight := 0.1
			for p := range parents {
				if (c+p)%states == state {
					weight++
				}
				c /= states
			}
			return weight
		})
		first := stochastic(1, states, func(_, _ int) float64 { return 1 })
		parts = append(parts, dbnkit.Discrete(name, labels...).Observe().Starts(dbnkit.Table(first)).Follows(dbnkit.Table(probs, parents...)))
	}
	m, err := dbnkit.NewModel(parts...)
	if err != nil {
		return trial{}, err
	}
	obs, err := dbnkit.Simulate(m, steps)
	if err != nil {
		return trial{}, err
	}
	var found dbnkit.Structure
	return trial{
		call: func() (err error) {
			found, err = dbnkit.LearnStructure(obs, dbnkit.Criterion("bic"))
			return err
		},
		answer: func() []float64 {
			across := make([]float64, nodes*nodes)
			for _, arc := range found.Model.Arcs() {
				across[slices.Index(names, arc.From)*nodes+slices.Index(names, arc.To)] += float64(arc.Lag)
			}
			return across
		},
		peers: []peer{python("pyAgrum", "structure", "hill_climbing", map[string]any{"states": rowsOf(obs, names...)})},
	}, nil
}
