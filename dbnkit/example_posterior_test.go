package dbnkit_test

import (
	"fmt"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

func ExamplePosterior() {
	m, err := dbnkit.NewModel(
		dbnkit.Parameter("rate", 1).Follows(dbnkit.Formula("gamma", dbnkit.Args{"shape": "2", "rate": "1"})),
		dbnkit.Scalar("faults").Observe().Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": "rate"})))
	dbnkit.Check(err)
	obs := dataframe.New(series.New([]int{0, 2, 1, 0, 1, 3, 0, 1, 0}, series.Int, "faults"))

	posterior, err := dbnkit.Posterior(m, obs)
	dbnkit.Check(err)
	fmt.Printf("%v %.1f\n", posterior.Converged, posterior.Summary.Col("mean").Float())
	// Output: true [1.0]
}

func ExampleStochasticVolatility() {
	m, err := dbnkit.StochasticVolatility("r")
	dbnkit.Check(err)
	obs := dataframe.New(series.New([]float64{0.2, -0.4, 3.1}, series.Float, "r"))

	filtered := dbnkit.Must(dbnkit.Filter(m, obs, dbnkit.Expression("volatility", "exp(h/2)")))
	fmt.Printf("%.2f\n", filtered.Col("volatility.mean").Float())
	// Output: [0.96 0.89 1.39]
}

func ExamplePosteriorResult_Smooth() {
	m, err := dbnkit.LocalLevel("flow", dbnkit.Variances{Level: 1, Noise: 1})
	dbnkit.Check(err)
	river := dataframe.New(series.New([]int{112, 116, 96, 121, 116, 116, 81, 123, 137, 114, 100, 94}, series.Int, "flow"))

	posterior, err := dbnkit.Posterior(m, river)
	dbnkit.Check(err)
	level, err := posterior.Smooth(river, dbnkit.Quantiles(0.025, 0.975))
	dbnkit.Check(err)
	fmt.Println(level.Names())
	// Output: [t level.mean level.sd level.q2.5 level.q97.5]
}
