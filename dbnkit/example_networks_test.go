package dbnkit_test

import (
	"fmt"
	"math"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

// pumpStation returns a wearing pump whose valve closes when it is worn, and five days of readings.
func pumpStation() (*dbnkit.Model, dataframe.DataFrame) {
	m, err := dbnkit.NewModel(
		dbnkit.Discrete("pump", "sound", "worn").
			Starts(dbnkit.Table([][]float64{{0.9, 0.1}})).
			Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.05, 0.95}}, "pump[t-1]")),
		dbnkit.Discrete("valve", "open", "shut").
			Follows(dbnkit.Table([][]float64{{0.95, 0.05}, {0.3, 0.7}}, "pump")),
		dbnkit.Discrete("flow", "high", "low").Observe().
			Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.1, 0.9}, {0.6, 0.4}, {0.05, 0.95}}, "pump", "valve")))
	dbnkit.Check(err)
	return m, dataframe.LoadRecords([][]string{{"flow", "order"}, {"high", ""}, {"high", ""}, {"low", "shut"}, {"low", "shut"}, {"low", "shut"}})
}

// shiGao returns the two-step example of Shi and Gao (2005).
func shiGao() (*dbnkit.Model, dataframe.DataFrame) {
	m, err := dbnkit.NewModel(
		dbnkit.Discrete("x", "a", "b").
			Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
			Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.1, 0.9}}, "x[t-1]")),
		dbnkit.Discrete("y", "s", "r").Observe().Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.2, 0.8}}, "x")))
	dbnkit.Check(err)
	return m, dataframe.LoadRecords([][]string{{"y"}, {"s"}, {"s"}})
}

func ExampleExplain() {
	m, obs := pumpStation()
	plan, err := dbnkit.Explain(m, obs, dbnkit.For("Decode"))
	dbnkit.Check(err)
	fmt.Println(plan.Engine, plan.Exact)
	// Output: interface true
}

func ExampleJoint() {
	m, obs := pumpStation()
	post := dbnkit.Must(dbnkit.Smooth(m, obs, dbnkit.Joint("pump", "valve"), dbnkit.Joint("pump[t-1]", "pump"), dbnkit.Entropy()))
	fmt.Printf("%.3f\n", post.Col("pump=worn,valve=shut").Float())
	fmt.Printf("%.3f\n", post.Col("pump[t-1]=sound,pump=worn").Float())
	fmt.Printf("%.3f\n", post.Col("pump.entropy").Float())
	// Output:
	// [0.007 0.034 0.717 0.806 0.814]
	// [NaN 0.167 0.635 0.107 0.019]
	// [0.267 0.745 0.620 0.282 0.238]
}

func ExampleDo() {
	m, obs := pumpStation()
	seen := dbnkit.Must(dbnkit.Filter(m, obs, dbnkit.Labels("valve"), dbnkit.Column("valve", "order")))
	done := dbnkit.Must(dbnkit.Filter(m, obs, dbnkit.Do("valve", "order")))
	fmt.Printf("seen shut: %.3f\n", seen.Col("pump=worn").Float())
	fmt.Printf("set shut:  %.3f\n", done.Col("pump=worn").Float())
	// Output:
	// seen shut: [0.027 0.034 0.686 0.970 0.994]
	// set shut:  [0.027 0.034 0.135 0.224 0.302]
}

func ExampleStationary() {
	m, _ := pumpStation()
	longRun := dbnkit.Must(dbnkit.Stationary(m))
	fmt.Printf("%.4f %.4f\n", longRun.Col("pump=worn").Float(), longRun.Col("flow=low").Float())
	// Output: [0.6667] [0.5700]
}

func ExampleForwardBackward() {
	m, obs := shiGao()
	variables := dbnkit.Must(dbnkit.ForwardBackward(m, obs))
	fmt.Printf("%.4f %.4f\n", variables.Col("logalpha(x=a)").Float(), variables.Col("logbeta(x=a)").Float())
	// Output: [-1.0498 -1.4806] [-0.4308 0.0000]
}

func ExampleJointPosterior() {
	m, obs := shiGao()
	paths := dbnkit.Must(dbnkit.JointPosterior(m, obs))
	fmt.Println(paths.Col("x[1]").Records(), paths.Col("x[2]").Records())
	fmt.Printf("%.5g\n", paths.Col("prob").Float())
	// Output:
	// [a a b b] [a b a b]
	// [0.87327 0.027723 0.027723 0.071287]
}

func ExampleFuzzify() {
	m, _ := shiGao()
	readings := dataframe.LoadRecords([][]string{{"level"}, {"2"}, {"4"}})
	soft := dbnkit.Must(dbnkit.Fuzzify(readings, "level", "y",
		dbnkit.Trapezoid("s", math.Inf(-1), math.Inf(-1), 0, 10),
		dbnkit.Trapezoid("r", 0, 10, math.Inf(1), math.Inf(1))))
	pearl := dbnkit.Must(dbnkit.Smooth(m, soft))
	jeffrey := dbnkit.Must(dbnkit.Smooth(m, soft, dbnkit.Soft("jeffrey")))
	fmt.Printf("%.1f %.4f %.4f\n", soft.Col("y=s").Float(), pearl.Col("x=a").Float(), jeffrey.Col("x=a").Float())
	// Output: [0.8 0.6] [0.6953 0.6741] [0.7021 0.6768]
}

func ExampleBin() {
	readings := dataframe.LoadRecords([][]string{{"litres"}, {"3.5"}, {"20"}, {"NA"}})
	binned := dbnkit.Must(dbnkit.Bin(readings, "litres", "flow", []float64{20}, "low", "high"))
	fmt.Println(binned.Col("flow").Records())
	// Output: [low high NaN]
}

func ExampleSamplePaths() {
	m, obs := pumpStation()
	draws := dbnkit.Must(dbnkit.SamplePaths(m, obs, 100, dbnkit.Seed(1)))
	fmt.Println(draws.Names(), draws.Nrow())
	// Output: [draw t pump valve] 500
}
