package render

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
	"github.com/dbnkit/dbn/plots"
)

const plotText = "<plot: "

const hostile = `<img src onerror'$x$>`

// wantText checks the text of all of a value's outputs, with runs of spaces as one, and that no label became markup.
func wantText(t *testing.T, value any, wants ...string) {
	t.Helper()
	outputs, err := Value(value)
	if err != nil {
		t.Fatal(err)
	}
	var text string
	for _, output := range outputs {
		text += " " + strings.Join(strings.Fields(output.Data["text/plain"].(string)), " ")
		if markup, _ := output.Data["text/html"].(string); strings.Contains(markup, "<img") {
			t.Errorf("a label became markup:\n%s", markup)
		}
	}
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%T: no %q in:\n%.2000s", value, want, text)
		}
	}
}

func must[T any](value T, err error) T {
	dbnkit.Check(err)
	return value
}

func TestEveryKindOfDistribution(t *testing.T) {
	coin := dbnkit.Discrete("coin", "up", hostile).Follows(dbnkit.Table([][]float64{{0.25, 0.75}}))
	level := dbnkit.Scalar("level").Starts(dbnkit.Diffuse()).Follows(dbnkit.Gaussian([]dbnkit.Normal{{Mean: []float64{0}, Weights: [][]float64{{1}}, Var: []float64{2.5}}}, "level[t-1]"))
	x, lamp := dbnkit.Scalar("x"), dbnkit.Discrete("lamp", "on", "off")
	draw := dbnkit.Functions{Draw: func([]float64, *dbnkit.Random) float64 { return 0 }}
	for want, node := range map[string]dbnkit.Node{
		"normal(mean = gain*level, sd = 2)": x.Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "gain*level", "sd": "2"})),
		"Go functions of (gain)":            x.Follows(dbnkit.Custom(draw, "gain")),
		"× level var x 2*gain 1":            x.Follows(dbnkit.Linear(dbnkit.Terms{Weights: [][]dbnkit.Term{{"2*gain"}}, Var: []dbnkit.Term{"1"}}, "level")),
		"per unit of time × x[t-1] cov x":   x.Starts(dbnkit.Diffuse()).Follows(dbnkit.ContinuousTime(dbnkit.Terms{Weights: [][]dbnkit.Term{{"-gain"}}, Cov: [][]dbnkit.Term{{"1"}}}, "x[t-1]")),
	} {
		m := must(dbnkit.NewModel(level, node, dbnkit.Parameter("gain", 1.5)))
		wantText(t, m, plotText, "parameter value gain 1.5", "level at step 1: diffuse", "mean × level[t-1] var level 0 1 2.5", want)
	}
	normal := dbnkit.Normal{Weight: 0.5, Mean: []float64{7.5}, Var: []float64{1}}
	for want, node := range map[string]dbnkit.Node{
		"none (the leak) 0.1 coin=up 0.9": lamp.Follows(dbnkit.NoisyOR("on", 0.1, []float64{0.9}, "coin=up")),
		"coin lamp up off":                lamp.Follows(dbnkit.Deterministic([]string{"off", "on"}, "coin")),
		"lamp=on lamp=off up 0 1":         lamp.Follows(dbnkit.SparseTable([]dbnkit.Entry{{Row: 0, State: 1, P: 1}, {Row: 1, State: 0, P: 1}}, "coin")),
		"bias(off)":                       lamp.Follows(dbnkit.Softmax([]dbnkit.Logits{{Bias: []float64{0, 1}, Weights: [][]float64{{0}, {2}}}}, "level")),
		"0.125 0.875":                     dbnkit.Vector("n", "a", "b").Follows(dbnkit.Multinomial(5, [][]float64{{0.125, 0.875}})),
		"2 0.5 7.5":                       x.Follows(dbnkit.Mixture([][]dbnkit.Normal{{normal, normal}})),
	} {
		wantText(t, must(dbnkit.NewModel(coin, level, node)), "coin="+hostile, want)
	}
}

func TestLargeModelsStayShort(t *testing.T) {
	var nodes []dbnkit.Part
	for i := range 500 {
		nodes = append(nodes, dbnkit.Discrete(fmt.Sprint("n", i), "a", "b").Follows(dbnkit.Table([][]float64{{0.5, 0.5}})))
	}
	wantText(t, must(dbnkit.NewModel(nodes...)), "a model of 500 nodes", "488 more nodes")

	const size = 20_000
	states, ring := make([]string, size), make([]dbnkit.Entry, size)
	for i := range size {
		states[i], ring[i] = fmt.Sprint("s", i), dbnkit.Entry{Row: i, State: (i + 1) % size, P: 1}
	}
	place := dbnkit.Discrete("place", states...).Starts(dbnkit.SparseTable(ring[:1])).Follows(dbnkit.SparseTable(ring, "place[t-1]"))
	wantText(t, must(dbnkit.NewModel(place)), "row place p 0 s1 1", "19999 s0 1 20000 rows")
}

