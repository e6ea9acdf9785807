package kernel_test

import (
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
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
	for _, code := range []string{"f", "&f", "held", "load()", "Show(f)", "Show(load())", "Display(f)", `f.Col("p")`} {
		wantAll(t, s.run(code).form("text/html"), "<table", "<td>0.2500</td>", "<td>4.00e-07</td>")
	}
	for _, code := range []string{`f.Select("typo")`, `Show(f.Select("typo"))`} {
		s.fails(code, `column name "typo" not found`)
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
