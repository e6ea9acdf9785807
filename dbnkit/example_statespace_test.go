package dbnkit_test

import (
	"fmt"
	"strings"

	"github.com/dbnkit/dbn/datasets"
	"github.com/dbnkit/dbn/dbnkit"
)

func ExampleLocalLevel() {
	nile, year := datasets.Nile(), dbnkit.Time("year")
	m, err := dbnkit.LocalLevel("volume", dbnkit.Variances{Level: 1, Noise: 1})
	dbnkit.Check(err)
	fit, err := dbnkit.Fit(m, nile, year)
	dbnkit.Check(err)
	next, err := dbnkit.Predict(fit.Model, nile, 10, year, dbnkit.Quantiles(0.025, 0.975))
	dbnkit.Check(err)
	fmt.Printf("%v: from %.0f to %.0f\n", next.Elem(0, 0), next.Col("volume.q2.5").Float()[0], next.Col("volume.q97.5").Float()[0])
	// Output: 1971: from 517 to 1080
}

func ExampleStateSpace() {
	identity := [][]float64{{1, 0}, {0, 1}}
	m, err := dbnkit.StateSpace(dbnkit.System{
		States: []string{"x", "y"}, Inputs: []string{"odo_x", "odo_y"}, Sensors: []string{"gps_x", "gps_y"},
		Transition: identity, Control: identity, Observation: identity,
		ProcessNoise: [][]float64{{0.0225, 0}, {0, 0.0225}}, SensorNoise: identity,
	})
	dbnkit.Check(err)
	smoothed, err := dbnkit.Smooth(m, datasets.Robot(), dbnkit.Covariances())
	dbnkit.Check(err)
	fmt.Println(smoothed.Names())
	// Output: [t x.mean x.sd y.mean y.sd cov(x,y)]
}

func ExampleLinear() {
	walk := dbnkit.Linear(dbnkit.Terms{Weights: [][]dbnkit.Term{{"1"}}, Var: []dbnkit.Term{"0.01"}}, "beta[t-1]")
	sales := dbnkit.Linear(dbnkit.Terms{Weights: [][]dbnkit.Term{{"price"}}, Var: []dbnkit.Term{"noise*noise"}}, "beta")
	m, err := dbnkit.NewModel(dbnkit.Inputs("price"), dbnkit.Parameter("noise", 1).Above(0),
		dbnkit.Scalar("beta").Starts(dbnkit.Diffuse()).Follows(walk),
		dbnkit.Scalar("sales").Observe().Follows(sales))
	dbnkit.Check(err)
	filtered, err := dbnkit.Filter(m, dbnkit.Must(dbnkit.ParseCSV(strings.NewReader("price,sales\n0,1\n2,6\n"))))
	dbnkit.Check(err)
	fmt.Printf("%.2f %.2f\n", filtered.Col("beta.mean").Float(), filtered.Col("beta.sd").Float())
	// Output: [0.00 3.00] [+Inf 0.50]
}

func ExampleContinuousTime() {
	decay := dbnkit.ContinuousTime(dbnkit.Terms{Weights: [][]dbnkit.Term{{"-rate"}}, Var: []dbnkit.Term{"2*rate"}}, "x[t-1]")
	m, err := dbnkit.NewModel(dbnkit.Parameter("rate", 0.5).Above(0),
		dbnkit.Scalar("x").Observe().Starts(dbnkit.Diffuse()).Follows(decay))
	dbnkit.Check(err)
	filtered, err := dbnkit.Filter(m, dbnkit.Must(dbnkit.ParseCSV(strings.NewReader("t,x\n0,1\n2,\n50,\n"))))
	dbnkit.Check(err)
	fmt.Printf("%.3f %.3f\n", filtered.Col("x.mean").Float(), filtered.Col("x.sd").Float())
	// Output: [1.000 0.368 0.000] [0.000 0.930 1.000]
}

func ExampleWhiteness() {
	m, err := dbnkit.LocalLevel("volume", dbnkit.Variances{Level: 1469, Noise: 15099})
	dbnkit.Check(err)
	test, err := dbnkit.Whiteness(m, datasets.Nile(), 10, dbnkit.Time("year"))
	dbnkit.Check(err)
	fmt.Printf("p = %.2f\n", test.Col("p").Float()[0])
	// Output: p = 0.21
}
