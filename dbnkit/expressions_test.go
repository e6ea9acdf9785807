package dbnkit_test

import (
	"math"
	"testing"

	"github.com/dbnkit/dbn/datasets"
	"github.com/dbnkit/dbn/dbnkit"
)

// The sum of k forecasts of a local level has the variance k²·P + (1² + ... + k²)·level + k·noise.
func TestAnExpressionSumsForecasts(t *testing.T) {
	nile, year := datasets.Nile(), dbnkit.Time("year")
	m := built(dbnkit.LocalLevel("volume", dbnkit.Variances{Level: 1469, Noise: 15099}))
	last := dbnkit.Must(dbnkit.Filter(m, nile, year)).Subset(99)
	mean := last.Col("level.mean").Sum()
	sd := math.Sqrt(9*math.Pow(last.Col("level.sd").Sum(), 2) + 14*1469 + 3*15099)
	next := dbnkit.Must(dbnkit.Predict(m, nile, 3, year, dbnkit.Expression("total", "volume + volume[t-1] + volume[t-2]"))).Subset(2)
	wantWithin(t, "the total", next.Col("total.mean").Sum(), 3*mean, 0.01*sd)
	wantWithin(t, "its sd", next.Col("total.sd").Sum(), sd, 0.01*sd)
}

// The level's smoothed disturbance is level/noise times minus the sum of the earlier readings' disturbances.
func TestAnExpressionGivesSmoothedDisturbances(t *testing.T) {
	nile, year := datasets.Nile(), dbnkit.Time("year")
	m := built(dbnkit.LocalLevel("volume", dbnkit.Variances{Level: 1469, Noise: 15099}))
	smoothed := dbnkit.Must(dbnkit.Smooth(m, nile, year, dbnkit.Expression("shock", "level - level[t-1]")))
	shocks, levels := smoothed.Col("shock.mean").Float(), smoothed.Col("level.mean").Float()
	if !math.IsNaN(shocks[0]) {
		t.Errorf("the first row has the disturbance %v", shocks[0])
	}
	sum := 0.0
	for row, volume := range nile.Col("volume").Float()[:99] {
		sum += volume - levels[row]
		wantWithin(t, "a disturbance", shocks[row+1], -sum*1469/15099, 0.2)
	}
}

func TestAnExpressionReadsInputs(t *testing.T) {
	obs := seriesFile("simulated")
	m := built(built(dbnkit.LocalLevel("waves", dbnkit.Variances{Level: 1, Noise: 1}, dbnkit.Regressors("price", "promo"))).With(dbnkit.Parameter("beta_price", -2)))
	smoothed := dbnkit.Must(dbnkit.Smooth(m, obs, dbnkit.Expression("trend", "level + beta_price*price")))
	for row, price := range obs.Col("price").Float() {
		cell := func(column string) float64 { return smoothed.Col(column).Elem(row).Float() }
		wantWithin(t, "the trend", cell("trend.mean"), cell("level.mean")-2*price, 0.01)
		wantWithin(t, "its sd", cell("trend.sd"), cell("level.sd"), 0.01)
	}
}
