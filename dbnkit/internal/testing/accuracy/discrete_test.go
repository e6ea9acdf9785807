package accuracy

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

var discreteEngines = []string{"bk", "loopy", "meanfield", "gibbs"}

// ring is binary chains whose log odds follow their own past by 2, and each
// neighbour's by pull. Each has a sensor that is right with the given probability.
func ring(chains int, pull, right float64) *dbnkit.Model {
	var parts []dbnkit.Part
	var second []float64
	for c := range 8 {
		sign := func(bit int) float64 { return float64(2*(c>>bit&1) - 1) }
		second = append(second, 1/(1+math.Exp(-2*sign(2)-pull*(sign(1)+sign(0)))))
	}
	for i := range chains {
		name, parents := fmt.Sprint("x", i), fmt.Sprintf("x%d[t-1] x%d[t-1] x%d[t-1]", i, (i+chains-1)%chains, (i+1)%chains)
		parts = append(parts, dbnkit.Discrete(name, "0", "1").Starts(binary("", 0.5)).Follows(binary(parents, second...)),
			dbnkit.Discrete("y"+name, "0", "1").Observe().Follows(binary(name, 1-right, right)))
	}
	return must(dbnkit.NewModel(parts...))
}

// factorial is independent chains with a sensor on the sum of each neighbouring pair.
func factorial(chains int) *dbnkit.Model {
	var parts []dbnkit.Part
	for i := range chains {
		parts = append(parts, sticky(fmt.Sprint("x", i), 0.9), dbnkit.Scalar(fmt.Sprint("y", i)).Observe().
			Follows(gaussian(fmt.Sprintf("x%d x%d", i, (i+1)%chains), normal(0, 0.5), normal(1, 0.5), normal(1, 0.5), normal(2, 0.5))))
	}
	return must(dbnkit.NewModel(parts...))
}

// TestDiscreteErrors measures the table in docs/approximate.md. The bounds are its figures, with a little room.
func TestDiscreteErrors(t *testing.T) {
	cases := []struct {
		name   string
		model  *dbnkit.Model
		bounds []float64
	}{
		{"weak ring", ring(10, 0.25, 0.8), []float64{0.0015, 0.003, 0.003, 0.0015}},
		{"strong ring", ring(10, 1, 0.8), []float64{0.01, 0.02, 0.03, 0.005}},
		{"factorial", factorial(10), []float64{0.02, 0.05, 0.1, 0.008}},
	}
	for _, c := range cases {
		obs := observe(c.model, 200)
		smoothed, filtered, loglik := must(dbnkit.Smooth(c.model, obs)), must(dbnkit.Filter(c.model, obs)), must(dbnkit.Score(c.model, obs)).Col("loglik").Float()[0]
		for i, name := range discreteEngines {
			got := must(dbnkit.Smooth(c.model, obs, dbnkit.Engine(name)))
			rms, largest := gaps(got, smoothed, "=1")
			line := fmt.Sprintf("%s, %s: Smooth %.2g (largest %.2g), converged %.2f", c.name, name, rms, largest, got.Col("converged").Mean())
			if got, err := dbnkit.Filter(c.model, obs, dbnkit.Engine(name)); err == nil {
				rms, largest := gaps(got, filtered, "=1")
				line += fmt.Sprintf(", Filter %.2g (largest %.2g)", rms, largest)
			}
			if got, err := dbnkit.Score(c.model, obs, dbnkit.Engine(name)); err == nil {
				line += fmt.Sprintf(", Score %+.2g of %.0f", got.Col("loglik").Float()[0]-loglik, loglik)
			}
			if t.Log(line); !(rms <= c.bounds[i]) || got.Col("converged").Min() < 1 {
				t.Errorf("it did not converge to within %g", c.bounds[i])
			}
		}
	}
}

func TestFiftyChainsNeedAnApproximationAndTheEnginesAgree(t *testing.T) {
	m := ring(50, 0.25, 0.8)
	obs := observe(m, 50)
	_, err := dbnkit.Smooth(m, obs)
	refused(t, err, "too large", "bk", "gibbs")
	first := must(dbnkit.Smooth(m, obs, dbnkit.Engine("bk")))
	for _, name := range discreteEngines[1:] {
		got := must(dbnkit.Smooth(m, obs, dbnkit.Engine(name)))
		if rms, _ := gaps(got, first, "=1"); !(rms < 0.03) || got.Col("converged").Min() != 1 {
			t.Errorf("%s is %.3g from bk, and converged is %v", name, rms, got.Col("converged").Min())
		}
	}
}

func TestTooFewSweepsAreNotCalledConverged(t *testing.T) {
	m := factorial(10)
	obs := observe(m, 50)
	for _, name := range discreteEngines {
		if got := must(dbnkit.Smooth(m, obs, dbnkit.Engine(name), dbnkit.Sweeps(1))); got.Col("converged").Mean() > 0.5 {
			t.Errorf("%s claims to converge in one sweep", name)
		}
	}
}

// parity has two chains, and a reading of whether they differ that is wrong with the given probability.
func parity(wrong float64) *dbnkit.Model {
	return must(dbnkit.NewModel(sticky("a", 0.9), sticky("b", 0.8),
		dbnkit.Discrete("differ", "0", "1").Follows(dbnkit.Deterministic([]string{"0", "1", "1", "0"}, "a", "b")),
		dbnkit.Discrete("lamp", "0", "1").Observe().Follows(binary("differ", wrong, 1-wrong)),
		dbnkit.Discrete("hint", "0", "1").Observe().Follows(binary("a", 0.4, 0.6))))
}

