package dbnkit_test

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/datasets"
	"github.com/dbnkit/dbn/dbnkit"
)

// umbrellaWorld returns the textbook model and five days of observations.
func umbrellaWorld() (*dbnkit.Model, dataframe.DataFrame) {
	m, err := dbnkit.NewModel(
		dbnkit.Discrete("rain", "yes", "no").
			Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
			Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.3, 0.7}}, "rain[t-1]")),
		dbnkit.Discrete("umbrella", "yes", "no").Observe().
			Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "rain")))
	dbnkit.Check(err)
	return m, dataframe.LoadRecords([][]string{{"umbrella"}, {"yes"}, {"yes"}, {"no"}, {"no"}, {"yes"}})
}

func ExampleNewModel() {
	m, err := dbnkit.NewModel(
		dbnkit.Inputs("heater"),
		dbnkit.Discrete("window", "shut", "open").Observe().
			Follows(dbnkit.Table([][]float64{{0.9, 0.1}})),
		dbnkit.Scalar("warmth").
			Starts(dbnkit.Gaussian([]dbnkit.Normal{{Mean: []float64{18}, Var: []float64{4}}})).
			Follows(dbnkit.Gaussian([]dbnkit.Normal{
				{Mean: []float64{1}, Weights: [][]float64{{0.9, 1.2}}, Var: []float64{0.1}}, // shut
				{Mean: []float64{4}, Weights: [][]float64{{0.6, 1.2}}, Var: []float64{0.5}}, // open
			}, "window", "warmth[t-1]", "heater")),
		dbnkit.Scalar("thermometer").Observe().
			Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "warmth + offset", "sd": "0.5"})),
		dbnkit.Parameter("offset", 0).Between(-2, 2))
	dbnkit.Check(err)
	fmt.Println(m.Arcs())
	// Output: [{window warmth 0} {warmth warmth 1} {heater warmth 0} {warmth thermometer 0}]
}

func ExampleFilter() {
	m, days := umbrellaWorld()
	filtered, err := dbnkit.Filter(m, days)
	dbnkit.Check(err)
	fmt.Printf("%v %.3f\n", filtered.Names(), filtered.Col("rain=yes").Float())
	// Output: [t rain=yes rain=no] [0.818 0.883 0.191 0.070 0.687]
}

func ExampleSmooth() {
	m, days := umbrellaWorld()
	smoothed := dbnkit.Must(dbnkit.Smooth(m, days.Subset([]int{0, 1})))
	fmt.Printf("%.3f\n", smoothed.Col("rain=yes").Float())
	// Output: [0.883 0.883]
}

func ExampleDecode() {
	m, days := umbrellaWorld()
	path := dbnkit.Must(dbnkit.Decode(m, days))
	fmt.Println(path.Col("rain").Records())
	// Output: [yes yes no no yes]
}

func ExampleScore() {
	m, days := umbrellaWorld()
	first := days.Subset([]int{0}) // has probability 0.5*0.9 + 0.5*0.2
	fmt.Printf("%.4f\n", dbnkit.Must(dbnkit.Score(m, first)).Col("loglik").Float())
	// Output: [-0.5978]
}

func ExampleSimulate() {
	m, _ := umbrellaWorld()
	sim := dbnkit.Must(dbnkit.Simulate(m, 100, dbnkit.Sequences(3), dbnkit.Seed(1)))
	post := dbnkit.Must(dbnkit.Smooth(m, sim, dbnkit.Keep("rain"))) // the truth is kept, and is no evidence
	fmt.Println(post.Nrow(), post.Names())
	// Output: 300 [sequence t rain=yes rain=no rain]
}

func ExampleGaussianHMM() {
	nile := datasets.Nile()
	blank, err := dbnkit.GaussianHMM(2, []string{"volume"}, dbnkit.Hidden("regime", "low", "high"))
	dbnkit.Check(err)
	fit, err := dbnkit.Fit(blank, nile)
	dbnkit.Check(err)
	path := dbnkit.Must(dbnkit.Decode(fit.Model, nile, dbnkit.Time("year")))
	fmt.Println(path.Subset([]int{27, 28}).Select([]string{"year", "regime"}).Records()[1:])
	// Output: [[1898 high] [1899 low]]
}

func ExampleModel_With() {
	m, _ := umbrellaWorld()
	sensor := m.Nodes()[1]
	sensor.CPD.Probs[1] = []float64{0.05, 0.95}
	boots := dbnkit.Discrete("boots", "wet", "dry").Observe().
		Follows(dbnkit.Table([][]float64{{0.8, 0.2}, {0.1, 0.9}}, "rain"))
	changed, err := m.With(sensor, boots)
	dbnkit.Check(err)
	fmt.Println(m.Nodes()[1].CPD.Probs[1], changed.Nodes()[1].CPD.Probs[1], len(changed.Nodes()))
	// Output: [0.2 0.8] [0.05 0.95] 3
}

func ExampleModel_Save() {
	m, _ := umbrellaWorld()
	dir, err := os.MkdirTemp("", "dbnkit")
	dbnkit.Check(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "umbrella.json")

	dbnkit.Check(m.Save(path))
	loaded, err := dbnkit.LoadModel(path)
	dbnkit.Check(err)
	fmt.Println(loaded)
	// Output:
	// rain: hidden, 2 states, table given rain[t-1]
	// umbrella: observed, 2 states, table given rain
}
