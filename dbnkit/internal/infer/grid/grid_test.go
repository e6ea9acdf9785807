package grid_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/grid"
)

func matchKalman(t *testing.T, name string, m *dbnkit.Model, obs dataframe.DataFrame, tolerance float64, verbs map[string]verb) {
	t.Helper()
	for title, v := range verbs {
		var options []dbnkit.Option
		if title != "Score" && title != "Decode" {
			options = append(options, dbnkit.Quantiles(0.01, 0.6))
		}
		title = name + ", " + title
		agree(t, title, run(t, title, v, m, obs, append(options, byGrid)...), run(t, title, v, m, obs, append(options, byKalman)...), tolerance)
	}
}

var (
	pastVerbs = map[string]verb{"Filter": dbnkit.Filter, "Smooth": dbnkit.Smooth, "Score": dbnkit.Score, "Decode": dbnkit.Decode}
	nextVerbs = map[string]verb{"Predict": predict, "Lag": lagged, "Backtest": backtest}
)

func TestLinearModelsMatchKalman(t *testing.T) {
	gaussian := func(weight, variance float64, parent string) dbnkit.CPD {
		return dbnkit.Gaussian([]dbnkit.Normal{{Mean: []float64{0.2}, Var: []float64{variance}, Weights: [][]float64{{weight}}}}, parent)
	}
	for name, m := range map[string]*dbnkit.Model{
		"stationary":   linear,
		"gaussians":    build(state(normal("0", "1"), gaussian(0.7, 0.3, "x[t-1]")), sensor(gaussian(2, 1, "x"))),
		"wandering":    build(state(normal("0", "1"), normal("x[t-1] + 7", "1")), sensor(normal("x", "2"))),
		"explosive":    build(state(normal("1", "1"), normal("-1.3*x[t-1]", "1")), sensor(normal("x", "1"))),
		"sharp sensor": build(drift, sensor(normal("x", "0.02"))),
		"slow":         build(state(normal("0", "1"), normal("x[t-1]", "0.02")), sensor(normal("x", "1"))),
		"vague start":  build(state(normal("0", "100"), normal("x[t-1]", "1")), sensor(normal("x", "1"))),
		"no memory":    build(dbnkit.Scalar("x").Follows(normal("3", "2")), sensor(normal("x", "1"))),
		"far from 0":   build(state(normal("1e7", "1"), normal("x[t-1]", "0.5")), sensor(normal("x", "1"))),
	} {
		obs := simulated(m, 16)
		matchKalman(t, name, m, obs, 2e-5, pastVerbs)
		matchKalman(t, name, m, obs, 2e-5, nextVerbs)
	}
	exact := build(drift, sensor(normal("x", "1e-7")))
	matchKalman(t, "exact sensor", exact, simulated(exact, 16), 1e-5, pastVerbs)
}

func TestRandomLinearModelsMatchKalman(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	size := func() string { return fmt.Sprint(math.Exp(rng.NormFloat64())) }
	for i := range 25 {
		m := build(state(normal(size(), size()), normal(fmt.Sprintf("%v*x[t-1] + %s", 2.2*rng.Float64()-1.1, size()), size())), sensor(normal(size()+"*x", size())))
		matchKalman(t, fmt.Sprint("model ", i), m, simulated(m, 12), 1e-4, pastVerbs)
	}
}

func TestOutliersAndShiftsMatchKalman(t *testing.T) {
	matchKalman(t, "outlier", linear, readings(0.1, -0.4, 45, 0.3, -1, -40, 0), 1e-5, pastVerbs)
	slow := build(state(normal("0", "1"), normal("x[t-1]", "0.1")), sensor(normal("x", "1")))
	matchKalman(t, "shift", slow, readings(slices.Concat(make([]float64, 30), slices.Repeat([]float64{12}, 40))...), 1e-5, pastVerbs)
}

func TestEvidenceBeyondTheTailsIsAnError(t *testing.T) {
	for _, y := range [][]float64{{0, 0, 1e3, 0}, {0, 0, 1e12}} {
		for title, v := range pastVerbs {
			if _, err := v(linear, readings(y...), byGrid); err == nil || !strings.Contains(err.Error(), "row 3") || !strings.Contains(err.Error(), "too far") {
				t.Errorf("%s of %v: %v", title, y, err)
			}
		}
	}
	// No one row is surprising enough here, but together they pull the past out of the grid.
	slow := build(state(normal("0", "1"), normal("x[t-1]", "0.1")), sensor(normal("x", "1")))
	if _, err := dbnkit.Score(slow, readings(slices.Concat(make([]float64, 30), slices.Repeat([]float64{60}, 60))...), byGrid); err == nil {
		t.Error("a shift of 60 sensor deviations was scored")
	}
}

