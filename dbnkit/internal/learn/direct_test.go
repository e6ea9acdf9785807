package learn_test

import (
	"fmt"
	"maps"
	"math"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/datasets"
	"github.com/dbnkit/dbn/dbnkit"
)

func TestStandardErrorsMatchTheTextbook(t *testing.T) {
	const n = 200
	y := dbnkit.Scalar("y").Observe()
	for _, c := range []struct{ shift, scale float64 }{{0, 1}, {1e9, 1}, {0, 1e-6}, {0, 1e7}} {
		obs := observed(build(y.Follows(gaussian(normal(c.shift+3*c.scale, 4*c.scale*c.scale)))), n)
		mean, variance := stat.PopMeanVariance(mapped(obs, "y", func(_ int, x float64) float64 { return x - c.shift }).Col("y").Float(), nil)
		sd := math.Sqrt(variance)

		se := cells(fit(build(y.Follows(dbnkit.Gaussian(nil))), obs, dbnkit.StandardErrors(true)).Params, "se")
		near(t, "the mean's error", se["y mean(y)"], sd/math.Sqrt(n), 2e-3*sd/math.Sqrt(n))
		near(t, "the variance's error", se["y var(y)"], variance*math.Sqrt(2./n), 1e-3*variance)

		r := fit(build(dbnkit.Parameter("mu", c.shift), dbnkit.Parameter("sigma", 10*c.scale).Above(0),
			y.Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "mu", "sd": "sigma"}))), obs)
		near(t, "mu", values(r.Model)["mu"]-c.shift, mean, 1e-4*sd)
		near(t, "sigma", values(r.Model)["sigma"], sd, 1e-4*sd)
		near(t, "sigma's error", cells(r.Params, "se")["sigma"], sd/math.Sqrt(2*n), 1e-4*sd)
	}
	r := fit(build(dbnkit.Discrete("y", "u", "v", "w").Observe().Follows(dbnkit.Table(nil))), csv("y\n"+strings.Repeat("u\nu\nu\nv\n", 25)), dbnkit.StandardErrors(true))
	se := cells(r.Params, "se")
	near(t, "a proportion's error", se["y p(v)"], math.Sqrt(0.25*0.75/100), 1e-4)
	if !math.IsNaN(se["y p(w)"]) || len(r.Notes) != 1 || !strings.HasSuffix(r.Notes[0], `: "y p(w)"`) {
		t.Errorf("p(w) is on its bound, but has the error %v and the notes %q", se["y p(w)"], r.Notes)
	}
}

func TestBoundsPriorsAndUnidentifiedParameters(t *testing.T) {
	obs := column("y", numbers{1, 2, 3, 6})
	run := func(mean string, parts ...dbnkit.Part) (value, se map[string]float64) {
		r := fit(build(append(parts, dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": "1"})))...), obs)
		if neverFalls(t, objectives(r)); r.Stop != dbnkit.Converged {
			t.Error(r)
		}
		return values(r.Model), cells(r.Params, "se")
	}
	value, se := run("a", dbnkit.Parameter("a", 0).Between(0, 2))
	if near(t, "a at its bound", value["a"], 2, 1e-6); value["a"] > 2 || !math.IsNaN(se["a"]) {
		t.Errorf("a is %v ± %v", value["a"], se["a"])
	}
	value, _ = run("a + b", dbnkit.Parameter("a", 0).Above(0), dbnkit.Parameter("b", 1).Fix())
	near(t, "a, from its bound", value["a"], 2, 1e-4)
	near(t, "the fixed b", value["b"], 1, 0)

	value, se = run("a", dbnkit.Parameter("a", 0).Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "0", "sd": "0.5"})))
	near(t, "the posterior mode", value["a"], 1.5, 1e-5)
	near(t, "the posterior sd", se["a"], math.Sqrt(1./8), 1e-5)

	value, se = run("a + b", dbnkit.Parameter("a", 0), dbnkit.Parameter("b", 1), dbnkit.Parameter("unused", 5))
	if near(t, "the sum", value["a"]+value["b"], 3, 1e-5); !math.IsNaN(se["a"]) || !math.IsNaN(se["unused"]) || value["unused"] != 5 {
		t.Errorf("the values are %v, and the errors %v", value, se)
	}
}

