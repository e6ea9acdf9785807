package plots

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"image/color"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
	"gonum.org/v1/plot/vg/vgimg"
)

func floats(name string, v ...float64) series.Series { return series.New(v, series.Float, name) }
func ints(name string, v ...int) series.Series       { return series.New(v, series.Int, name) }
func texts(name string, v ...string) series.Series   { return series.New(v, series.String, name) }

// rain is a result frame with the given key columns.
func rain(yes []float64, keys ...series.Series) dataframe.DataFrame {
	no := make([]float64, len(yes))
	for i, p := range yes {
		no[i] = 1 - p
	}
	return dataframe.New(append(keys, floats("rain=yes", yes...), floats("rain=no", no...))...)
}

// drawn is the outcome of a plotting call.
type drawn struct {
	plot *plot.Plot
	err  error
}

func outcome(p *plot.Plot, err error) drawn { return drawn{p, err} }

func (d drawn) ok(t *testing.T) *plot.Plot {
	t.Helper()
	if d.err != nil {
		t.Fatal(d.err)
	}
	return d.plot
}

func render(t *testing.T, p *plot.Plot, format string) []byte {
	t.Helper()
	writer, err := p.WriterTo(Width, Height, format)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if _, err := writer.WriteTo(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// words is the text of a plot's SVG, which must be well formed and free of NaN.
func words(t *testing.T, p *plot.Plot) []string {
	t.Helper()
	var found []string
	decoder := xml.NewDecoder(bytes.NewReader(render(t, p, "svg")))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found
		} else if err != nil {
			t.Fatalf("malformed SVG: %v", err)
		}
		switch token := token.(type) {
		case xml.CharData:
			if txt := strings.TrimSpace(string(token)); txt != "" {
				found = append(found, txt)
			}
		case xml.StartElement:
			for _, attr := range token.Attr {
				if attr.Name.Local != "href" && (strings.Contains(attr.Value, "NaN") || strings.Contains(attr.Value, "Inf")) {
					t.Fatalf("the SVG has %s=%q", attr.Name.Local, attr.Value)
				}
			}
		}
	}
}

func wantWords(t *testing.T, p *plot.Plot, want ...string) {
	t.Helper()
	got := words(t, p)
	for _, word := range want {
		if !slices.Contains(got, word) {
			t.Errorf("the plot lacks %q; it has %q", word, got)
		}
	}
}

// strokes gives, in data units, the lines of a colour that lie in the data area.
func strokes(p *plot.Plot, shade color.NRGBA) (lines [][][2]float64) {
	var record recorder.Canvas
	page := draw.NewCanvas(&record, Width, Height)
	p.Draw(page)
	area := p.DataCanvas(page)
	var current color.NRGBA
	for _, action := range record.Actions {
		switch action := action.(type) {
		case *recorder.SetColor:
			current, _ = action.Color.(color.NRGBA)
			current.A = 0xFF
		case *recorder.Stroke:
			if current != shade || action.Path[0].Pos.X > area.Max.X {
				continue
			}
			var line [][2]float64
			for _, step := range action.Path {
				at := step.Pos.Sub(area.Min)
				line = append(line, [2]float64{
					p.X.Min + (p.X.Max-p.X.Min)*float64(at.X/area.Size().X),
					p.Y.Min + (p.Y.Max-p.Y.Min)*float64(at.Y/area.Size().Y),
				})
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// picture is a plot as pixels, four to a point.
type picture struct {
	plot  *plot.Plot
	area  draw.Canvas
	image image.Image
}

func paint(p *plot.Plot) picture {
	canvas := vgimg.NewWith(vgimg.UseWH(Width, Height), vgimg.UseDPI(4*72))
	p.Draw(draw.New(canvas))
	return picture{p, p.DataCanvas(draw.New(canvas)), canvas.Image()}
}

// at is the colour at a point given in data units, moved up by some length.
func (p picture) at(x, y float64, up vg.Length) color.NRGBA {
	toX, toY := p.plot.Transforms(&p.area)
	return color.NRGBAModel.Convert(p.image.At(int(4*toX(x)), int(4*(Height-toY(y)-up)))).(color.NRGBA)
}
