package render

import (
	"image/color"
	"os"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
	"github.com/dbnkit/dbn/plots"
)

// drawing is a gonum plot, or a figure of several.
type drawing interface{ Draw(draw.Canvas) }

const (
	screenDPI = 112 // shows a plot's labels at about the size of the notebook's text
	density   = 2   // pixels for each of the screen's, to be sharp on dense screens

	margin vg.Length = 8 // keeps labels off the edge, where a dark page begins
	// narrowWidth keeps labels at about 11 pixels on a phone.
	narrowWidth = 4 * vg.Inch
)

// picture draws on white, which reads on a dark theme too. It prefers PNG,
// because JupyterLab hides the SVG of a notebook that it does not trust yet.
// Letters that the font lacks need SVG, whose text the browser draws.
func picture(d drawing, width, height vg.Length) (page, error) {
	width, height = width+2*margin, height+2*margin
	description := "A drawing."
	ownTicks := false
	if p, ok := d.(*plot.Plot); ok {
		description = plots.Describe(p)
		ticks, constant := p.X.Tick.Marker.(plot.ConstantTicks)
		ownTicks = constant && len(ticks) == 0
	}
	wide := proofread(d, width, height)
	var form any
	var err error
	mime := "image/png"
	if wide.lackedGlyph {
		mime = "image/svg+xml"
		form, err = drawSVG(d, width, height)
	} else {
		form, err = wide.png()
	}
	size := wide.Image().Bounds().Size().Div(density)
	output := Data{
		Data:     map[string]any{mime: form, "text/plain": "<plot: " + description + ">"},
		Metadata: map[string]any{mime: map[string]any{"width": size.X, "height": size.Y, "alt": description}},
	}
	if err == nil && os.Getenv(jupyter.NarrowFigures) != "" && width > narrowWidth && !wide.lackedGlyph {
		if narrow := proofread(d, narrowWidth, height); narrow.readsLike(wide, ownTicks) {
			output.Data[jupyter.NarrowFigure], err = narrow.png()
		}
	}
	return page{{picture: &output}}, err
}

func drawOnWhite(d drawing, canvas draw.Canvas) {
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	d.Draw(draw.Crop(canvas, margin, -margin, margin, -margin))
}

func drawSVG(d drawing, width, height vg.Length) (string, error) {
	svg := vgsvg.New(width, height)
	drawOnWhite(d, draw.New(svg))
	var file strings.Builder
	_, err := svg.WriteTo(&file)
	// XML has no way to write most control characters.
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return ' '
		}
		return r
	}, file.String()), err
}
