package learn_test

import (
	"math"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/learn"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/oracle"
)

// factorial is two chains, each of which adds its own amount to one sensor.
func factorial(stay, first, second float64) *dbnkit.Model {
	cases := []dbnkit.Normal{normal(0, 0.5), normal(second, 0.5), normal(first, 0.5), normal(first+second, 0.5)}
	return build(sticky("p", stay, stay), sticky("q", stay, 0.8), dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian(cases, "p", "q")))
}

func TestExactEMNeverLowersItsObjectiveOnRandomNetworks(t *testing.T) {
	for seed := range 600 {
		c := oracle.Random(seed, oracle.Shape{Steps: 40, Paths: math.Inf(1)})
		if seed%2 == 0 {
			c = oracle.Random(seed, oracle.Shape{})
		}
		fitted, err := learn.Fit(*c.Job(engine.Fit), learn.Settings{Engine: "auto", Method: learn.EM, MaxIter: 8, Pseudocount: []float64{0, 1e-3, 1}[seed%3]})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if neverFalls(t, fitted.Objectives); seed%2 == 0 {
			enumerated := 0.0
			for _, loglik := range (oracle.Case{Net: fitted.Net, Data: c.Data}).Score() {
				enumerated += loglik
			}
			near(t, "the fit's log-likelihood", fitted.Loglik, enumerated, 1e-8*(1+math.Abs(enumerated)))
		}
		if t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

func TestOnlineEMServesRandomNetworks(t *testing.T) {
	for seed := range 150 {
		c := oracle.Random(seed, oracle.Shape{Steps: 400, Paths: math.Inf(1), Nodes: 3})
		job, settings := *c.Job(engine.Fit), learn.Settings{Engine: "auto", Pseudocount: 0.1, BatchRows: 100}
		before := must(learn.Expect(job, settings))
		online := must(learn.NewOnline(job, settings))
		_, err := online.Push([]string{"a", "b", "c"}[:c.Data.Sequences()], c.Data)
		if err == nil {
			job.Net, err = online.Network()
		}
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		// It starts from the truth, and has seen the data that it is scored on.
		if after := must(learn.Expect(job, settings)); !(after.Loglik >= before.Loglik-5-0.02*float64(after.Rows)) {
			t.Errorf("seed %d: the log-likelihood of %d rows goes from %v to %v", seed, after.Rows, before.Loglik, after.Loglik)
		}
	}
}

func TestVariationalEMRaisesABoundOnTheLikelihood(t *testing.T) {
	for seed := range 100 {
		job := oracle.Random(seed, oracle.Shape{Positive: true, Steps: 20, Paths: math.Inf(1)}).Job(engine.Fit)
		job.Clusters = [][]string{}
		fitted, err := learn.Fit(*job, learn.Settings{Engine: "meanfield", Method: learn.EM, MaxIter: 6, Pseudocount: 0.1})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		job.Net, job.Clusters = fitted.Net, nil
		exact := must(learn.Expect(*job, learn.Settings{Engine: "auto"})).Loglik
		if neverFalls(t, fitted.Objectives); t.Failed() || fitted.Loglik > exact+1e-8 {
			t.Fatalf("seed %d: the bound is %v, and the log-likelihood %v", seed, fitted.Loglik, exact)
		}
	}
}

func TestApproximateEStepsNearTheExactFit(t *testing.T) {
	obs, start := observed(factorial(0.9, 2.5, 6), 300, dbnkit.Sequences(4)), factorial(0.7, 2, 5)
	best := fit(start, obs).Loglik
	for name, options := range map[string][]dbnkit.Option{
		"meanfield": {dbnkit.Clusters()}, "bk": {dbnkit.Clusters()}, "loopy": nil,
		"gibbs": {dbnkit.Clusters(), dbnkit.Sweeps(10)},
	} {
		t.Run(name, func(t *testing.T) {
			got := fit(start, obs, append(options, dbnkit.Engine(name))...)
			// The true parameters would lose about 7: half of the 14 that are free.
			if near(t, "the exact log-likelihood", loglik(got.Model, obs), best, 3); got.Stop == dbnkit.IterationLimit {
				t.Error(got)
			}
		})
	}
}

// The Kalman filter gives the exact answer for the model that the particles serve.
func TestAParticleFitNearsTheExactOne(t *testing.T) {
	obs, start := observed(hiddenAR(0.9, 0.5, 1), 150), hiddenAR(0.5, 1, 2)
	got := fit(start, obs, dbnkit.Engine("particle"), dbnkit.Particles(400))
	if near(t, "the exact log-likelihood", loglik(got.Model, obs), fit(start, obs).Loglik, 0.5); got.Stop != dbnkit.Converged {
		t.Error(got)
	}
}

func TestAModelThatOnlyTheGridServesIsRecovered(t *testing.T) {
	counts := func(phi, variance float64) *dbnkit.Model {
		return build(dbnkit.Scalar("x").Starts(gaussian(normal(0, 1)).Fix()).Follows(gaussian(normal(0, variance, phi), "x[t-1]").Fix("mean")),
			dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": "exp(1 + x)"})))
	}
	withinErrors(t, fit(counts(0.5, 0.5), observed(counts(0.9, 0.1), 400)), counts(0.9, 0.1))
}

func TestASwitchingModelIsRecoveredFromABlank(t *testing.T) {
	with := func(mode dbnkit.Node, motion dbnkit.CPD, noise float64) *dbnkit.Model {
		return build(mode, dbnkit.Scalar("x").Starts(gaussian(normal(0, 1)).Fix()).Follows(motion),
			dbnkit.Scalar("y").Observe().Follows(gaussian(normal(0, noise, 1), "x").Fix("mean", "weights")))
	}
	truth := with(sticky("s", 0.95, 0.95), dbnkit.Gaussian([]dbnkit.Normal{normal(0, 0.05, 0.9), normal(0, 4, 0.5)}, "s", "x[t-1]"), 0.1)
	obs := observed(truth, 1000)
	got := fit(with(blankChain("s"), dbnkit.Gaussian(nil, "s", "x[t-1]"), 0.5), obs)
	calm, estimates := "a", values(got.Model)
	if estimates["x var(x) | s=b"] < estimates["x var(x) | s=a"] {
		calm = "b"
	}
	near(t, "the calm mode's weight", estimates["x weight(x, x[t-1]) | s="+calm], 0.9, 0.04)
	near(t, "the sensor's variance", estimates["y var(y)"], 0.1, 0.04)
	if got.Loglik < loglik(truth, obs) {
		t.Errorf("%v, and the truth has %v", got, loglik(truth, obs))
	}
}
