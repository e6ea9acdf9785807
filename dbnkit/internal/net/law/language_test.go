package law_test

import (
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
)

func normal(mean, sd string) dbnkit.CPD {
	return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": sd})
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func reloaded(t *testing.T, m *dbnkit.Model) *dbnkit.Model {
	path := filepath.Join(t.TempDir(), "m.json")
	dbnkit.Check(m.Save(path))
	return must(dbnkit.LoadModel(path))
}

func TestEveryDistributionServesEveryVerb(t *testing.T) {
	for _, c := range []struct {
		dist string
		args dbnkit.Args
		y    float64
		want interface {
			LogProb(float64) float64
			CDF(float64) float64
			Mean() float64
			StdDev() float64
		}
	}{
		{"normal", dbnkit.Args{"mean": "a", "var": "9"}, 1, distuv.Normal{Mu: 2, Sigma: 3}},
		{"studentt", dbnkit.Args{"mean": "a", "scale": "3", "df": "9"}, 1, distuv.StudentsT{Mu: 2, Sigma: 3, Nu: 9}},
		{"lognormal", dbnkit.Args{"meanlog": "a", "sdlog": "0.3"}, 5, distuv.LogNormal{Mu: 2, Sigma: 0.3}},
		{"gamma", dbnkit.Args{"shape": "a", "scale": "4"}, 5, distuv.Gamma{Alpha: 2, Beta: 0.25}},
		{"exponential", dbnkit.Args{"mean": "a"}, 5, distuv.Exponential{Rate: 0.5}},
		{"beta", dbnkit.Args{"alpha": "a", "beta": "5"}, 0.2, distuv.Beta{Alpha: 2, Beta: 5}},
		{"uniform", dbnkit.Args{"min": "-a", "max": "5"}, 1, distuv.Uniform{Min: -2, Max: 5}},
		{"vonmises", dbnkit.Args{"mean": "a", "kappa": "1e10"}, 2.00001, distuv.Normal{Mu: 2, Sigma: 1e-5}},
		{"poisson", dbnkit.Args{"rate": "a"}, 3, distuv.Poisson{Lambda: 2}},
		{"negativebinomial", dbnkit.Args{"mean": "a", "size": "1e12"}, 3, distuv.Poisson{Lambda: 2}},
		{"bernoulli", dbnkit.Args{"p": "a/5"}, 1, distuv.Bernoulli{P: 0.4}},
		{"binomial", dbnkit.Args{"n": "10*a", "p": "0.3"}, 7, distuv.Binomial{N: 20, P: 0.3}},
	} {
		t.Run(c.dist, func(t *testing.T) {
			d, obs, sd := dbnkit.Formula(c.dist, c.args), rowsOf("y", fmt.Sprint(c.y)), c.want.StdDev()
			m := reloaded(t, must(dbnkit.NewModel(regime, dbnkit.Parameter("a", 2), dbnkit.Scalar("y").Observe().Follows(d))))
			drawnMean, drawnSD := stat.MeanStdDev(dbnkit.Must(dbnkit.Simulate(m, 10_000)).Col("y").Float(), nil)
			near(t, "the simulated mean", drawnMean, c.want.Mean(), 0.04*sd)
			near(t, "the simulated sd", drawnSD, sd, 0.05*sd)
			for _, name := range []string{"auto", "particle"} {
				near(t, name+": the score", dbnkit.Must(dbnkit.Score(m, obs, dbnkit.Engine(name))).Col("loglik").Float()[0], c.want.LogProb(c.y), 1e-9)
				next := dbnkit.Must(dbnkit.Predict(m, obs, 1, dbnkit.Engine(name), dbnkit.Quantiles(0.8)))
				near(t, name+": the forecast", next.Col("y.mean").Float()[0], c.want.Mean(), 1e-9)
				near(t, name+": its sd", next.Col("y.sd").Float()[0], sd, 1e-9)
				if q := next.Col("y.q80").Float()[0]; !(c.want.CDF(q+1e-5*sd) >= 0.8 && c.want.CDF(q-1e-5*sd) < 0.8) {
					t.Errorf("%s: the 80%% quantile is %v, where the CDF is %v", name, q, c.want.CDF(q))
				}
			}
			hidden := must(dbnkit.NewModel(dbnkit.Parameter("a", 2), dbnkit.Scalar("x").Follows(d), dbnkit.Scalar("y").Observe().Follows(normal("x", "1e6"))))
			drawn := dbnkit.Must(dbnkit.Filter(hidden, obs, dbnkit.Engine("particle")))
			near(t, "the particles' mean", drawn.Col("x.mean").Float()[0], c.want.Mean(), 0.04*sd)
			near(t, "the particles' sd", drawn.Col("x.sd").Float()[0], sd, 0.05*sd)
		})
	}
}

func TestEveryFunctionHasItsUsualValue(t *testing.T) {
	const u = 0.3
	for text, want := range map[string]float64{
		"exp(u)": math.Exp(u), "expm1(u)": math.Expm1(u), "log(u)": math.Log(u), "log1p(u)": math.Log1p(u), "log2(u)": math.Log2(u), "log10(u)": math.Log10(u),
		"sqrt(u)": math.Sqrt(u), "pow(u, 1.7)": math.Pow(u, 1.7), "pow(-u, 5)": -0.00243, "pow(u, -1)": 1 / u, "hypot(u, 0.4)": 0.5, "abs(-u)": u, "sign(-u)": -1,
		"floor(-u)": -1, "ceil(u)": 1, "round(9*u)": 3, "mod(-u, 1)": 0.7, "min(1, u, 2)": u, "max(-1, u)": u,
		"sin(u)": math.Sin(u), "cos(u)": math.Cos(u), "tan(u)": math.Tan(u), "asin(u)": math.Asin(u), "acos(u)": math.Acos(u), "atan(u)": math.Atan(u),
		"atan2(u, -1)": math.Pi - math.Atan(u), "wrap(u - 4*pi)": u, "sinh(u)": math.Sinh(u), "cosh(u)": math.Cosh(u), "tanh(u)": math.Tanh(u),
		"logistic(u)": 0.574442516811659, "logit(u)": math.Log(3.0 / 7), "softplus(u)": math.Log(1 + math.Exp(u)), "erf(u)": math.Erf(u),
		"lgamma(u)": math.Log(math.Gamma(u)), "polygamma(1, u/u)": math.Pi * math.Pi / 6, "if(u > 0 && u != 1, 2, 3)": 2,
	} {
		// Through a hidden node, the function runs over the particles' array.
		m := must(dbnkit.NewModel(dbnkit.Scalar("y").Observe().Follows(normal("0", "1")),
			dbnkit.Scalar("u").Follows(normal("0.3", "1e-30")), dbnkit.Scalar("f").Follows(dbnkit.Formula("deterministic", dbnkit.Args{"value": text}))))
		near(t, text, dbnkit.Must(dbnkit.Simulate(m, 1)).Col("f").Float()[0], want, 1e-14)
		near(t, text+" over an array", dbnkit.Must(dbnkit.Filter(m, rowsOf("y", "0"), dbnkit.Engine("particle"), dbnkit.Particles(19))).Col("f.mean").Float()[0], want, 1e-14)
	}
}

func TestDtLagsAndInputsEnterAsWritten(t *testing.T) {
	m := reloaded(t, must(dbnkit.NewModel(dbnkit.Inputs("func"), dbnkit.Parameter("go", 0.5),
		dbnkit.Scalar("range").Observe().Starts(normal("0", "1")).Follows(normal("exp(-go*dt)*range[t-1] + sin(range[t-2]) + func - func[t-1]", "sqrt(dt)")))))
	obs := rowsOf("t,range,func", "0,1,0", "1,2,5", "1.25,3,7", "4,1,6")
	density := func(y, mean, variance float64) float64 {
		return distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance)}.LogProb(y)
	}
	want := density(1, 0, 1) + density(2, 0, 1) + density(3, math.Exp(-0.125)*2+math.Sin(1)+2, 0.25) + density(1, math.Exp(-1.375)*3+math.Sin(2)-1, 2.75)
	for _, name := range []string{"auto", "particle"} {
		near(t, name, dbnkit.Must(dbnkit.Score(m, obs, dbnkit.Engine(name))).Col("loglik").Float()[0], want, 1e-12)
	}
}

