package plots

import (
	"fmt"
	"image/color"
	"os"
	"strings"
	"unicode"

	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// typesetter is a text handler that makes any string safe in every format.
type typesetter struct {
	text.Plain
	ownFont bool
	about   *about // the handler is the one part of a gonum plot that can carry this
}

func newTypesetter(fontFile string) (typesetter, font.Font, error) {
	if fontFile == "" {
		return typesetter{Plain: text.Plain{Fonts: font.DefaultCache}}, font.Font{Typeface: "Liberation", Variant: "Sans"}, nil
	}
	name := font.Font{Typeface: font.Typeface(fontFile)}
	face, err := readFont(fontFile)
	if err != nil {
		return typesetter{}, name, fmt.Errorf("font %s: %w", fontFile, err)
	}
	cache := font.NewCache(font.Collection{{Font: name, Face: face}})
	return typesetter{Plain: text.Plain{Fonts: cache}, ownFont: true}, name, nil
}

func readFont(file string) (*opentype.Font, error) {
	raw, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	collection, err := opentype.ParseCollection(raw)
	if err != nil {
		return nil, err
	}
	return collection.Font(0)
}

// Box implements text.Handler. A glyph that the font lacks is given a full em,
// which is what a browser's fallback font takes for Chinese.
func (t typesetter) Box(txt string, fnt font.Font) (width, height, depth vg.Length) {
	txt = printable(txt)
	width, height, depth = t.Plain.Box(txt, fnt)
	face := t.Fonts.Lookup(fnt, fnt.Size)
	for _, r := range txt {
		if r > unicode.MaxASCII && !hasGlyph(face, r) {
			width += fnt.Size - face.Width(string(r))
		}
	}
	return width, height, depth
}

// Draw implements text.Handler.
func (t typesetter) Draw(c vg.Canvas, txt string, style text.Style, at vg.Point) {
	t.Plain.Draw(textCanvas{c, t.ownFont}, printable(txt), style, at)
}

// textCanvas draws as outlines the text that a format would otherwise spoil:
// gonum's PDF garbles all but ASCII, and its PNG drops unknown glyphs unmarked.
type textCanvas struct {
	vg.Canvas
	ownFont bool
}

func (c textCanvas) FillString(face font.Face, at vg.Point, txt string) {
	ascii := !strings.ContainsFunc(txt, func(r rune) bool { return r > unicode.MaxASCII })
	if !c.ownFont && (ascii || takesAnyText(c.Canvas)) {
		c.Canvas.FillString(face, at, txt)
		return
	}
	for _, r := range txt {
		c.Fill(outline(face, r, at))
		at.X += face.Width(string(r))
	}
}

// takesAnyText holds of SVG, and of a canvas that says so: the notebook's, which turns to SVG if it must.
func takesAnyText(c vg.Canvas) bool {
	switch backend(c).(type) {
	case *vgsvg.Canvas, interface{ TakesAnyText() }:
		return true
	}
	return false
}

func hasGlyph(face font.Face, r rune) bool {
	index, err := face.Face.GlyphIndex(nil, r)
	return err == nil && index != 0
}

// outline is the shape of r, or the font's empty box if it has no such glyph.
func outline(face font.Face, r rune, at vg.Point) vg.Path {
	const em = 1000
	index, _ := face.Face.GlyphIndex(nil, r)
	segments, err := face.Face.LoadGlyph(nil, index, fixed.I(em), nil)
	if err != nil {
		return rectangle(at.X, at.Y, at.X+face.Font.Size/2, at.Y+face.Font.Size/2).Path()
	}
	scale := face.Font.Size / vg.Length(fixed.I(em))
	var path vg.Path
	for _, segment := range segments {
		var pts [3]vg.Point
		for i, arg := range segment.Args {
			pts[i] = vg.Point{X: at.X + vg.Length(arg.X)*scale, Y: at.Y - vg.Length(arg.Y)*scale}
		}
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(pts[0])
		case sfnt.SegmentOpLineTo:
			path.Line(pts[0])
		case sfnt.SegmentOpQuadTo:
			// As a cubic, because gonum's PDF misdraws quadratic curves.
			from := path[len(path)-1].Pos
			path.CubeTo(between(from, pts[0], 2.0/3), between(pts[1], pts[0], 2.0/3), pts[1])
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(pts[0], pts[1], pts[2])
		}
	}
	return path
}

func between(a, b vg.Point, share vg.Length) vg.Point {
	return a.Add(b.Sub(a).Scale(share))
}

// printable replaces with spaces the characters that XML forbids.
func printable(txt string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	}, txt)
}

// shorten puts a name on one line and cuts out its middle if it would crowd the
// data. Names that are alike mostly differ at an end.
func shorten(name string) string {
	const keep = 14
	runes := []rune(strings.ReplaceAll(name, "\n", " "))
	if len(runes) <= 2*keep+3 {
		return string(runes)
	}
	return string(runes[:keep]) + "..." + string(runes[len(runes)-keep:])
}

// write draws txt centred vertically on a point.
func write(c draw.Canvas, style text.Style, align text.XAlignment, at vg.Point, txt string) {
	style.XAlign, style.YAlign, style.Rotation = align, text.YBottom, 0
	// Gonum's baseline lies this far above a bottom-aligned anchor.
	baseline := style.Font.Size - style.FontExtents().Ascent
	const halfCapital = 0.35
	at.Y -= baseline + halfCapital*style.Font.Size
	c.FillText(style, at, txt)
}

// shrunkToFit reduces a style until txt fits inside a box, or would become illegible.
func shrunkToFit(style text.Style, box vg.Rectangle, txt string) text.Style {
	const smallest = 5
	for style.Font.Size > smallest && !fitsInside(style, box, txt) {
		style.Font.Size--
	}
	return style
}

func fitsInside(style text.Style, box vg.Rectangle, txt string) bool {
	return box.Size().Y >= style.Font.Size && box.Size().X >= style.Width(txt)+3
}

// writeInside centres txt in a box of the given colour, if it fits.
func writeInside(c draw.Canvas, style text.Style, box vg.Rectangle, background color.Color, txt string) {
	if fitsInside(style, box, txt) {
		style.Color = inkOn(background)
		write(c, style, text.XCenter, between(box.Min, box.Max, 0.5), txt)
	}
}
