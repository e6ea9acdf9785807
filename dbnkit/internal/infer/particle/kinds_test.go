package particle_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit"
)

func TestOtherKindsOfDistributionMatchExactEngines(t *testing.T) {
	mode := dbnkit.Discrete("mode", "a", "b").Starts(dbnkit.Table([][]float64{{0.4, 0.6}}))
	part := func(weight, mean float64) dbnkit.Normal {
		return dbnkit.Normal{Weight: weight, Mean: []float64{mean}, Var: []float64{1}}
	}
	obs, future := rowsOf("t,u,y,n", "1,1,0.5,1", "2,-1,NA,0", "3,0.5,2,3", "4,2,1,NA"), dbnkit.Future(rowsOf("t,u", "5,1", "6,0", "7,-1"))
	for name, parts := range map[string][]dbnkit.Part{
		"continuous time": {
			state("x", normal("0", "1"), dbnkit.ContinuousTime(dbnkit.Terms{Weights: [][]string{{"-0.5", "1"}}, Var: []string{"0.4"}}, "x[t-1]", "u")),
			sensor("y", dbnkit.Linear(dbnkit.Terms{Weights: [][]string{{"u"}}, Var: []string{"1 + u*u"}}, "x"))},
		"softmax and mixture": {
			mode.Follows(dbnkit.Softmax([]dbnkit.Logits{{Bias: []float64{1, 0}, Weights: [][]float64{{0}, {1}}}, {Bias: []float64{0, 1}, Weights: [][]float64{{0}, {-1}}}}, "mode[t-1]", "u")),
			sensor("y", dbnkit.Mixture([][]dbnkit.Normal{{part(0.5, 0), part(0.5, -2)}, {part(0.2, 1), part(0.8, 3)}}, "mode"))},
		"states from formulas": {
			mode.Follows(dbnkit.Formula("bernoulli", dbnkit.Args{"p": "logistic(u + pick(mode[t-1], -1, 1))"})),
			sensor("n", dbnkit.Formula("poisson", dbnkit.Args{"rate": "pick(mode, 1, 2)"}))},
	} {
		m := build(append(parts, dbnkit.Inputs("u"))...)
		for title, run := range map[string]verb{"Filter": dbnkit.Filter, "Smooth": dbnkit.Smooth, "Score": dbnkit.Score} {
			agree(t, name+", "+title, dbnkit.Must(run(m, obs, byParticles)), dbnkit.Must(run(m, obs)), 0.04)
		}
		agree(t, name+", Predict", dbnkit.Must(predict(m, obs, byParticles, future)), dbnkit.Must(predict(m, obs, future)), 0.04)
	}
}

func TestAnAngleNearTheSeamKeepsItsMeanAndSpread(t *testing.T) {
	around := func(mean string) dbnkit.CPD {
		return dbnkit.Formula("vonmises", dbnkit.Args{"mean": mean, "kappa": "400"})
	}
	m := build(state("heading", around("3.13"), around("heading[t-1]")), sensor("compass", around("heading")))
	line := build(state("heading", normal("3.13", "0.05"), normal("heading[t-1]", "0.05")), sensor("compass", normal("heading", "0.05")))
	for title, run := range map[string]verb{"Filter": dbnkit.Filter, "Smooth": dbnkit.Smooth} {
		got := dbnkit.Must(run(m, rowsOf("compass", "3.1", "-3.2", "3.14"), byParticles))
		agree(t, title, got, dbnkit.Must(run(line, rowsOf("compass", "3.1", "3.083185", "3.14"))), 0.002)
	}
}

// The truth of a simulation must lie in the filter's bands as often as they say.
func TestBandsOfAVarianceWithGammaNoiseAreCalibrated(t *testing.T) {
	m := build(dbnkit.Scalar("shock").Follows(dbnkit.Formula("gamma", dbnkit.Args{"shape": "0.5", "rate": "0.5"})),
		state("v", dbnkit.Formula("gamma", dbnkit.Args{"shape": "2", "rate": "2"}), exactly("0.7*v[t-1] + 0.3*shock")), sensor("r", normal("0", "sqrt(v)")))
	truth := dbnkit.Must(dbnkit.Simulate(m, 1500, dbnkit.Nodes("v", "r")))
	got := dbnkit.Must(dbnkit.Filter(m, truth, byParticles, dbnkit.Particles(1000), dbnkit.Ignore("v"), dbnkit.Nodes("v"), dbnkit.Quantiles(0.1, 0.9)))
	low, high, inside := got.Col("v.q10").Float(), got.Col("v.q90").Float(), make([]float64, truth.Nrow())
	for i, v := range truth.Col("v").Float() {
		if v > low[i] && v < high[i] {
			inside[i] = 1
		}
	}
	if share := stat.Mean(inside, nil); math.Abs(share-0.8) > 0.05 {
		t.Errorf("the 80%% band holds %v of the truth", share)
	}
}

func TestExplainGivesTheMethod(t *testing.T) {
	plan, err := dbnkit.Explain(linear, rowsOf("y", "1"), byParticles, dbnkit.Particles(300))
	if want := "300 particles with systematic resampling, then backward simulation"; err != nil || !strings.Contains(plan.String(), want) {
		t.Errorf("got %v, %v; want %q", plan, err, want)
	}
}

func TestVolatilityMatchesQuadrature(t *testing.T) {
	obs := readings(volatility, 20, "y")
	for title, run := range map[string]verb{"Filter": dbnkit.Filter, "Smooth": dbnkit.Smooth, "Predict": predict, "Score": dbnkit.Score} {
		agree(t, title, dbnkit.Must(run(volatility, obs, byParticles, dbnkit.Particles(30_000))), dbnkit.Must(run(volatility, obs, dbnkit.Engine("grid"))), 0.05)
	}
}