func TestFormulasPastTheLimitsAreRefused(t *testing.T) {
	for want, text := range map[string]string{
		"nested more than 100": strings.Repeat("exp(", 101) + "low" + strings.Repeat(")", 101),
		"the limit is 10000":   strings.Repeat("(", 1<<20),
		"past the largest lag": "次数[t-99999999999]",
	} {
		_, err := counts(dbnkit.Formula("poisson", dbnkit.Args{"rate": text}))
		failsWith(t, err, want, "次数")
	}
}

func TestAFitOfAPoissonChainFindsItsRates(t *testing.T) {
	obs := dbnkit.Must(dbnkit.Simulate(must(counts(poissonEmission)), 3000, dbnkit.Nodes("次数")))
	start := must(counts(dbnkit.Formula("poisson", dbnkit.Args{"rate": "pick(type, low/2, high*2)"})))
	fit, err := dbnkit.Fit(start, obs, dbnkit.Engine("chain"))
	dbnkit.Check(err)
	values := map[string]float64{}
	for i, name := range fit.Params.Col("parameter").Records() {
		values[name] = fit.Params.Col("value").Float()[i]
	}
	near(t, "the low rate", values["low"]/2, 2, 0.15)
	near(t, "the high rate", values["high"]*2, 7, 0.35)
}

