package dbnkit_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
)

func parsed(text string) dataframe.DataFrame {
	return dbnkit.Must(dbnkit.ParseCSV(strings.NewReader(text)))
}

func modelOf(parts ...dbnkit.Part) *dbnkit.Model {
	m, err := dbnkit.NewModel(parts...)
	dbnkit.Check(err)
	return m
}

func loglikOf(m *dbnkit.Model, obs dataframe.DataFrame, options ...dbnkit.Option) float64 {
	return dbnkit.Must(dbnkit.Score(m, obs, options...)).Col("loglik").Sum()
}

func fitOf(m *dbnkit.Model, obs dataframe.DataFrame, options ...dbnkit.Option) dbnkit.FitResult {
	fit, err := dbnkit.Fit(m, obs, options...)
	dbnkit.Check(err)
	return fit
}

func estimate(fit dbnkit.FitResult, name string) float64 {
	for row, parameter := range fit.Params.Col("parameter").Records() {
		if parameter == name {
			return fit.Params.Col("value").Elem(row).Float()
		}
	}
	return math.NaN()
}

func expectNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

func ExampleStationaryStart() {
	rain := dbnkit.Discrete("rain", "yes", "no").Starts(dbnkit.StationaryStart()).
		Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.1, 0.9}}, "rain[t-1]"))
	printBelief("t\n1\n2\n", "rain=yes", rain)
	// Output: [0.250 0.250]
}

func ExampleRates() {
	stage := dbnkit.Discrete("stage", "well", "ill", "dead").Observe().
		Starts(dbnkit.Table([][]float64{{1, 0, 0}})).
		Follows(dbnkit.Rates([][]float64{{0, 0.2, 0.05}, {0.1, 0, 0.4}, {0, 0, 0}}, "stage[t-1]").ExactWhen("died"))
	fmt.Printf("%.4f\n", loglikOf(modelOf(stage, dbnkit.Inputs("died")), parsed("t,stage,died\n0,well,0\n1.5,ill,0\n2.2,dead,1\n")))
	// Output: -3.0048
}

func TestStationaryGaussianIsKeptByItsDynamics(t *testing.T) {
	weights := [][]float64{{0.5, 0.9}, {-0.2, 0.7}}
	x := dbnkit.Vector("x", "a", "b").Starts(dbnkit.StationaryStart()).
		Follows(dbnkit.Gaussian([]dbnkit.Normal{{Mean: []float64{1, -2}, Weights: weights, Var: []float64{1, 3}}}, "x[t-1]"))
	beliefs := dbnkit.Must(dbnkit.Filter(modelOf(x), parsed("t\n1\n2\n3\n")))
	for _, column := range []string{"a.mean", "a.sd", "b.mean", "b.sd"} {
		values := beliefs.Col(column).Float()
		expectNear(t, column, values[0], values[2], 1e-10)
	}
}

// With a stationary start, the top of the likelihood is not where EM would stop.
func TestStationaryStartFollowsAFit(t *testing.T) {
	chain := dbnkit.Discrete("s", "a", "b").Observe().Starts(dbnkit.StationaryStart()).Follows(dbnkit.Table(nil, "s[t-1]"))
	best := math.Inf(-1)
	for p := 0.001; p < 1; p += 0.001 {
		for q := 0.001; q < 1; q += 0.001 {
			best = max(best, math.Log(q/(p+q)*(1-p)*p*(1-q)*(1-q)*(1-q)*q*p))
		}
	}
	expectNear(t, "a table's top", fitOf(modelOf(chain), parsed("s\na\na\nb\nb\nb\nb\na\nb\n"), dbnkit.Pseudocount(0)).Loglik, best, 1e-4)

	// The same chain as formulas, and hidden behind an exact reading.
	named := modelOf(dbnkit.Parameter("p", 0.5).Between(0, 1), dbnkit.Parameter("q", 0.5).Between(0, 1),
		dbnkit.Discrete("h", "a", "b").Starts(dbnkit.StationaryStart()).Follows(dbnkit.Formula("bernoulli", dbnkit.Args{"p": "pick(h[t-1], p, 1 - q)"})),
		dbnkit.Discrete("s", "a", "b").Observe().Follows(dbnkit.Deterministic([]string{"a", "b"}, "h")))
	expectNear(t, "the formulas' top", fitOf(named, parsed("s\na\na\nb\nb\nb\nb\na\nb\n")).Loglik, best, 1e-4)

	obs := parsed("y\n4\n2.5\n1.9\n0.4\n0.9\n-0.3\n0.2\n1.1\n0.5\n-0.6\n")
	ar := fitOf(modelOf(dbnkit.Scalar("y").Observe().Starts(dbnkit.StationaryStart()).Follows(dbnkit.Gaussian(nil, "y[t-1]"))), obs)
	expectNear(t, "an autoregression's top", ar.Loglik, -14.60438, 1e-4) // statsmodels' ARIMA(1, 0, 0)
}

