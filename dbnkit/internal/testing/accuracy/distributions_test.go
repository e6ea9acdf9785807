package accuracy

import (
	"math"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

func coin(name string) dbnkit.Node {
	return dbnkit.Discrete(name, "0", "1").Observe().Follows(binary("", 0.5))
}

func alarm(leak float64, strengths []float64) *dbnkit.Model {
	return must(dbnkit.NewModel(coin("a"), coin("b"),
		dbnkit.Discrete("y", "on", "off").Observe().Follows(dbnkit.NoisyOR("on", leak, strengths, "a=1", "b=0"))))
}

func chooser(cases []dbnkit.Logits) *dbnkit.Model {
	return must(dbnkit.NewModel(dbnkit.Inputs("u"), coin("a"),
		dbnkit.Discrete("y", "p", "q", "r").Observe().Follows(dbnkit.Softmax(cases, "a", "u"))))
}

var logits = []dbnkit.Logits{
	{Bias: []float64{0, 1, -1}, Weights: [][]float64{{0}, {0.5}, {2}}},
	{Bias: []float64{0, -0.5, 0.3}, Weights: [][]float64{{0}, {-1}, {1.0 / 3}}},
}

func counter(trials int, probs [][]float64) *dbnkit.Model {
	return must(dbnkit.NewModel(coin("a"), dbnkit.Vector("y", "p", "q", "r").Observe().Follows(dbnkit.Multinomial(trials, probs, "a"))))
}

var shares = [][]float64{{0.2, 0.3, 0.5}, {0.7, 0.3, 0}}

func gate(outcomes []string) *dbnkit.Model {
	return must(dbnkit.NewModel(coin("a"), coin("b"), dbnkit.Discrete("y", "0", "1").Observe().Follows(dbnkit.Deterministic(outcomes, "a", "b"))))
}

var implies = []string{"1", "1", "0", "1"}

func TestLikelihoodsAreThoseOfTheFormulas(t *testing.T) {
	cases := []struct {
		model *dbnkit.Model
		row   string
		want  float64
	}{
		{alarm(0.1, []float64{0.8, 0.6}), "a,b,y\n1,0,on", 0.25 * (1 - 0.9*0.2*0.4)},
		{alarm(0.1, []float64{0.8, 0.6}), "a,b,y\n0,1,on", 0.25 * 0.1},
		{alarm(0.1, []float64{0.8, 0.6}), "a,b,y\n1,NA,off", 0.25 * 0.9 * 0.2 * (0.4 + 1)},
		{alarm(1e-300, []float64{0.8, 0.6}), "a,b,y\n0,1,on", 0.25e-300},
		{chooser(logits), "u,a,y\n2,0,q", 0.5 * math.Exp(2) / (1 + math.Exp(2) + math.Exp(3))},
		{chooser(logits), "u,a,y\n1000,0,r", 0.5},
		{counter(6, shares), "a,p,q,r\n0,1,2,3", 0.5 * 60 * 0.2 * 0.09 * 0.125},
		{counter(6, shares), "a,p,q,r\n1,4,2,0", 0.5 * 15 * 0.2401 * 0.09},
		{counter(6, shares), "a,p,q,r\n0,1,NA,NA", 0.5 * 6 * 0.2 * math.Pow(0.8, 5)},
		{counter(0, shares), "a,p,q,r\n0,0,1,1", 0.5 * 2 * 0.3 * 0.5},
		{gate(implies), "a,b,y\nNA,NA,1", 0.75},
	}
	for _, c := range cases {
		near(t, c.row, must(dbnkit.Score(c.model, csv(c.row+"\n"))).Col("loglik").Float(), []float64{math.Log(c.want)}, 1e-12)
	}
}

func TestImpossibleRowsAreRefused(t *testing.T) {
	for _, row := range []string{"0,1,2,2", "0,-1,4,3", "0,0.5,2.5,3", "1,1,2,3", "0,7,NA,NA"} {
		_, err := dbnkit.Score(counter(6, shares), csv("a,p,q,r\n"+row+"\n"))
		refused(t, err, "row 1", `"y"`)
	}
	_, err := dbnkit.Score(gate(implies), csv("a,b,y\n1,0,1\n"))
	refused(t, err, "row 1", `"y"`, "impossible")
}

func TestBadDeclarationsAreRefused(t *testing.T) {
	y := dbnkit.Discrete("y", "0", "1")
	for want, node := range map[string]dbnkit.Node{
		"not a probability": y.Follows(dbnkit.NoisyOR("1", 0, []float64{1.5}, "a=1")),
		"no listed state":   y.Follows(dbnkit.NoisyOR("1", 0, []float64{0.5}, "a=2")),
		"is not a state":    y.Follows(dbnkit.Deterministic([]string{"0", "2"}, "a")),
		"needs 2":           y.Follows(dbnkit.Deterministic([]string{"0"}, "a")),
		"bias":              y.Follows(dbnkit.Softmax([]dbnkit.Logits{{Bias: []float64{0}}})),
		"two columns":       dbnkit.Scalar("y").Follows(dbnkit.Multinomial(3, nil)),
	} {
		_, err := dbnkit.NewModel(coin("a"), node)
		refused(t, err, `"y"`, want)
	}
}

func TestFitRecoversEachKindAndAFileKeepsIt(t *testing.T) {
	const rows = 10000
	inputs := dbnkit.Future(dataframe.New(series.New(noise(rows), series.Float, "u")))
	cases := []struct {
		truth, blank *dbnkit.Model
		within       float64
		options      []dbnkit.Option
	}{
		{alarm(0.1, []float64{0.8, 0.6}), alarm(0, nil), 0.03, nil},
		{chooser(logits), chooser(nil), 0.2, []dbnkit.Option{inputs}},
		{counter(6, [][]float64{{0.2, 0.3, 0.5}, {0.7, 0.2, 0.1}}), counter(6, nil), 0.02, nil},
		{gate(implies), gate(nil), 0.02, nil},
	}
	for _, c := range cases {
		obs := must(dbnkit.Simulate(c.truth, rows, c.options...))
		fitted := must(dbnkit.Fit(c.blank, obs)).Model
		near(t, "parameters", values(fitted), values(c.truth), c.within)
		loaded := must(dbnkit.ParseModel(must(fitted.MarshalJSON())))
		near(t, "loaded parameters", values(loaded), values(fitted), 0)
		near(t, "loaded score", must(dbnkit.Score(loaded, obs)).Col("loglik").Float(), must(dbnkit.Score(fitted, obs)).Col("loglik").Float(), 0)
	}
}

func TestEMRecoversEachKindAroundAHiddenChain(t *testing.T) {
	const rows = 8000
	build := func(stay, pull, strength, share float64) *dbnkit.Model {
		moves := []dbnkit.Logits{{Bias: []float64{0, -stay}, Weights: [][]float64{{0}, {pull}}}, {Bias: []float64{0, stay}, Weights: [][]float64{{0}, {pull}}}}
		return must(dbnkit.NewModel(dbnkit.Inputs("u"), coin("b"),
			dbnkit.Discrete("a", "0", "1").Starts(binary("", 0)).Follows(dbnkit.Softmax(moves, "a[t-1]", "u")),
			dbnkit.Discrete("y", "0", "1").Observe().Follows(dbnkit.NoisyOR("1", 0.1, []float64{strength, 0.4}, "a=1", "b=1")),
			dbnkit.Vector("n", "p", "q").Observe().Follows(dbnkit.Multinomial(5, [][]float64{{share, 1 - share}, {1 - share, share}}, "a"))))
	}
	truth := build(2, 1, 0.8, 0.75)
	obs := must(dbnkit.Simulate(truth, rows, dbnkit.Future(dataframe.New(series.New(noise(rows), series.Float, "u")))))
	near(t, "parameters", values(must(dbnkit.Fit(build(0.5, 0, 0.3, 0.6), obs, dbnkit.Ignore("a"))).Model), values(truth), 0.15)
}

func TestNumbersBecomeSoftEvidenceOrBins(t *testing.T) {
	obs := csv("heat\n10\n25\n30\nNA\n")
	fuzzy := must(dbnkit.Fuzzify(obs, "heat", "feel", dbnkit.Trapezoid("cool", math.Inf(-1), math.Inf(-1), 20, 40), dbnkit.Trapezoid("hot", 20, 40, 50, 60)))
	near(t, "memberships", fuzzy.Col("feel=hot").Float()[:3], []float64{0, 0.25, 0.5}, 1e-15)
	bells := must(dbnkit.Fuzzify(obs, "heat", "feel", dbnkit.Bell("cool", 10, 10), dbnkit.Bell("hot", 30, 10)))
	near(t, "bells", bells.Col("feel=hot").Float()[:1], []float64{1 / (1 + math.Exp(2))}, 1e-15)
	binned := must(dbnkit.Bin(obs, "heat", "feel", []float64{25}, "0", "1"))
	near(t, "bins", binned.Col("feel").Float()[:3], []float64{0, 1, 1}, 0)
	if !binned.Col("feel").IsNaN()[3] || !fuzzy.Col("feel=hot").IsNaN()[3] {
		t.Error("a missing number became evidence")
	}
	_, err := dbnkit.Fuzzify(obs, "heat", "feel", dbnkit.Trapezoid("cool", 0, 5, 15, 20), dbnkit.Trapezoid("hot", 28, 29, 31, 32))
	refused(t, err, "row 2")
}
