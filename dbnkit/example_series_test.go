package dbnkit_test

import (
	"fmt"

	"github.com/dbnkit/dbn/datasets"
	"github.com/dbnkit/dbn/dbnkit"
)

func ExampleARIMA() {
	m, err := dbnkit.ARIMA("volume", 1, 1, 1)
	dbnkit.Check(err)
	nile, year := datasets.Nile(), dbnkit.Time("year")
	fit, err := dbnkit.Fit(m, nile, year)
	dbnkit.Check(err)
	next, err := dbnkit.Predict(fit.Model, nile, 10, year, dbnkit.Nodes("volume"))
	dbnkit.Check(err)
	fmt.Printf("log-likelihood %.2f; next year %.0f\n", fit.Loglik, next.Col("volume.mean").Elem(0).Float())
	// Output: log-likelihood -630.63; next year 816
}

func ExampleReadings() {
	m, err := dbnkit.Seasonal("deaths", 12, dbnkit.Variances{Level: 0.001},
		dbnkit.Regressors("law"), dbnkit.Readings("poisson"))
	dbnkit.Check(err)
	fmt.Println(m)
	// Output:
	// level: hidden, scalar, gaussian given level[t-1]
	// season: hidden, scalar, gaussian given season[t-1], season[t-2], season[t-3], season[t-4], season[t-5], season[t-6], season[t-7], season[t-8], season[t-9], season[t-10], season[t-11]
	// regression: hidden, scalar, linear
	// deaths: observed, scalar, formula
}