func TestInputsTimeAndObservedParentsMatchKalman(t *testing.T) {
	obs := dataframe.New(column("t", 0, 1, 1.0001, 5, 5.5, 400, 401, 401.01, 402), column("u", 1, -2, 0, 3, 9, 1, 1, 0, -4), column("y", 0.5, nan, -1, 4, 13, 9, nan, 12, 7))
	m := build(dbnkit.Inputs("u"), state(normal("u", "1"), normal("x[t-1] + u", "sqrt(dt)")), sensor(normal("x", "0.3")))
	matchKalman(t, "inputs", m, obs, 1e-5, pastVerbs)
	m = build(state(normal("0", "1"), normal("0.8*x[t-1] - 0.3*y[t-1]", "1")), sensor(normal("x", "1")))
	matchKalman(t, "feedback", m, readings(1, 2, -1, 0.5, nan), 1e-5, pastVerbs)
	obs = dataframe.New(series.New([]string{"a", "b", "a", "c", "b", "a"}, series.String, "sequence"), column("y", 1, 2, 3, nan, -1, 0))
	matchKalman(t, "sequences", linear, obs, 1e-5, pastVerbs)
}

func TestNonlinearModelsMatchAFineFixedGrid(t *testing.T) {
	gauss := func(mean, sd, x float64) float64 { return distuv.Normal{Mu: mean, Sigma: sd}.Prob(x) }
	student := func(mean, scale, x float64) float64 { return distuv.StudentsT{Mu: mean, Sigma: scale, Nu: 4}.Prob(x) }
	standard := func(x float64) float64 { return gauss(0, 1, x) }
	drifting, noisy := func(a, b float64) float64 { return gauss(0.9*a, 0.5, b) }, func(x, y float64) float64 { return gauss(x, 1, y) }
	for name, c := range map[string]struct {
		model                *dbnkit.Model
		y                    []float64
		low, high, tolerance float64
		initial              func(float64) float64
		move, see            func(a, b float64) float64
	}{
		"volatility": {build(drift, dbnkit.Scalar("sd").Follows(law("deterministic", "value", "exp(x/2)")), sensor(normal("0", "sd"))), []float64{0.3, 0, nan, 60, -1, 0.01}, -10, 14, 1e-6,
			standard, drifting, func(x, y float64) float64 { return gauss(0, math.Exp(x/2), y) }},
		"two modes": {build(state(normal("0", "2"), normal("x[t-1]/2 + 25*x[t-1]/(1 + x[t-1]*x[t-1]) + 1", "3")), sensor(normal("x*x/20", "1"))), []float64{0.2, 6, 2, nan, 9, 0.5}, -30, 30, 1e-5,
			func(x float64) float64 { return gauss(0, 2, x) }, func(a, b float64) float64 { return gauss(a/2+25*a/(1+a*a)+1, 3, b) }, func(x, y float64) float64 { return gauss(x*x/20, 1, y) }},
		"positive": {build(state(law("gamma", "shape", "6", "rate", "2"), law("gamma", "shape", "5 + 4*x[t-1]", "rate", "6")), sensor(law("poisson", "rate", "x"))), []float64{2, 0, 9, nan, 3}, 0, 20, 1e-6,
			distuv.Gamma{Alpha: 6, Beta: 2}.Prob, func(a, b float64) float64 { return distuv.Gamma{Alpha: 5 + 4*a, Beta: 6}.Prob(b) }, func(x, y float64) float64 { return distuv.Poisson{Lambda: x}.Prob(y) }},
		"share": {build(state(law("uniform", "min", "0", "max", "1"), law("beta", "alpha", "3 + 30*x[t-1]", "beta", "33 - 30*x[t-1]")), sensor(law("binomial", "n", "10", "p", "x"))), []float64{3, 10, nan, 0, 4}, 0, 1, 1e-6,
			func(float64) float64 { return 1 }, func(a, b float64) float64 { return distuv.Beta{Alpha: 3 + 30*a, Beta: 33 - 30*a}.Prob(b) }, func(x, y float64) float64 { return distuv.Binomial{N: 10, P: x}.Prob(y) }},
		"jumps": {build(state(normal("0", "1"), law("studentt", "mean", "x[t-1]", "scale", "0.5", "df", "4")), sensor(normal("x", "1"))), []float64{0, 1, 50, 51, 49}, -10, 60, 1e-5,
			standard, func(a, b float64) float64 { return student(a, 0.5, b) }, noisy},
		"jumps and glitches": {build(state(normal("0", "1"), law("studentt", "mean", "x[t-1]", "scale", "0.5", "df", "4")), sensor(law("studentt", "mean", "x", "scale", "1", "df", "4"))), []float64{0, 1, 20, 0, 21, 19}, -40, 60, 1e-4,
			standard, func(a, b float64) float64 { return student(a, 0.5, b) }, func(x, y float64) float64 { return student(x, 1, y) }},
		"kink": {build(state(normal("0", "1"), normal("abs(x[t-1]) - 0.5", "0.5")), sensor(normal("x", "1"))), []float64{0, 1, nan, -1, 0.2}, -7, 7, 1e-3,
			standard, func(a, b float64) float64 { return gauss(math.Abs(a)-0.5, 0.5, b) }, noisy},
		"invalid tail": {build(state(normal("20", "1"), normal("x[t-1]", "sqrt(x[t-1])/9")), sensor(normal("x", "sqrt(x)"))), []float64{19, 25, nan, 17}, 8, 32, 1e-6,
			func(x float64) float64 { return gauss(20, 1, x) }, func(a, b float64) float64 { return gauss(a, math.Sqrt(a)/9, b) }, func(x, y float64) float64 { return gauss(x, math.Sqrt(x), y) }},
	} {
		smoothed, score := plainly(c.low, c.high, 700, c.y, c.initial, c.move, c.see)
		agree(t, name, run(t, name, dbnkit.Smooth, c.model, readings(c.y...), byGrid), smoothed, c.tolerance)
		agree(t, name, run(t, name, dbnkit.Score, c.model, readings(c.y...), byGrid), score, c.tolerance)
		run(t, name, predict, c.model, readings(c.y...), byGrid, dbnkit.Quantiles(0.1))
	}
}

