package dbnkit_test

import (
	"fmt"

	"github.com/dbnkit/dbn/datasets"
	"github.com/dbnkit/dbn/dbnkit"
)

func ExamplePredict() {
	nile, year := datasets.Nile(), dbnkit.Time("year")
	m, err := dbnkit.LocalLevel("volume", dbnkit.Variances{Level: 1469.1, Noise: 15099})
	dbnkit.Check(err)
	next := dbnkit.Must(dbnkit.Predict(m, nile, 3, year,
		dbnkit.Quantiles(0.05, 0.95), dbnkit.Expression("drought", "volume < 600")))
	fmt.Printf("%v %.0f %.2f\n", next.Col("year").Records(), next.Col("volume.q5").Float(), next.Col("drought.mean").Float())
	// Output: [1971 1972 1973] [562 554 546] [0.08 0.09 0.10]
}

func ExampleBacktest() {
	nile, year := datasets.Nile(), dbnkit.Time("year")
	m, err := dbnkit.LocalLevel("volume", dbnkit.Variances{Level: 1000, Noise: 10000})
	dbnkit.Check(err)
	trials := dbnkit.Must(dbnkit.Backtest(m, nile, 1, year, dbnkit.Start(40), dbnkit.Refit(10)))
	covered := 0
	for _, pit := range trials.Col("volume.pit").Float() {
		if 0.05 < pit && pit < 0.95 {
			covered++
		}
	}
	fmt.Println(covered, "of", trials.Nrow())
	// Output: 56 of 60
}
