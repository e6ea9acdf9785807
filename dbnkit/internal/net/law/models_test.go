package law_test

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
)

func rowsOf(lines ...string) dataframe.DataFrame {
	return dbnkit.Must(dbnkit.ParseCSV(strings.NewReader(strings.Join(lines, "\n"))))
}

func failsWith(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("the error %q lacks %q", err, word)
		}
	}
}

var regime = dbnkit.Discrete("type", "calm", "busy").Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
	Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "type[t-1]"))

func counts(emission dbnkit.CPD, more ...dbnkit.Part) (*dbnkit.Model, error) {
	return dbnkit.NewModel(append(more, regime, dbnkit.Parameter("low", 2).Above(0), dbnkit.Parameter("high", 7).Above(0),
		dbnkit.Scalar("次数").Observe().Follows(emission))...)
}

var poissonEmission = dbnkit.Formula("poisson", dbnkit.Args{"rate": "pick(type, low, high)"})

func TestAPoissonChainEqualsEnumerationHoweverItIsWritten(t *testing.T) {
	p := func(state int, y float64) float64 { return distuv.Poisson{Lambda: []float64{2, 7}[state]}.Prob(y) }
	want := math.Log(0.5*p(0, 1)*(0.9*p(0, 2)+0.1*p(1, 2)) + 0.5*p(1, 1)*(0.2*p(0, 2)+0.8*p(1, 2)))
	for _, emission := range []dbnkit.CPD{
		poissonEmission,
		dbnkit.Formula("poisson", dbnkit.Args{"mean": "range*if(type == 'busy', high, low)"}),
		dbnkit.Custom(dbnkit.Functions{
			Draw:       func(a []float64, rng *dbnkit.Random) float64 { return distuv.Poisson{Lambda: a[0], Src: rng}.Rand() },
			LogDensity: func(y float64, a []float64) float64 { return distuv.Poisson{Lambda: a[0]}.LogProb(y) },
		}, "pick(type, low, high)"),
	} {
		m := must(counts(emission, dbnkit.Inputs("range")))
		if got := dbnkit.Must(dbnkit.Score(m, rowsOf("次数,range", "1,1", "2,1", ",1"))).Col("loglik").Float()[0]; math.Abs(got-want) > 1e-13 {
			t.Errorf("%v: got %v, want %v", emission.Args, got, want)
		}
	}
}

func TestFormulaMistakesAreNamed(t *testing.T) {
	for want, emission := range map[string]dbnkit.CPD{
		`character 5: unknown name "hihg" (did you mean "high"`: dbnkit.Formula("poisson", dbnkit.Args{"rate": "1 + hihg"}),
		`did you mean "poisson"`:                                dbnkit.Formula("poison", dbnkit.Args{"rate": "1"}),
		`needs the argument "sd"`:                               dbnkit.Formula("normal", dbnkit.Args{"mean": "1"}),
		`no argument "sigma"`:                                   dbnkit.Formula("normal", dbnkit.Args{"mean": "1", "sigma": "1"}),
		`one of "sd" and "var"`:                                 dbnkit.Formula("normal", dbnkit.Args{"mean": "1", "sd": "1", "var": "1"}),
		"given type=calm: rate is -2":                           dbnkit.Formula("poisson", dbnkit.Args{"rate": "pick(type, -low, high)"}),
		"pow":                                                   dbnkit.Formula("poisson", dbnkit.Args{"rate": "low^2"}),
		"no past":                                               dbnkit.Formula("poisson", dbnkit.Args{"rate": "low[t-1]"}),
	} {
		_, err := counts(emission)
		failsWith(t, err, want, "次数")
	}
}

func TestAnArgumentThatTurnsInvalidNamesItsRow(t *testing.T) {
	m := must(counts(dbnkit.Formula("poisson", dbnkit.Args{"rate": "u*pick(type, low, high)"}), dbnkit.Inputs("u")))
	_, err := dbnkit.Filter(m, rowsOf("次数,u", "1,1", ",1", "0,-1"))
	failsWith(t, err, " 3", "次数", "u = -1", "rate is -2")
}

func TestFormulasAndPriorsSurviveAFile(t *testing.T) {
	m := must(counts(poissonEmission, dbnkit.Parameter("phi", 1.0/3).Between(-1, 1).Follows(dbnkit.Formula("beta", dbnkit.Args{"alpha": "5", "beta": "1.5"}))))
	path, obs := filepath.Join(t.TempDir(), "m.json"), rowsOf("次数", "3", "9")
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded := must(dbnkit.LoadModel(path))
	if a, b := dbnkit.Must(dbnkit.Score(m, obs)).Col("loglik").Float()[0], dbnkit.Must(dbnkit.Score(loaded, obs)).Col("loglik").Float()[0]; a != b {
		t.Errorf("the scores are %v and %v", a, b)
	}
	_, err := counts(poissonEmission, dbnkit.Parameter("scale", -1).Follows(dbnkit.Formula("gamma", dbnkit.Args{"shape": "2", "rate": "1"})))
	failsWith(t, err, "scale", "impossible under its prior")
}

func TestAPanicInAUsersFunctionIsAnError(t *testing.T) {
	m := must(counts(dbnkit.Custom(dbnkit.Functions{Draw: func(a []float64, _ *dbnkit.Random) float64 { return a[5] }}, "low")))
	_, err := dbnkit.Simulate(m, 3)
	failsWith(t, err, "次数", "Draw panicked", "index out of range")
	_, err = dbnkit.Score(m, rowsOf("次数", "1"))
	failsWith(t, err, "次数", "no LogDensity")
}

func TestANodeWithStatesFollowsABernoulli(t *testing.T) {
	m := must(dbnkit.NewModel(regime, dbnkit.Inputs("u"),
		dbnkit.Discrete("alarm", "yes", "no").Observe().Follows(dbnkit.Formula("bernoulli", dbnkit.Args{"p": "pick(type, 0.1, u)"}))))
	if got := dbnkit.Must(dbnkit.Filter(m, rowsOf("alarm,u", "yes,0.7"))).Col("type=busy").Float()[0]; math.Abs(got-0.875) > 1e-14 {
		t.Errorf("got %v, want 0.875", got)
	}
}

func must(m *dbnkit.Model, err error) *dbnkit.Model {
	dbnkit.Check(err)
	return m
}