func TestADiscreteChildTakesLabelsAndSoftEvidence(t *testing.T) {
	m := build(drift, dbnkit.Discrete("y", "no", "yes").Observe().Follows(law("bernoulli", "p", "logistic(8*x)")))
	see := func(x, yes float64) float64 { p := 1 / (1 + math.Exp(-8*x)); return yes*p + (1-yes)*(1-p) }
	want, _ := plainly(-8, 8, 400, []float64{1, 0.3, 0}, distuv.UnitNormal.Prob, func(a, b float64) float64 { return distuv.Normal{Mu: 0.9 * a, Sigma: 0.5}.Prob(b) }, see)
	agree(t, "soft", run(t, "soft", dbnkit.Smooth, m, dataframe.New(column("y=no", 0, 0.7, 1), column("y=yes", 1, 0.3, 0)), byGrid), want, 1e-5)
}

func TestExpressionsOfTheStateAreExact(t *testing.T) {
	options := []dbnkit.Option{dbnkit.Expression("e", "exp(x/2)"), dbnkit.Expression("high", "x > 0.3"), dbnkit.Expression("square", "x*x")}
	obs := readings(0.4, nan, -1)
	agree(t, "moments", run(t, "grid", dbnkit.Filter, linear, obs, append(options, byGrid)...), dbnkit.Must(dbnkit.Filter(linear, obs, options...)), 2e-3)
	options = []dbnkit.Option{dbnkit.Expression("e", "exp(x/2)"), dbnkit.Quantiles(0.05)}
	agree(t, "quantiles", run(t, "grid", dbnkit.Filter, linear, obs, append(options, byGrid)...), dbnkit.Must(dbnkit.Filter(linear, obs, options...)), 1e-6)
}

func TestPathsHaveTheSmoothedMomentsAndCovariance(t *testing.T) {
	const draws = 6000
	obs := readings(1, nan, -0.5)
	paths, want := dbnkit.Must(dbnkit.SamplePaths(linear, obs, draws, byGrid, dbnkit.Nodes("x", "y"))), dbnkit.Must(dbnkit.SamplePaths(linear, obs, draws, byKalman, dbnkit.Nodes("x", "y")))
	for title, pick := range map[string]func(x, y []float64) float64{
		"first": func(x, _ []float64) float64 { return x[0] }, "change": func(x, _ []float64) float64 { return x[2] - x[1] }, "error": func(x, y []float64) float64 { return y[1] - x[1] },
	} {
		var samples [2][]float64
		for i, frame := range []dataframe.DataFrame{paths, want} {
			x, y := frame.Col("x").Float(), frame.Col("y").Float()
			for k := range draws {
				samples[i] = append(samples[i], pick(x[3*k:], y[3*k:]))
			}
			slices.Sort(samples[i])
		}
		if distance := stat.KolmogorovSmirnov(samples[0], nil, samples[1], nil); distance > 1.95*math.Sqrt(2.0/draws) {
			t.Errorf("%s: the distributions are %v apart", title, distance)
		}
	}
}

