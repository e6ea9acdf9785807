package render

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// proofreader is a canvas that notes the text drawn on it.
type proofreader struct {
	*vgimg.Canvas
	labels      []label
	lackedGlyph bool
	turned      bool
}

type label struct {
	text   string
	size   vg.Length
	box    vg.Rectangle
	turned bool // the box is in turned coordinates
}

func proofread(d drawing, width, height vg.Length) *proofreader {
	canvas := &proofreader{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(screenDPI*density))}
	drawOnWhite(d, draw.New(canvas))
	return canvas
}

// TakesAnyText asks package plots for text as text, where it would draw outlines.
func (*proofreader) TakesAnyText() {}

func (c *proofreader) Rotate(angle float64) {
	c.turned = angle != 0
	c.Canvas.Rotate(angle)
}

func (c *proofreader) Pop() {
	c.turned = false
	c.Canvas.Pop()
}

func (c *proofreader) FillString(face font.Face, at vg.Point, text string) {
	c.lackedGlyph = c.lackedGlyph || strings.ContainsFunc(text, func(r rune) bool {
		glyph, _ := face.Face.GlyphIndex(nil, r)
		return r > unicode.MaxASCII && glyph == 0
	})
	const capitalHeight = 0.7
	corner := at.Add(vg.Point{X: face.Width(text), Y: capitalHeight * face.Font.Size})
	c.labels = append(c.labels, label{text, face.Font.Size, vg.Rectangle{Min: at, Max: corner}, c.turned})
	c.Canvas.FillString(face, at, text)
}

// readsLike reports whether c has every label of a wider drawing, not much smaller, on the page and clear of the others.
// Numbers may differ if the drawing chooses its ticks by its size.
func (c *proofreader) readsLike(wide *proofreader, ownTicks bool) bool {
	const mostLabels = 1000 // more would not fit
	if len(wide.labels) == 0 || len(wide.labels) > mostLabels {
		return false
	}
	unmatched := slices.Clone(c.labels)
	for _, wanted := range wide.labels {
		_, err := strconv.ParseFloat(wanted.text, 64)
		isNumber := err == nil
		if isNumber && ownTicks {
			continue
		}
		i := slices.IndexFunc(unmatched, func(l label) bool { return l.text == wanted.text && l.size >= 0.85*wanted.size })
		if i < 0 {
			return false
		}
		// A strip may repeat a word less often, but each number stands for itself.
		if isNumber {
			unmatched = slices.Delete(unmatched, i, i+1)
		}
	}
	width, _ := c.Size()
	for i, l := range c.labels {
		offPage := !l.turned && (l.box.Min.X < 0 || l.box.Max.X > width)
		if offPage || slices.ContainsFunc(c.labels[:i], l.touches) {
			return false
		}
	}
	return true
}

func (l label) touches(other label) bool {
	const space = 1.5
	a, b := l.box, other.box
	return l.turned == other.turned && a.Min.X < b.Max.X+space && b.Min.X < a.Max.X+space && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}

func (c *proofreader) png() ([]byte, error) {
	var file bytes.Buffer
	err := png.Encode(&file, reduceColours(c.Image().(*image.RGBA)))
	return file.Bytes(), err
}