func TestRatesEqualTheMatrixExponential(t *testing.T) {
	for _, scale := range []float64{1e-3, 1, 40, 1e5} {
		rates := [][]float64{{0, 2 * scale, 0}, {scale, 0, 0.3}, {0, 0, 0}}
		effects := [][]float64{{0, 0.5, 0}, {0, 0, -1}, {0, 0, 0}}
		stage := dbnkit.Discrete("stage", "a", "b", "c").Observe().Starts(dbnkit.Table([][]float64{{1, 0, 0}})).
			Follows(dbnkit.Rates(rates, "stage[t-1]", "x").WithEffects(effects).ExactWhen("exact"))
		m := modelOf(stage, dbnkit.Inputs("x", "exact"))
		up, out := 2*scale*math.Exp(0.5*0.4), 0.3*math.Exp(-0.4)
		generator := mat.NewDense(3, 3, []float64{-up, up, 0, scale, -scale - out, out, 0, 0, 0})
		generator.Scale(1.7, generator)
		var want mat.Dense
		want.Exp(generator)
		for rows, probability := range map[string]float64{
			"1.7,a,0.4,0": want.At(0, 0), "1.7,c,0.4,0": want.At(0, 2), "1.7,c,0.4,1": want.At(0, 1) * out,
			"1,NA,0.4,0\n1.7,b,0.4,0": want.At(0, 1), "1,NA,0.4,0\n1.7,c,0.4,1": want.At(0, 1) * out,
		} {
			expectNear(t, fmt.Sprint(scale, " ", rows), loglikOf(m, parsed("t,stage,x,exact\n0,a,0,0\n"+rows+"\n")), math.Log(probability), 1e-8)
		}
	}
}

// If every jump is timed exactly and none comes back, a rate is the events over the time at risk.
func TestExactTimesGiveEventsOverExposure(t *testing.T) {
	life := dbnkit.Discrete("life", "on", "off").Observe().Starts(dbnkit.Table([][]float64{{1, 0}})).
		Follows(dbnkit.Rates([][]float64{{0, 1}, {0, 0}}, "life[t-1]").ExactWhen("failed"))
	m := modelOf(life, dbnkit.Inputs("failed"))
	obs := parsed("sequence,t,life,failed\n1,0,on,0\n1,3,off,1\n2,0,on,0\n2,2,on,0\n2,4.5,off,1\n3,0,on,0\n3,2.5,on,0\n")
	fit := fitOf(m, obs)
	expectNear(t, "the rate", estimate(fit, "rate(off)"), 0.2, 1e-3)
	expectNear(t, "the mean stay", estimate(fit, "stay"), 5, 0.03)
	if _, err := dbnkit.Score(m, obs, dbnkit.Engine("particle")); !strings.Contains(fmt.Sprint(err), "need an exact engine") {
		t.Errorf("a sampler took densities for probabilities: %v", err)
	}
}

func TestMassAtZero(t *testing.T) {
	score := func(dist string, args dbnkit.Args) float64 {
		return loglikOf(modelOf(dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula(dist, args))), parsed("y\n0\n2\n"))
	}
	gamma, poisson := distuv.Gamma{Alpha: 0.7, Beta: 3}, distuv.Poisson{Lambda: 1.5}
	expectNear(t, "gamma", score("gamma+zeros", dbnkit.Args{"shape": "0.7", "rate": "3", "zero": "0.2"}), math.Log(0.2*0.8*gamma.Prob(2)), 1e-12)
	expectNear(t, "poisson", score("poisson+zeros", dbnkit.Args{"rate": "1.5", "zero": "0.2"}), math.Log((0.2+0.8*poisson.Prob(0))*0.8*poisson.Prob(2)), 1e-12)
}