func TestAStreamAndAShortTapeChangeNothing(t *testing.T) {
	m := build(drift, sensor(normal("0", "exp(x/2)")))
	obs := simulated(m, 40)
	filtered, smoothed := dbnkit.Must(dbnkit.Filter(m, obs)), dbnkit.Must(dbnkit.Smooth(m, obs))
	stream := must(dbnkit.NewStream(m))
	for row := range obs.Nrow() {
		agree(t, "stream", dbnkit.Must(stream.Push(obs.Subset(row))), filtered.Subset(row), 0)
	}
	grid.ShortenTape(t, 700)
	agree(t, "short tape", dbnkit.Must(dbnkit.Smooth(m, obs)), smoothed, 0)
}

func TestFitMatchesKalman(t *testing.T) {
	m := build(dbnkit.Parameter("a", 0.5), dbnkit.Parameter("s", 1).Above(0), state(normal("0", "1"), normal("a*x[t-1]", "s")), sensor(normal("x", "1")))
	obs := simulated(linear, 150)
	got, want := must(dbnkit.Fit(m, obs, byGrid)), must(dbnkit.Fit(m, obs, byKalman))
	agree(t, "estimates", got.Params, want.Params.Select([]string{"value", "se"}), 1e-3)
}

func TestUnsuitedModelsAreRefusedByNameAndLeftToParticles(t *testing.T) {
	seen := sensor(normal("0", "exp(x/2)"))
	for want, m := range map[string]*dbnkit.Model{
		`"x" and "z" are both hidden`: build(drift, dbnkit.Scalar("z").Follows(normal("0", "1")), sensor(normal("z", "exp(x)"))),
		`reads "x[t-2]"`:              build(state(normal("0", "1"), normal("x[t-2]/2", "1")), seen),
		`"x" has no noise`:            build(state(normal("0", "1"), law("deterministic", "value", "x[t-1]/2")), seen),
		`"x" is a count`:              build(state(law("poisson", "rate", "1"), law("poisson", "rate", "1 + x[t-1]/2")), seen),
		`"y" jumps`:                   build(drift, sensor(normal("0", "if(x > 0, 1, 2)"))),
		`"x" jumps`:                   build(state(normal("0", "1"), law("uniform", "min", "x[t-1] - 1", "max", "x[t-1] + 1")), seen),
		`"y" is a parent`:             build(state(normal("0", "1"), normal("x[t-1]/2 - y[t-1]/9", "1")), seen),
	} {
		obs := readings(0.5, nan, 1)
		if _, err := dbnkit.Filter(m, obs, byGrid); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
		if result, err := dbnkit.Filter(m, obs); err != nil || !slices.Contains(result.Names(), "ess") {
			t.Errorf("%s: auto gave %v, %v", want, result.Names(), err)
		}
	}
}

func TestFaultsNameTheRowAndTheNode(t *testing.T) {
	for want, m := range map[string]*dbnkit.Model{
		`row 2: the evidence on node "y" is impossible`: build(drift, sensor(law("poisson", "rate", "exp(x)"))),
		`row 1: node "y"`: build(drift, sensor(normal("0", "x"))),
		`row 2: node "x"`: build(state(normal("0", "1"), normal("log(x[t-1])", "1")), sensor(normal("x", "1"))),
	} {
		if _, err := dbnkit.Filter(m, readings(1, -2), byGrid); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func TestFitEndsWhereTheStateHasNoNoise(t *testing.T) {
	y := make([]float64, 60)
	for i := range y {
		y[i] = math.Sin(float64(i * i))
	}
	fit := must(dbnkit.Fit(must(dbnkit.StochasticVolatility("y")), readings(y...)))
	if values, want := fit.Params.Col("value").Float(), math.Log(stat.MomentAbout(2, y, 0, nil)); math.Abs(values[0]-want) > 0.01 || values[2] > 0.01 {
		t.Errorf("the estimates are %v, want mu %v and sigma 0", values, want)
	}
}
