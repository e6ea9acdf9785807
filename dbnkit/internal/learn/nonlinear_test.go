package learn_test

import (
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

func around(mean, sd string) dbnkit.CPD {
	return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": sd})
}

// swinging is a pendulum, or its linear version if curve is "".
func swinging(curve string, pull, noise float64) *dbnkit.Model {
	return build(dbnkit.Parameter("pull", pull).Above(0), dbnkit.Parameter("noise", noise).Above(0),
		dbnkit.Scalar("speed").Starts(around("0", "0.1")).Follows(around("0.95*speed[t-1] - pull*"+curve+"(angle[t-1])", "0.15")),
		dbnkit.Scalar("angle").Starts(around("0.5", "0.1")).Follows(around("angle[t-1] + 0.1*speed", "0.02")),
		dbnkit.Scalar("y").Observe().Follows(around(curve+"(angle)", "noise")))
}

func TestGaussianApproximationsRecoverAPendulum(t *testing.T) {
	truth := swinging("sin", 0.5, 0.1)
	obs := observed(truth, 800)
	for _, name := range []string{"ekf", "ukf"} {
		got := fit(swinging("sin", 0.2, 0.5), obs, dbnkit.Engine(name))
		withinErrors(t, got, truth)
		near(t, name+"'s log-likelihood", got.Loglik, loglik(got.Model, obs, dbnkit.Engine(name)), 1e-8)
	}
}

func TestGaussianApproximationsFitALinearModelAsKalmanDoes(t *testing.T) {
	obs, start := observed(swinging("", 0.5, 0.1), 300), swinging("", 0.2, 0.5)
	want := fit(start, obs, dbnkit.Engine("kalman"))
	for _, name := range []string{"ekf", "ukf"} {
		sameNumbers(t, fit(start, obs, dbnkit.Engine(name)).Model, want.Model, 1e-6)
	}
}

// Unless their number is given, the search takes as few particles as its noise allows.
func TestAFitWithTheDefaultParticlesNearsTheExactOne(t *testing.T) {
	obs, start := observed(swinging("", 0.5, 0.2), 150), swinging("", 0.2, 0.5)
	got, want := fit(start, obs, dbnkit.Engine("particle")), fit(start, obs)
	near(t, "the exact log-likelihood", loglik(got.Model, obs), want.Loglik, 0.05)
	near(t, "the reported log-likelihood", got.Loglik, loglik(got.Model, obs, dbnkit.Engine("particle")), 1e-8)
	for i, se := range want.Params.Col("se").Float() {
		near(t, "a standard error", got.Params.Col("se").Float()[i], se, 0.2*se)
	}
}