// A fit from the column alone must do as well as the model that made the data.
func TestEveryLawStartsFromTheData(t *testing.T) {
	chain := dbnkit.Discrete("state", "s1", "s2").Starts(dbnkit.StationaryStart()).
		Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "state[t-1]"))
	for dist, args := range map[string]dbnkit.Args{
		"normal":           {"mean": "pick(state, 5000, 9000)", "sd": "1000"},
		"studentt":         {"mean": "pick(state, 0, 4)", "scale": "1", "df": "4"},
		"lognormal":        {"meanlog": "pick(state, -9, -6)", "sdlog": "1"},
		"gamma+zeros":      {"shape": "2", "rate": "pick(state, 10, 1)", "zero": "pick(state, 0.3, 0.05)"},
		"exponential":      {"mean": "pick(state, 1, 20)"},
		"beta":             {"alpha": "pick(state, 2, 9)", "beta": "3"},
		"vonmises":         {"mean": "pick(state, 3.1, 0)", "kappa": "2"},
		"poisson+zeros":    {"rate": "pick(state, 2, 9)", "zero": "0.2"},
		"negativebinomial": {"mean": "pick(state, 2, 20)", "size": "4"},
		"bernoulli":        {"p": "pick(state, 0.05, 0.9)"},
	} {
		truth := modelOf(chain, dbnkit.Scalar("the y").Observe().Follows(dbnkit.Formula(dist, args)))
		obs := dbnkit.Must(dbnkit.Simulate(truth, 400, dbnkit.Seed(1))).Select("the y")
		blank, err := dbnkit.HMM(2, nil, dbnkit.Emit("the y", dist))
		dbnkit.Check(err)
		fit := fitOf(blank, obs, dbnkit.StandardErrors(false))
		if gain := fit.Loglik - loglikOf(truth, obs); gain < 0 || gain > 12 {
			t.Errorf("%s: the fit gains %v on the truth", dist, gain)
		}
	}
}

// With one binary covariate and no hidden state, the estimates are the two groups' means.
func TestCovariatesOfLaws(t *testing.T) {
	obs := parsed("y,n,x\n1,10,0\n3,10,0\n4,10,1\n8,10,1\n")
	for dist, want := range map[string]float64{"normal": 4, "poisson": math.Log(3), "binomial": math.Log(6)} {
		parents := []string{"x"}
		if dist == "binomial" {
			parents = []string{"n", "x"}
		}
		fit := fitOf(modelOf(dbnkit.Inputs(parents...), dbnkit.Scalar("y").Observe().Follows(dbnkit.Law(dist, parents...))), obs)
		expectNear(t, dist, estimate(fit, "y_x"), want, 5e-3)
	}
}

func ExampleEmit() {
	blank, err := dbnkit.HMM(2, nil, dbnkit.Emit("step", "gamma+zeros"), dbnkit.Emit("angle", "vonmises"),
		dbnkit.TransitionInputs("water"))
	dbnkit.Check(err)
	fmt.Println(blank.Blank(), blank.Inputs())
	// Output: true [water]
}

func TestSwitchingAREqualsEnumeration(t *testing.T) {
	m, err := dbnkit.SwitchingAR("y", 2, 1)
	dbnkit.Check(err)
	chain := m.Nodes()[0]
	moves := [][]float64{{0.7, 0.3}, {0.1, 0.9}}
	m, err = m.With(chain.Follows(dbnkit.Table(moves, "state[t-1]")), dbnkit.Parameter("ar1", 0.4))
	dbnkit.Check(err)
	y, means := []float64{0.3, -1, 0.8}, []float64{-0.5, 0.5}
	var paths []float64
	for path := range 8 {
		p := []float64{0.25, 0.75}[path&1]
		for step := 1; step < 3; step++ {
			from, to := path>>(step-1)&1, path>>step&1
			p *= moves[from][to] * distuv.UnitNormal.Prob(y[step]-means[to]-0.4*(y[step-1]-means[from]))
		}
		paths = append(paths, p)
	}
	expectNear(t, "the likelihood", loglikOf(m, parsed("y\n0.3\n-1\n0.8\n"), dbnkit.BurnIn(1)), math.Log(floats.Sum(paths)), 1e-12)
}

