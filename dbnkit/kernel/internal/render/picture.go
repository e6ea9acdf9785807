package render

import (
	"bytes"
	"image/color"
	"image/png"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// drawing is a gonum plot, or a figure of several.
type drawing interface{ Draw(draw.Canvas) }

const (
	screenDPI = 112 // shows a plot's labels at about the size of the notebook's text
	density   = 2   // pixels for each of the screen's, to be sharp on dense screens
	plotText  = "<plot>"

	margin vg.Length = 8 // keeps labels off the edge, where a dark page begins
)

// picture draws on white, which reads on a dark theme too. It prefers PNG,
// because JupyterLab hides the SVG of a notebook that it does not trust yet.
// Letters that the font lacks need SVG, whose text the browser draws.
func picture(d drawing, width, height vg.Length) ([]Data, error) {
	width, height = width+2*margin, height+2*margin
	svg, err := drawSVG(d, width, height)
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(svg, lacksGlyph) {
		return []Data{{Data: map[string]any{"image/svg+xml": svg, "text/plain": plotText}}}, nil
	}
	canvas := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(screenDPI*density))
	drawOnWhite(d, draw.New(canvas))
	var file bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestCompression}
	if err := encoder.Encode(&file, reduceColours(canvas.Image())); err != nil {
		return nil, err
	}
	size := canvas.Image().Bounds().Size().Div(density)
	return []Data{{
		Data:     map[string]any{"image/png": file.Bytes(), "text/plain": plotText},
		Metadata: map[string]any{"image/png": map[string]any{"width": size.X, "height": size.Y}},
	}}, nil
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

func lacksGlyph(r rune) bool {
	if r <= unicode.MaxASCII {
		return false
	}
	glyph, _ := font.DefaultCache.Lookup(plot.DefaultFont, 1).Face.GlyphIndex(nil, r)
	return glyph == 0
}
