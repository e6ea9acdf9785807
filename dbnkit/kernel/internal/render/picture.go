package render

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"strings"
	"unicode"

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
func picture(d drawing, width, height vg.Length) (page, error) {
	width, height = width+2*margin, height+2*margin
	canvas := &proofreader{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(screenDPI*density))}
	drawOnWhite(d, draw.New(canvas))
	if canvas.lackedGlyph {
		svg, err := drawSVG(d, width, height)
		return page{{picture: &Data{Data: map[string]any{"image/svg+xml": svg, "text/plain": plotText}}}}, err
	}
	var file bytes.Buffer
	if err := png.Encode(&file, reduceColours(canvas.Image().(*image.RGBA))); err != nil {
		return nil, err
	}
	size := canvas.Image().Bounds().Size().Div(density)
	return page{{picture: &Data{
		Data:     map[string]any{"image/png": file.Bytes(), "text/plain": plotText},
		Metadata: map[string]any{"image/png": map[string]any{"width": size.X, "height": size.Y}},
	}}}, nil
}

// proofreader is a canvas that notices letters which their font lacks.
type proofreader struct {
	*vgimg.Canvas
	lackedGlyph bool
}

func (c *proofreader) FillString(face font.Face, at vg.Point, text string) {
	c.lackedGlyph = c.lackedGlyph || strings.ContainsFunc(text, func(r rune) bool {
		glyph, _ := face.Face.GlyphIndex(nil, r)
		return r > unicode.MaxASCII && glyph == 0
	})
	c.Canvas.FillString(face, at, text)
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