// nearParity is parity with a table that is almost deterministic.
func nearParity(wrong float64) *dbnkit.Model {
	return must(dbnkit.NewModel(sticky("a", 0.9), sticky("b", 0.8),
		dbnkit.Discrete("lamp", "0", "1").Observe().Follows(binary("a b", wrong, 1-wrong, 1-wrong, wrong)),
		dbnkit.Discrete("hint", "0", "1").Observe().Follows(binary("a", 0.4, 0.6))))
}

func TestZerosAndNearZerosGiveNoSilentNonsense(t *testing.T) {
	for i, m := range []*dbnkit.Model{parity(0), parity(0.1), nearParity(0), nearParity(1e-9), nearParity(1e-3)} {
		obs := observe(m, 60)
		want := must(dbnkit.Smooth(m, obs))
		for _, name := range discreteEngines {
			got := must(dbnkit.Smooth(m, obs, dbnkit.Engine(name)))
			if rms, _ := gaps(got, want, "=1"); !(rms < 0.1) {
				t.Errorf("model %d, %s: off by %.3g, and converged is %.2f", i, name, rms, got.Col("converged").Mean())
			}
		}
	}
}

func TestImpossibleEvidenceIsNamed(t *testing.T) {
	m := must(dbnkit.NewModel(sticky("a", 1), sticky("b", 0.8),
		dbnkit.Discrete("y", "0", "1").Observe().Follows(binary("a b", 0, 0, 1, 1))))
	for _, name := range discreteEngines {
		_, err := dbnkit.Smooth(m, csv("y\n0\n0\n1\n"), dbnkit.Engine(name))
		refused(t, err, "row 3", `"y"`, "impossible")
	}
}

func TestApproximateEMNearsExactEM(t *testing.T) {
	start := ring(6, 0.1, 0.65)
	obs := observe(ring(6, 0.25, 0.9), 300)
	score := func(m *dbnkit.Model) float64 { return must(dbnkit.Score(m, obs)).Col("loglik").Float()[0] }
	fit := func(options ...dbnkit.Option) dbnkit.FitResult {
		return must(dbnkit.Fit(start, obs, append(options, dbnkit.MaxIter(8), dbnkit.Tol(0))...))
	}
	gain := score(fit().Model) - score(start)
	for _, name := range discreteEngines {
		got := fit(dbnkit.Engine(name), dbnkit.Sweeps(20))
		if share := (score(got.Model) - score(start)) / gain; !(share > 0.9) {
			t.Errorf("%s gains %.3g of what exact EM does", name, share)
		}
		if bounds := got.Trace.Col("objective").Float(); name == "meanfield" && (!slices.IsSorted(bounds) || got.Loglik > score(got.Model)) {
			t.Errorf("the bound goes %v, and the likelihood is %v", bounds, score(got.Model))
		}
	}
}

func TestFreeEnergyIsMinusTheScore(t *testing.T) {
	m := factorial(4)
	obs := observe(m, 30)
	run := func(verb func(*dbnkit.Model, dataframe.DataFrame, ...dbnkit.Option) (dataframe.DataFrame, error), column string) float64 {
		return must(verb(m, obs, dbnkit.Engine("meanfield"))).Col(column).Float()[0]
	}
	near(t, "free energy", []float64{run(dbnkit.Smooth, "free_energy")}, []float64{-run(dbnkit.Score, "loglik")}, 1e-12)
}

func TestApproximateForecastsAreNearExactOnes(t *testing.T) {
	m := ring(6, 0.25, 0.8)
	obs := observe(m, 30)
	want := must(dbnkit.Predict(m, obs, 5))
	for _, name := range discreteEngines {
		if rms, _ := gaps(must(dbnkit.Predict(m, obs, 5, dbnkit.Engine(name))), want, "=1"); !(rms < 0.03) {
			t.Errorf("%s is off by %.3g", name, rms)
		}
	}
}

// TestDiscreteErrorsOfDecode measures a figure in docs/approximate.md.
func TestDiscreteErrorsOfDecode(t *testing.T) {
	for i, m := range []*dbnkit.Model{ring(10, 0.25, 0.8), ring(10, 1, 0.8), factorial(10)} {
		obs := observe(m, 200)
		got, want := must(dbnkit.Decode(m, obs, dbnkit.Engine("meanfield"))).Col("logprob").Max(), must(dbnkit.Decode(m, obs)).Col("logprob").Max()
		if t.Logf("network %d: %.1f short of %.0f", i, want-got, want); !(got <= want+1e-9 && got > 1.01*want) {
			t.Error("that is not within 1%")
		}
	}
}

func TestEnginesWithoutAFilterAreNotOfferedForIt(t *testing.T) {
	m := factorial(4)
	obs := observe(m, 5)
	for _, name := range []string{"meanfield", "gibbs"} {
		_, err := dbnkit.Filter(m, obs, dbnkit.Engine(name))
		refused(t, err, "no Filter", `"bk"`)
		for verb, want := range map[string]string{"Filter": "", "Predict": name} {
			if got := must(dbnkit.Explain(m, obs, dbnkit.Engine(name), dbnkit.For(verb))).Engine; got != want {
				t.Errorf("Explain gives %q for %s", got, verb)
			}
		}
	}
}
