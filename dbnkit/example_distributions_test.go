package dbnkit_test

import (
	"fmt"
	"strings"

	"github.com/dbnkit/dbn/dbnkit"
)

// printBelief prints one column of what a model believes about some rows.
func printBelief(rows, column string, parts ...dbnkit.Part) {
	m, err := dbnkit.NewModel(parts...)
	dbnkit.Check(err)
	obs := dbnkit.Must(dbnkit.ParseCSV(strings.NewReader(rows)))
	fmt.Printf("%.3f\n", dbnkit.Must(dbnkit.Filter(m, obs)).Col(column).Float())
}

func tossed(name string, states ...string) dbnkit.Node {
	return dbnkit.Discrete(name, states...).Follows(dbnkit.Table([][]float64{{0.5, 0.5}}))
}

func ExampleSparseTable() {
	wear := dbnkit.Discrete("wear", "new", "used", "broken").
		Starts(dbnkit.Table([][]float64{{1, 0, 0}})).
		Follows(dbnkit.SparseTable([]dbnkit.Entry{
			{Row: 0, State: 0, P: 0.9}, {Row: 0, State: 1, P: 0.1},
			{Row: 1, State: 1, P: 0.8}, {Row: 1, State: 2, P: 0.2},
			{Row: 2, State: 2, P: 1},
		}, "wear[t-1]"))
	printBelief("t\n1\n2\n3\n", "wear=broken", wear)
	// Output: [0.000 0.000 0.020]
}

func ExampleGaussian() {
	draw := dbnkit.Vector("draw", "volts", "amps").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{
		{Mean: []float64{12, 0}, Weights: [][]float64{{0}, {0}}, Var: []float64{1, 0.1}},                        // off
		{Mean: []float64{11, 1}, Weights: [][]float64{{-0.2}, {0.5}}, Cov: [][]float64{{1, -0.3}, {-0.3, 0.5}}}, // on
	}, "motor", "load"))
	printBelief("load,volts,amps\n2,12,0.1\n2,10.6,NA\n", "motor=on", draw, tossed("motor", "off", "on"), dbnkit.Inputs("load"))
	// Output: [0.013 0.727]
}

func ExampleMixture() {
	echo := dbnkit.Scalar("echo").Observe().Follows(dbnkit.Mixture([][]dbnkit.Normal{
		{{Weight: 0.95, Mean: []float64{0}, Var: []float64{1}}, {Weight: 0.05, Mean: []float64{0}, Var: []float64{400}}}, // clear
		{{Weight: 1, Mean: []float64{5}, Var: []float64{1}}},                                                             // blocked
	}, "path"))
	printBelief("echo\n0\n5\n30\n", "path=blocked", echo, tossed("path", "clear", "blocked"))
	// Output: [0.000 0.998 0.000]
}

func ExampleNoisyOR() {
	alarm := dbnkit.Discrete("alarm", "off", "on").Observe().
		Follows(dbnkit.NoisyOR("on", 0.01, []float64{0.9, 0.6}, "pump=failed", "valve=stuck"))
	// A stuck valve explains the alarm away.
	printBelief("alarm,valve\non,free\non,stuck\n", "pump=failed", alarm, tossed("pump", "ok", "failed"), tossed("valve", "free", "stuck").Observe())
	// Output: [0.989 0.614]
}

func ExampleSoftmax() {
	heater := dbnkit.Discrete("heater", "off", "on").Starts(dbnkit.Table([][]float64{{1, 0}})).
		Follows(dbnkit.Softmax([]dbnkit.Logits{
			{Bias: []float64{0, 18}, Weights: [][]float64{{0}, {-1}}}, // was off
			{Bias: []float64{0, 22}, Weights: [][]float64{{0}, {-1}}}, // was on
		}, "heater[t-1]", "celsius"))
	printBelief("celsius\n20\n18\n20\n", "heater=on", heater, dbnkit.Inputs("celsius"))
	// Output: [0.000 0.500 0.500]
}

func ExampleMultinomial() {
	batch := dbnkit.Vector("batch", "good", "rework", "scrap").Observe().
		Follows(dbnkit.Multinomial(20, [][]float64{{0.9, 0.08, 0.02}, {0.7, 0.2, 0.1}}, "tool"))
	printBelief("good,rework,scrap\n19,1,0\n14,4,2\n", "tool=blunt", batch, tossed("tool", "sharp", "blunt"))
	// Output: [0.021 0.967]
}

func ExampleDeterministic() {
	system := dbnkit.Discrete("system", "up", "down").
		Follows(dbnkit.Deterministic([]string{"up", "up", "up", "down"}, "main", "spare"))
	printBelief("main\nup\ndown\n", "system=down", system, tossed("main", "up", "down").Observe(), tossed("spare", "up", "down"))
	// Output: [0.000 0.500]
}