// labelled has a class that y gives away.
func labelled() dataframe.DataFrame {
	var classes []string
	var y []float64
	for i := range 60 {
		classes, y = append(classes, []string{"low", hostile}[i/30]), append(y, float64(10*(i/30))+math.Sin(float64(i*i)))
	}
	return dataframe.New(series.New(classes, series.String, "class"), series.New(y, series.Float, "y"))
}

func TestResults(t *testing.T) {
	data := labelled()
	fit := must(dbnkit.Fit(must(dbnkit.GaussianHMM(2, []string{"y"})), data, dbnkit.Restarts(3), dbnkit.StandardErrors(true)))
	wantText(t, fit, "the best of 3 starts", "parameter value se", "Restarts restart iterations")
	wantText(t, fit.Model.Arcs(), "From To Lag")
	wantText(t, []dataframe.DataFrame{data, data}, "[1] class y", "60 rows")

	wantText(t, map[string]*dbnkit.Model{"b": fit.Model, "a": nil}, "[a] ", "[b] "+plotText)
	wantText(t, must(dbnkit.Explain(fit.Model, data)), "chain (exact", "Engines engine")

	stream := must(dbnkit.NewStream(fit.Model))
	wantText(t, stream, "0 rows")
	dbnkit.Check(stream.Absorb(data))
	wantText(t, stream, "60 rows", " 60 ", "state=")

	wantText(t, must(dbnkit.LearnStructure(data.Select("class"))), "Model "+plotText, "Arcs from to")

	data = data.Mutate(data.Col("class")).Rename("sequence", "class").Mutate(data.Col("class"))
	classifier := must(dbnkit.FitClassifier(must(dbnkit.GaussianHMM(1, []string{"y"})), data, "class"))
	wantText(t, classifier, "Classes Label Prior", hostile+" 0.5")
	wantText(t, must(dbnkit.Evaluate(dbnkit.Must(classifier.Classify(data)), "class")), "accuracy 100%", "Confusion")
}

func TestStructsShowByTheirShape(t *testing.T) {
	wantText(t, dbnkit.Discrete("rain", "yes", hostile).Follows(dbnkit.Table([][]float64{{0.5, 0.5}})), "Name rain States [yes "+hostile+"]", "Probs [[0.5 0.5]]")
	wantText(t, dbnkit.Parameter("phi", 0.9).Below(1), "Max 1")
	wantText(t, []dbnkit.Part{dbnkit.Inputs("u"), dbnkit.Scalar("x").Follows(dbnkit.Linear(dbnkit.Terms{Var: []string{"u*u"}}))}, "[0] [u]", "Var [u*u]")
	wantText(t, dbnkit.Seed(1), "a dbnkit.Option")

	type own struct {
		Title string
		Data  dataframe.DataFrame
		Next  *own
		Err   error
	}
	loop := &own{Title: "mine", Data: labelled()}
	loop.Next = loop
	wantText(t, loop, "Title mine", "Data class y", "60 rows")
	if _, err := Value(own{Err: errors.New("no luck")}); err == nil || !strings.Contains(err.Error(), "no luck") {
		t.Errorf("a failed result gave the error %v", err)
	}
	if outputs, err := Value(struct{ X int }{1}); outputs != nil || err != nil {
		t.Errorf("a plain struct gave %v, %v", outputs, err)
	}
}

func TestOnlyAPlotThatKeepsItsLabelsIsRedrawnForAPhone(t *testing.T) {
	t.Setenv(jupyter.NarrowFigures, "1")
	for classes, want := range map[int]bool{3: true, 17: false} {
		var labels []string
		for i := range 1000 * classes {
			labels = append(labels, fmt.Sprint("class ", i%classes))
		}
		cases := dataframe.New(series.New(labels, series.String, "truth"), series.New(labels, series.String, "guess"))
		outputs := must(Value(must(plots.Confusion(cases, "truth", "guess"))))
		if _, narrow := outputs[0].Data[jupyter.NarrowFigure]; narrow != want {
			t.Errorf("%d classes: redrawn is %v", classes, narrow)
		}
	}
}