func poissonHMM(chain dbnkit.Node, low, high float64) *dbnkit.Model {
	return build(chain, dbnkit.Parameter("low", low).Above(0), dbnkit.Parameter("high", high).Above(0),
		dbnkit.Scalar("n").Observe().Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": "pick(s, low, high)"})))
}

func TestTablesAndNamedParametersAreLearnedTogether(t *testing.T) {
	truth := poissonHMM(sticky("s", 0.95, 0.85), 2, 9)
	obs := observed(truth, 2000)
	r := fit(poissonHMM(blankChain("s"), 1, 3), obs)
	neverFalls(t, objectives(r))
	near(t, "the log-likelihood", r.Loglik, loglik(r.Model, obs), 1e-8)
	got, se := values(r.Model), cells(r.Params, "se")
	for _, key := range []string{"low", "high", "s p(a) | s[t-1]=a", "s p(b) | s[t-1]=b"} {
		near(t, key, got[key], values(truth)[key], min(3.5*se[key], 0.1*got[key]))
	}
	near(t, "the log-likelihood by plain EM", fit(truth, obs, dbnkit.Using("em")).Loglik, r.Loglik, 0.01)
	_, err := dbnkit.Expect(truth, obs)
	refused(t, err, "EM cannot learn", `"high"`)
}

func TestRestartsAreReportedAndSeeded(t *testing.T) {
	// The likelihood of a frequency has many peaks.
	wave := func(frequency float64) *dbnkit.Model {
		return build(dbnkit.Inputs("x"), dbnkit.Parameter("f", frequency).Between(0, 4),
			dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "sin(f*x)", "sd": "0.3"})))
	}
	x := mapped(column("x", make(numbers, 40)), "x", func(i int, _ float64) float64 { return float64(i) / 4 })
	obs := observed(wave(2.5), 40, dbnkit.Future(x))
	one, many := fit(wave(1), obs, dbnkit.Restarts(1)), fit(wave(1), obs, dbnkit.Restarts(24))
	near(t, "the frequency", values(many.Model)["f"], 2.5, 0.05)
	logliks := many.Restarts.Col("loglik")
	if logliks.Len() != 24 || logliks.Float()[0] != one.Loglik || one.Loglik > many.Loglik-50 || many.Restarts.Col("best").Sum() != 1 {
		t.Errorf("one start gives %v, and many\n%v", one, many.Restarts)
	}
	near(t, "the best log-likelihood", many.Loglik, logliks.Max(), 1e-9)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if !maps.Equal(values(many.Model), values(fit(wave(1), obs, dbnkit.Restarts(24)).Model)) {
		t.Error("one core gives another fit")
	}
}

// Durbin and Koopman (2012) give 15099 and 1469.1 for the Nile.
func TestAFitFindsTheTopFromStartsOfAnyScale(t *testing.T) {
	for _, unit := range []float64{1e-8, 1, 1e8} {
		nile := mapped(datasets.Nile(), "volume", func(_ int, x float64) float64 { return x * unit })
		for _, level := range []float64{1e-12, 1e-3, 1, 1e6, 1e15} {
			for _, noise := range []float64{1e-12, 10, 1e9} {
				got := values(fit(must(dbnkit.LocalLevel("volume", dbnkit.Variances{Level: level, Noise: noise})), nile).Model)
				from := fmt.Sprintf(" in units of %g from %g and %g", unit, level, noise)
				near(t, "the noise"+from, got["volume var(volume)"]/unit/unit, 15099, 15)
				near(t, "the level's variance"+from, got["level var(level)"]/unit/unit, 1469.1, 5)
			}
		}
	}
}

func TestASearchOfMeansAndWeightsIgnoresAShift(t *testing.T) {
	obs := observed(hiddenAR(0.95, 0.3, 1), 300)
	fitted := func(shift float64, method string) dbnkit.FitResult {
		start := build(dbnkit.Scalar("x").Starts(gaussian(normal(shift, 4)).Fix()).Follows(gaussian(normal(0, 1, 1), "x[t-1]")),
			dbnkit.Scalar("y").Observe().Follows(gaussian(normal(0, 2, 1), "x").Fix("mean", "weights")))
		return fit(start, mapped(obs, "y", func(_ int, y float64) float64 { return y + shift }), dbnkit.Using(method))
	}
	curved := func(shift float64) float64 {
		pull := dbnkit.Args{"mean": fmt.Sprintf("x[t-1] - 0.3*tanh(x[t-1] - %g)", shift), "sd": "0.5"}
		start := build(dbnkit.Scalar("x").Starts(gaussian(normal(shift, 4)).Fix()).Follows(dbnkit.Formula("normal", pull)),
			dbnkit.Scalar("y").Observe().Follows(gaussian(normal(0, 2, 1), "x")))
		return fit(start, mapped(obs, "y", func(_ int, y float64) float64 { return y + shift })).Loglik
	}
	near(t, "the log-likelihood on a grid, which has no E-step", curved(1e6), curved(0), 1e-3)
	want := fitted(0, "auto")
	for _, method := range []string{"auto", "direct"} {
		for _, shift := range []float64{1e3, 1e6, 1e9} {
			got := fitted(shift, method)
			if near(t, method+": the log-likelihood", got.Loglik, want.Loglik, 1e-3); got.Stop != dbnkit.Converged {
				t.Errorf("%s, shifted by %g: %v", method, shift, got)
			}
		}
	}
}