func TestGoFunctionsNeverOverlapAndMatchTheirFormulas(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	inside, overlaps, panicking := 0, 0, false
	visit := func() {
		inside++
		if overlaps += inside - 1; panicking {
			panic("out of luck")
		}
		runtime.Gosched()
		inside--
	}
	custom := func(mean, sd string) dbnkit.CPD {
		return dbnkit.Custom(dbnkit.Functions{
			Draw:       func(a []float64, rng *dbnkit.Random) float64 { visit(); return a[0] + a[1]*rng.NormFloat64() },
			LogDensity: func(y float64, a []float64) float64 { visit(); return distuv.Normal{Mu: a[0], Sigma: a[1]}.LogProb(y) },
		}, mean, sd)
	}
	with := func(d func(mean, sd string) dbnkit.CPD) *dbnkit.Model {
		return must(dbnkit.NewModel(dbnkit.Scalar("x").Starts(d("0", "1")).Follows(d("0.9*x[t-1]", "0.5")), dbnkit.Scalar("y").Observe().Follows(d("x", "1"))))
	}
	obs := rowsOf("sequence,y", "a,1", "a,0.2", "a,-1", "b,0.5", "b,1")
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			got := dbnkit.Must(dbnkit.Smooth(with(custom), obs, dbnkit.Engine("particle"), dbnkit.Particles(6000)))
			for i, mean := range dbnkit.Must(dbnkit.Smooth(with(normal), obs)).Col("x.mean").Float() {
				near(t, "the mean", got.Col("x.mean").Float()[i], mean, 0.05)
			}
		})
	}
	callers.Wait()
	if overlaps > 0 {
		t.Errorf("%d calls overlapped", overlaps)
	}
	panicking = true
	for range 2 { // the first panic leaves no lock held
		_, err := dbnkit.Filter(with(custom), obs, dbnkit.Engine("particle"))
		failsWith(t, err, `"x"`, "row 1", "Draw panicked: out of luck")
	}
	failsWith(t, with(custom).Save(filepath.Join(t.TempDir(), "m.json")), `"x"`, "Go function")
}
