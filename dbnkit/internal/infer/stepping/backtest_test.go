package stepping_test

import (
	"math"
	"slices"
	"testing"

	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit"
)

func TestBacktestEqualsPredictingFromEachPrefix(t *testing.T) {
	for _, c := range zoo(t) {
		if c.queries {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			const steps, horizon = 8, 3
			obs := c.data(steps)
			all := must(dbnkit.Backtest(c.model, obs, horizon, append(options{dbnkit.Start(2)}, c.options...)...))
			if want := c.sequences * (3*4 + 2 + 1); all.Nrow() != want {
				t.Fatalf("%d rows, want %d", all.Nrow(), want)
			}
			for origin := 2; origin < steps; origin++ {
				ahead := min(horizon, steps-origin)
				want := must(dbnkit.Predict(c.model, rows(obs, 0, origin*c.sequences), ahead, slices.Concat(c.options, c.future(origin, origin+ahead))...))
				if c.sampled {
					want = want.Drop("ess")
				}
				same(t, "forecast", where(all, "origin", series.Eq, 5+5*origin), want, 1e-9)
			}
		})
	}
}

func TestTransformsOfTheTrueModelAreUniform(t *testing.T) {
	for name, emission := range map[string]dbnkit.CPD{
		"mixture": dbnkit.Gaussian([]dbnkit.Normal{normal(0, 1), normal(6, 3)}, "rain"),
		"counts":  dbnkit.Formula("poisson", dbnkit.Args{"rate": "pick(rain, 0.5, 4)"}),
	} {
		m := build(t, rain, dbnkit.Scalar("y").Observe().Follows(emission))
		obs := must(dbnkit.Simulate(m, 3001))
		all := must(dbnkit.Backtest(m, obs, 1, dbnkit.Keep("rain")))
		same(t, name, all, rows(obs, 1, 3001), 0)
		for i, u := range slices.Sorted(slices.Values(all.Col("y.pit").Float())) {
			// Kolmogorov's bound at 0.1%.
			if !(math.Abs(u-float64(i)/3000) < 1.95/math.Sqrt(3000)) {
				t.Fatalf("%s: transform %d of 3000 is %v", name, i, u)
			}
		}
	}
}

func TestOneStepForecastsAndAnomaliesMultiplyToTheLikelihood(t *testing.T) {
	m := umbrella(t)
	obs := must(dbnkit.Simulate(m, 1500, dbnkit.Nodes("umbrella")))
	logliks := must(dbnkit.Anomalies(m, obs)).Col("loglik").Float()
	for i, p := range must(dbnkit.Backtest(m, obs, 1)).Col("umbrella.prob").Float() {
		if !(math.Abs(math.Log(p)-logliks[i+1]) < 1e-12) {
			t.Fatalf("row %d had probability %v, and log-likelihood %v", i+2, p, logliks[i+1])
		}
	}
	for _, c := range zoo(t) {
		obs := c.data(30)
		got, want := must(dbnkit.Anomalies(c.model, obs, c.engine...)), must(dbnkit.Score(c.model, obs, c.engine...))
		if got, want := floats.Sum(got.Col("loglik").Float()), floats.Sum(want.Col("loglik").Float()); !(math.Abs(got-want) < 1e-8) {
			t.Errorf("%s: the rows sum to %v, want %v", c.name, got, want)
		}
	}
}

func TestRefitsSeeOnlyThePast(t *testing.T) {
	truth := build(t, rain, dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(0, 1), normal(6, 3)}, "rain")))
	obs := must(dbnkit.Simulate(truth, 100, dbnkit.Nodes("y")))
	m, err := dbnkit.GaussianHMM(2, []string{"y"})
	dbnkit.Check(err)
	all := must(dbnkit.Backtest(m, obs, 1, dbnkit.Refit(20), dbnkit.MaxIter(3)))
	for _, origin := range []int{50, 70, 90} {
		fit, err := dbnkit.Fit(m, rows(obs, 0, origin), dbnkit.MaxIter(3))
		dbnkit.Check(err)
		m = fit.Model
		same(t, "forecast", where(all, "origin", series.Eq, origin+5), must(dbnkit.Predict(m, rows(obs, 0, origin+5), 1)), 1e-10)
	}
	_, err = dbnkit.Backtest(m, obs, 1, dbnkit.MaxIter(3))
	refused(t, err, "without Refit")
	_, err = dbnkit.Backtest(m, obs, 1, dbnkit.Start(100))
	refused(t, err, "nothing to forecast")
}

func TestBacktestSkipsFilledGaps(t *testing.T) {
	got := must(dbnkit.Backtest(umbrella(t), table(t, "t,umbrella", "1,yes", "2,no", "4,", "5,yes"), 2, dbnkit.Gaps("fill")))
	same(t, "keys", got, table(t, "t,origin,horizon", "2,1,1", "4,2,2", "5,4,1"), 0)
	if !got.Col("umbrella.prob").Elem(1).IsNA() {
		t.Errorf("a missing label has a probability: %v", got)
	}
}
