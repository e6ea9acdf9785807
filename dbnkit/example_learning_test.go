package dbnkit_test

import (
	"fmt"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/datasets"
	"github.com/dbnkit/dbn/dbnkit"
)

// simulatedPump returns a pump that runs or is worn, and simulated readings of its vibration.
func simulatedPump(steps int, options ...dbnkit.Option) (*dbnkit.Model, dataframe.DataFrame) {
	m, err := dbnkit.NewModel(
		dbnkit.Discrete("pump", "sound", "worn").
			Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
			Follows(dbnkit.Table([][]float64{{0.95, 0.05}, {0.1, 0.9}}, "pump[t-1]")),
		dbnkit.Scalar("vibration").Observe().
			Follows(dbnkit.Gaussian([]dbnkit.Normal{{Mean: []float64{1}, Var: []float64{1}}, {Mean: []float64{5}, Var: []float64{1}}}, "pump")))
	dbnkit.Check(err)
	return m, dbnkit.Must(dbnkit.Simulate(m, steps, append(options, dbnkit.Nodes("vibration"))...))
}

func printVibration(m *dbnkit.Model) {
	fmt.Printf("%.1f\n", dbnkit.Must(m.Table("vibration")).Col("mean(vibration)").Float())
}

func ExampleFit_blank() {
	blank, err := dbnkit.GaussianHMM(2, []string{"volume"})
	dbnkit.Check(err)
	fit, err := dbnkit.Fit(blank, datasets.Nile())
	dbnkit.Check(err)
	fmt.Printf("%s; %.1f\n", fit.Stop, fit.Loglik)
	// Output: converged; -629.8
}

func ExampleRestarts() {
	blank, err := dbnkit.GaussianHMM(2, []string{"volume"})
	dbnkit.Check(err)
	fit, err := dbnkit.Fit(blank, datasets.Nile(), dbnkit.Restarts(4))
	dbnkit.Check(err)
	fmt.Printf("%s; %.1f\n", fit.Stop, fit.Loglik)
	// Output: converged; -629.8
}

func ExampleCPD_Tie() {
	_, readings := simulatedPump(5000)
	m, err := dbnkit.NewModel(
		dbnkit.Discrete("pump", "sound", "worn").
			Starts(dbnkit.Table([][]float64{{0.5, 0.5}}).Fix()).
			Follows(dbnkit.Table(nil, "pump[t-1]").PriorCounts([]float64{9, 1}, []float64{1, 9})),
		dbnkit.Scalar("vibration").Observe().
			Follows(dbnkit.Gaussian([]dbnkit.Normal{
				{Mean: []float64{1}, Var: []float64{2}},
				{Mean: []float64{3}, Var: []float64{2}},
			}, "pump").Fix("mean | pump=sound").Tie("var")))
	dbnkit.Check(err)
	fit, err := dbnkit.Fit(m, readings)
	dbnkit.Check(err)
	printVibration(fit.Model)
	fmt.Println(m.FreeParameters())
	// Output:
	// [1.0 5.0]
	// 4
}

func ExampleExpect() {
	m, north := simulatedPump(3000)
	_, south := simulatedPump(3000, dbnkit.Seed(1))
	for range 10 {
		here, err := dbnkit.Expect(m, north)
		dbnkit.Check(err)
		there, err := dbnkit.Expect(m, south) // on another machine, and sent as JSON
		dbnkit.Check(err)
		all, err := here.Merge(there)
		dbnkit.Check(err)
		m, err = dbnkit.Maximize(m, all)
		dbnkit.Check(err)
	}
	printVibration(m)
	// Output: [1.0 5.0]
}

func ExampleLearner() {
	_, readings := simulatedPump(20000)
	pieces := []dataframe.DataFrame{
		readings.Filter(dataframe.F{Colname: "t", Comparator: series.LessEq, Comparando: 300}),
		readings.Filter(dataframe.F{Colname: "t", Comparator: series.Greater, Comparando: 300}),
	}
	start, _ := simulatedPump(1)
	learner, err := dbnkit.NewLearner(start)
	dbnkit.Check(err)
	for _, rows := range pieces {
		dbnkit.Must(learner.Push(rows))
	}
	m, err := learner.Model()
	dbnkit.Check(err)
	printVibration(m)
	// Output: [1.0 5.0]
}

func ExampleLearnStructure() {
	weather := datasets.SeattleWeather()
	found, err := dbnkit.LearnStructure(weather, dbnkit.Time("date"),
		dbnkit.Nodes("temp_max", "temp_min"), dbnkit.Forbid("temp_min", "temp_max"))
	dbnkit.Check(err)
	fit, err := dbnkit.Fit(found.Model, weather, dbnkit.Time("date"))
	dbnkit.Check(err)
	fmt.Println(found.Arcs.Select([]string{"from", "to", "lag"}).Records()[1:], fit.Stop)
	// Output: [[temp_max temp_max 1] [temp_min temp_max 1] [temp_max temp_min 0] [temp_min temp_min 1]] converged
}

func ExampleCompare() {
	_, readings := simulatedPump(1000)
	var candidates []dbnkit.Candidate
	for states := 1; states <= 3; states++ {
		blank, err := dbnkit.GaussianHMM(states, []string{"vibration"})
		dbnkit.Check(err)
		candidates = append(candidates, dbnkit.Candidate{Name: fmt.Sprint(states, " states"), Model: blank})
	}
	table := dbnkit.Must(dbnkit.Compare(candidates, readings))
	fmt.Println(table.Arrange(dataframe.Sort("bic")).Elem(0, 0))
	// Output: 2 states
}

func ExampleFitClassifier() {
	train, test := datasets.JapaneseVowelsTrain(), datasets.JapaneseVowelsTest()
	blank, err := dbnkit.GaussianHMM(3, train.Names()[3:], dbnkit.LeftToRight())
	dbnkit.Check(err)
	classifier, err := dbnkit.FitClassifier(blank, train, "speaker")
	dbnkit.Check(err)
	verdicts := dbnkit.Must(classifier.Classify(test))
	metrics, err := dbnkit.Evaluate(verdicts, "speaker")
	dbnkit.Check(err)
	fmt.Println(metrics)
	// Output: accuracy 96.76% on 370 cases
}

func ExampleAnomalies() {
	m, readings := simulatedPump(200)
	readings.Elem(99, 1).Set(12)
	scores := dbnkit.Must(dbnkit.Anomalies(m, readings))
	oddest := scores.Arrange(dataframe.Sort("loglik")).Elem(0, 0)
	fmt.Println(oddest)
	// Output: 100
}

func ExampleImpute() {
	m, _ := simulatedPump(1)
	readings := dataframe.LoadRecords([][]string{{"vibration"}, {"5.2"}, {"NaN"}, {"4.9"}})
	filled := dbnkit.Must(dbnkit.Impute(m, readings))
	fmt.Printf("%.2f ± %.2f\n", filled.Col("vibration").Float(), filled.Col("vibration.sd").Float())
	// Output: [5.20 4.98 4.90] ± [0.00 1.05 0.00]
}
