package dbnkit_test

import (
	"fmt"
	"math"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

func ExampleFormula() {
	m, err := dbnkit.NewModel(
		dbnkit.Parameter("growth", 0.4).Above(0),
		dbnkit.Parameter("capacity", 200).Above(0),
		dbnkit.Scalar("size").
			Starts(dbnkit.Formula("gamma", dbnkit.Args{"shape": "4", "scale": "5"})).
			Follows(dbnkit.Formula("lognormal", dbnkit.Args{
				"meanlog": "log(size[t-1]) + growth*dt*(1 - size[t-1]/capacity)",
				"sdlog":   "0.1*sqrt(dt)"})),
		dbnkit.Scalar("caught").Observe().
			Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": "0.5*size"})))
	dbnkit.Check(err)
	catches := dataframe.LoadRecords([][]string{{"t", "caught"}, {"0", "9"}, {"1", "15"}, {"3", "27"}, {"3.5", "30"}})

	sizes, err := dbnkit.Smooth(m, catches, dbnkit.Engine("particle"), dbnkit.Particles(50000), dbnkit.Seed(1))
	dbnkit.Check(err)
	fmt.Printf("%v %.0f\n", sizes.Names(), sizes.Col("size.mean").Float())
	// Output: [t size.mean size.sd ess] [19 28 54 62]
}

func ExampleFormula_poissonChain() {
	m, err := dbnkit.NewModel(
		dbnkit.Parameter("low", 2).Above(0),
		dbnkit.Parameter("high", 9).Follows(dbnkit.Formula("gamma", dbnkit.Args{"shape": "2", "rate": "0.2"})),
		dbnkit.Discrete("load", "calm", "busy").
			Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
			Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "load[t-1]")),
		dbnkit.Scalar("calls").Observe().
			Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": "pick(load, low, high)"})))
	dbnkit.Check(err)
	path, err := dbnkit.Decode(m, dataframe.LoadRecords([][]string{{"calls"}, {"1"}, {"3"}, {"11"}, {"8"}}))
	dbnkit.Check(err)
	fmt.Println(path.Col("load").Records())
	// Output: [calm calm busy busy]
}

func ExampleFormula_garch() {
	m, err := dbnkit.NewModel(
		dbnkit.Parameter("w", 0.02).Above(0),
		dbnkit.Parameter("a", 0.1).Between(0, 1),
		dbnkit.Parameter("b", 0.8).Between(0, 1),
		dbnkit.Scalar("v").
			Starts(dbnkit.Formula("deterministic", dbnkit.Args{"value": "1"})).
			Follows(dbnkit.Formula("deterministic", dbnkit.Args{"value": "w + a*pow(r[t-1], 2) + b*v[t-1]"})),
		dbnkit.Scalar("r").Observe().
			Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "0", "var": "v"})))
	dbnkit.Check(err)
	variances, err := dbnkit.Filter(m, dataframe.LoadRecords([][]string{{"r"}, {"1"}, {"-2"}, {"0.5"}}))
	dbnkit.Check(err)
	fmt.Printf("%.3f %v\n", variances.Col("v.mean").Float(), variances.Col("v.sd").Float())
	// Output: [1.000 0.920 1.156] [0 0 0]
}

func ExampleCustom() {
	laplace := dbnkit.Functions{
		Draw: func(args []float64, rng *dbnkit.Random) float64 {
			return args[0] + args[1]*(rng.ExpFloat64()-rng.ExpFloat64())
		},
		LogDensity: func(y float64, args []float64) float64 {
			return -math.Abs(y-args[0])/args[1] - math.Log(2*args[1])
		},
	}
	reading := dbnkit.Scalar("reading").Observe().Follows(dbnkit.Custom(laplace, "level", "0.5"))

	m, err := dbnkit.NewModel(reading, dbnkit.Scalar("level").
		Starts(dbnkit.Formula("normal", dbnkit.Args{"mean": "0", "sd": "1"})).
		Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "level[t-1]", "sd": "0.1"})))
	dbnkit.Check(err)
	levels, err := dbnkit.Filter(m, dataframe.LoadRecords([][]string{{"reading"}, {"1"}, {"1.1"}, {"40"}}), dbnkit.Engine("particle"))
	dbnkit.Check(err)
	fmt.Printf("%.1f\n", levels.Col("level.mean").Float())
	// Output: [0.7 0.9 1.2]
}
