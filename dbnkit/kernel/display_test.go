package kernel_test

import (
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"os"
	"strconv"
	"strings"
	"testing"
)

const frameImports = `import ("github.com/go-gota/gota/dataframe"; "github.com/go-gota/gota/series")`

func TestFramesRender(t *testing.T) {
	s := newSession(t)
	s.run(frameImports + `
f := dataframe.New(series.New([]float64{0.25, 4e-7}, series.Float, "p"))
var held any = f
func load() (dataframe.DataFrame, error) { return f, nil }`)
	for _, code := range []string{"f", "&f", "held", "load()", "Show(f)", "Show(load())", "Display(f)", `f.Col("p")`,
		"(func() (dataframe.DataFrame, int) { return f, 1 })()", "[]dataframe.DataFrame{f}", "struct{ Own dataframe.DataFrame }{f}"} {
		wantAll(t, s.run(code).form("text/html"), "<table", "<td>0.2500</td>", "<td>4.00e-07</td>")
	}
	for _, code := range []string{`f.Select("typo")`, `Show(f.Select("typo"))`} {
		s.fails(code, `unknown column "typo"`)
	}
}

const plotCell = `import ("gonum.org/v1/plot"; "gonum.org/v1/plot/plotter"; "gonum.org/v1/plot/vg/draw")
p := plot.New()
line, err := plotter.NewLine(plotter.XYs{{0, 0}, {1, 1}})
p.Add(line)
p`

func decodePNG(t *testing.T, encoded string) image.Image {
	t.Helper()
	picture, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	must(t, err)
	return picture
}

func TestPlotsRender(t *testing.T) {
	s := newSession(t)
	s.run(plotCell)
	picture := decodePNG(t, s.run("p.BackgroundColor = nil\np").form("image/png"))
	if corner := color.RGBAModel.Convert(picture.At(0, 0)); corner != (color.RGBA{255, 255, 255, 255}) {
		t.Errorf("the background is %v, which a dark theme would show through", corner)
	}
	wantAll(t, s.run("p.Title.Text = `雨 <b>`\np").form("image/svg+xml"), "雨 &lt;b&gt;")
}

func TestRendererPanicSparesTheKernel(t *testing.T) {
	s := newSession(t)
	s.run(plotCell)
	s.fails(`type bomb struct{}
func (bomb) Plot(draw.Canvas, *plot.Plot) { panic("in a plotter") }
var b plot.Plotter = bomb{}
p.Add(b)
p`, "cannot show this *plot.Plot: in a plotter")
	s.fails("type card struct{}\nfunc (card) HTML() string { panic(`in HTML`) }\ncard{}", "in HTML")
	s.gives("len(line.XYs)", "2")
}

// umbrellaCell builds the textbook model, with a label that must stay text.
const umbrellaCell = `import "github.com/dbnkit/dbn/dbnkit"
m, err := dbnkit.NewModel(
	dbnkit.Discrete("rain", "yes", "<script>").
		Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
		Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.3, 0.7}}, "rain[t-1]")),
	dbnkit.Discrete("umbrella", "yes", "no").Observe().
		Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "rain")))
days, err := dbnkit.Simulate(m, 200)
days = days.Select("umbrella")`

func TestModelsAndResultsRender(t *testing.T) {
	s := newSession(t)
	s.run(umbrellaCell)
	shown := s.run("m")
	decodePNG(t, shown.form("image/png"))
	markup := shown.form("text/html")
	wantAll(t, markup, "rain at step 1", "rain given rain[t-1]", "umbrella given rain", "<td>0.7</td>", "rain=&lt;script&gt;")
	if strings.Contains(markup, "<script") {
		t.Error("a label became markup")
	}
	wantAll(t, s.run(`dbnkit.GaussianHMM(2, []string{"x"})`).form("text/html"), "a gaussian, blank until Fit")
	wantAll(t, s.run("dbnkit.Fit(m, days, dbnkit.MaxIter(3), dbnkit.Tol(0))").form("text/html"), "at iteration 3", "<th>value</th>")
	wantAll(t, s.run(`import "strings"
twoDays, err := dbnkit.ParseCSV(strings.NewReader("umbrella\nyes\nyes\n"))
dbnkit.Filter(m, twoDays)`).form("text/html"), "<td>0.8182</td>", "<td>0.8834</td>")
	decodePNG(t, s.run(`import "github.com/dbnkit/dbn/plots"
plots.HeatMap(dbnkit.Must(dbnkit.Smooth(m, days)))`).form("image/png"))
}

func TestShowAndTheLastExpressionTakeACallWhole(t *testing.T) {
	s := newSession(t)
	s.run(umbrellaCell + "\nobs := days")
	shown := s.run(`
Show(dbnkit.Filter(m, obs))
dbnkit.Smooth(m, obs)
`)
	if tables := strings.Count(shown.form("text/html"), "<table"); tables != 2 {
		t.Errorf("%d tables were shown", tables)
	}
}

func TestFailedResultsShowTheirCause(t *testing.T) {
	s := newSession(t)
	s.run(umbrellaCell + `
import "github.com/dbnkit/dbn/plots"
post, _ := dbnkit.Smooth(m, days, dbnkit.Nodes("typo"))
fit, _ := dbnkit.Fit(m, post)`)
	for _, code := range []string{"post", "fit", "&fit", "fit.Trace", "plots.HeatMap(post)", "dbnkit.Filter(m, post)", "dbnkit.Check(post.Err)"} {
		s.fails(code, "typo")
	}
}

func TestTheReadmeExampleShowsItsPlot(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	must(t, err)
	_, example, _ := strings.Cut(string(readme), "```go\n")
	example, _, _ = strings.Cut(example, "```")
	s := newSession(t)
	shown := s.run(frameImports + `; import ("github.com/dbnkit/dbn/dbnkit"; "github.com/dbnkit/dbn/plots")` + "\n" + example)
	decodePNG(t, shown.form("image/png"))
	wantAll(t, shown.text(), "P(rain = yes)", "Legend: filtered, smoothed")
	if shown := s.run("Show(p)\nplots.Save(p, `again.png`)"); len(shown) != 1 {
		t.Errorf("a plot that was shown and saved gave %d outputs", len(shown))
	}
	wantAll(t, s.run("plots.Probabilities(smoothed, plots.Title(`雨`))").form("image/svg+xml"), "雨")
}

func TestAFitShowsAllItsEstimates(t *testing.T) {
	s := newSession(t)
	s.run(umbrellaCell + `
steps := dbnkit.Must(dbnkit.Simulate(m, 200)).Select("t").Rename("x", "t")
blank, err := dbnkit.GaussianHMM(4, []string{"x"})
fit, err := dbnkit.Fit(blank, steps, dbnkit.MaxIter(2), dbnkit.Tol(0))`)
	rows, err := strconv.Atoi(s.run("fit.Params.Nrow()").text())
	must(t, err)
	if markup := s.run("fit").form("text/html"); rows <= 20 || strings.Count(markup, "<tr") <= rows || strings.Contains(markup, "…") {
		t.Errorf("a fit of %d estimates showed\n%s", rows, markup)
	}
}
