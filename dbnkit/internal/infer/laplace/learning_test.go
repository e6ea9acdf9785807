package laplace_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
)

// coinFlips is where Laplace's approximation is poor. Its model leaves the state's noise free.
func coinFlips(rows int) (p problem, model *dbnkit.Model, loglik func(sd float64) float64) {
	p.a, p.b = autoregression("a", 0.8, 1.5, 2, evenly(-22, 22, 110)), unused
	p.law = func(a, _ float64, source rand.Source) distuv.RandLogProber {
		return distuv.Bernoulli{P: 1 / (1 + math.Exp(-a)), Src: source}
	}
	p = p.simulated(rows, 0, 0)
	model = must(dbnkit.NewModel(
		dbnkit.Parameter("sd", 1).Above(0),
		dbnkit.Scalar("a").Starts(normal("0", 2)).Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": p.a.formula, "sd": "sd"})),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("bernoulli", dbnkit.Args{"p": "logistic(a)"}))))
	return p, model, func(sd float64) float64 {
		other := p
		other.a.sd = sd
		_, _, loglik := other.integrate()
		return loglik
	}
}

func TestFitReachesTheTopOfTheTrueLikelihood(t *testing.T) {
	p, model, loglik := coinFlips(120)
	top := math.Inf(-1)
	for _, sd := range evenly(0.6, 2.6, 21) {
		top = max(top, loglik(sd))
	}
	fit := must(dbnkit.Fit(model, p.obs(), byName))
	sd := fit.Params.Col("value").Elem(0).Float()
	if reached := loglik(sd); !(reached > top-0.05 && math.Abs(fit.Loglik-reached) < 0.2) {
		t.Errorf("the fit reports %.3f at %.3f, where the log-likelihood is %.3f; the top is %.3f", fit.Loglik, sd, reached, top)
	}
}

func TestPosteriorOfAnEffectOnCounts(t *testing.T) {
	p := counts(autoregression("a", 0.7, 0.4, 0.5, evenly(-3, 3, 40)), autoregression("b", 1, 0, 1, evenly(-1, 3, 100))).simulated(10, 0, 1)
	_, smoothed, _ := p.integrate()
	weights := make([]float64, len(p.b.points))
	for i := range p.a.points {
		floats.Add(weights, smoothed[0].RawRowView(i))
	}
	mean, sd := stat.PopMeanStdDev(p.b.points, weights)
	model := must(dbnkit.NewModel(
		dbnkit.Parameter("b", 0).Follows(normal("0", 1)),
		dbnkit.Scalar("a").Starts(normal("0", 0.5)).Follows(normal(p.a.formula, 0.4)),
		dbnkit.Scalar("y").Observe().Follows(p.reading)))
	gotMean, gotSD := stat.MeanStdDev(must(dbnkit.Posterior(model, p.obs(), byName)).Draws.Col("b").Float(), nil)
	if !(math.Abs(gotMean-mean) < 0.2*sd && math.Abs(gotSD-sd) < 0.2*sd) {
		t.Errorf("b is %.3f ± %.3f, want %.3f ± %.3f", gotMean, gotSD, mean, sd)
	}
}