func TestBadRegimesNameTheNode(t *testing.T) {
	chain := dbnkit.Discrete("x", "a", "b").Starts(dbnkit.StationaryStart())
	number := dbnkit.Scalar("x").Starts(dbnkit.StationaryStart())
	normal := func(mean string) dbnkit.CPD { return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": "1"}) }
	for want, node := range map[string]dbnkit.Node{
		"no single stationary":   chain.Follows(dbnkit.Table([][]float64{{1, 0}, {0, 1}}, "x[t-1]")),
		"only parent is itself":  number.Follows(normal("x[t-2]/2")),
		"never forgets":          number.Follows(normal("x[t-1]")),
		"linear-Gaussian":        number.Follows(normal("sin(x[t-1])")),
		"only as the one":        chain.Follows(dbnkit.StationaryStart()),
		"diagonal":               chain.Follows(dbnkit.Rates([][]float64{{-1, 1}, {1, -1}}, "x[t-1]")),
		"0 or more":              chain.Follows(dbnkit.Rates([][]float64{{0, -1}, {1, 0}}, "x[t-1]")),
		"needs 2":                chain.Follows(dbnkit.Rates(nil, "x[t-1]")),
		"only discrete parent":   chain.Follows(dbnkit.Rates([][]float64{{0, 1}, {1, 0}})),
		`did you mean "poisson"`: dbnkit.Scalar("x").Follows(dbnkit.Law("poison")),
		"no mass at zero":        dbnkit.Scalar("x").Follows(dbnkit.Law("normal+zeros")),
		"number of trials":       dbnkit.Scalar("x").Follows(dbnkit.Law("binomial")),
	} {
		_, err := dbnkit.NewModel(node)
		if message := fmt.Sprint(err); !strings.Contains(message, want) || !strings.Contains(message, `node "x"`) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPseudoResidualsByHand(t *testing.T) {
	chain := dbnkit.Discrete("s", "a", "b").Starts(dbnkit.Table([][]float64{{0.4, 0.6}})).
		Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.1, 0.9}}, "s[t-1]"))
	m := modelOf(chain, dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "pick(s, 0, 2)", "sd": "1"})))
	normal := distuv.UnitNormal
	residual := func(first, y float64) float64 {
		return normal.Quantile(first*normal.CDF(y) + (1-first)*normal.CDF(y-2))
	}
	filtered := 0.4 * normal.Prob(0.5) / (0.4*normal.Prob(0.5) + 0.6*normal.Prob(-1.5))
	for name, tolerance := range map[string]float64{"auto": 1e-10, "interface": 1e-10, "particle": 0.05} {
		got := dbnkit.Must(dbnkit.Innovations(m, parsed("t,y\n1,0.5\n2,2.5\n3,NA\n"), dbnkit.Engine(name))).Col("y").Float()
		expectNear(t, name+": the first", got[0], residual(0.4, 0.5), tolerance)
		expectNear(t, name+": the second", got[1], residual(0.1+0.6*filtered, 2.5), tolerance)
		if !math.IsNaN(got[2]) {
			t.Errorf("%s: a missing reading has the residual %v", name, got[2])
		}
	}
}

func TestPseudoResidualsOfCountsAreStandardNormal(t *testing.T) {
	chain := dbnkit.Discrete("s", "a", "b").Starts(dbnkit.StationaryStart()).
		Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.1, 0.9}}, "s[t-1]"))
	m := modelOf(chain, dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("poisson+zeros", dbnkit.Args{"rate": "pick(s, 0.5, 5)", "zero": "0.2"})))
	test := dbnkit.Must(dbnkit.Whiteness(m, dbnkit.Must(dbnkit.Simulate(m, 4000, dbnkit.Seed(1))).Select("y"), 5))
	expectNear(t, "the mean", test.Col("mean").Float()[0], 0, 0.05)
	expectNear(t, "the variance", test.Col("variance").Float()[0], 1, 0.07)
	if p := test.Col("p").Float()[0]; p < 0.01 {
		t.Errorf("the residuals are correlated: p is %v", p)
	}
}

func TestOpenVocabulary(t *testing.T) {
	blank, err := dbnkit.HMM(2, []string{"word"}, dbnkit.Hidden("tag", "name", "noun"), dbnkit.Unseen("<new>"), dbnkit.MatchCase())
	dbnkit.Check(err)
	training := parsed("word,tag\nBill,name\nbill,noun\nAda,name\nbill,noun\nBill,name\nbill,noun\nGrace,name\nbill,noun\n")
	m := fitOf(blank, training, dbnkit.Labels("tag"), dbnkit.Pseudocount(0)).Model
	if states := fmt.Sprint(m.Nodes()[1].States); states != "[Bill bill <new>]" {
		t.Errorf("the states are %s", states)
	}
	// Half of the names were seen once, and the tags alternate. A missing word stays missing.
	expectNear(t, "the likelihood", loglikOf(m, parsed("t,word\n1,Alan\n2,NA\n3,BILL\n4,bill\n5,Bill\n")), math.Log(0.125), 1e-12)
	_, err = dbnkit.NewModel(tossed("word", "a", "b").Otherwise("c"))
	if !strings.Contains(fmt.Sprint(err), `node "word": the state for unseen labels`) {
		t.Error(err)
	}
}
