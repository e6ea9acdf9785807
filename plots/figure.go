package plots

import (
	"fmt"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Width and Height are a size that suits these plots on a page.
const (
	Width  = 6.5 * vg.Inch
	Height = 3.25 * vg.Inch
)

const (
	// marginGap parts the data from what is drawn beside it.
	marginGap vg.Length = 10
	// maxLegendEntries is what fits beside a plot of the usual height.
	maxLegendEntries = 14
)

// figure is a plot being built, with the options of the call.
type figure struct {
	*plot.Plot
	settings
	about *about
}

// build makes a styled, empty plot, has fill draw on it, and names the call in
// any error.
func build(call string, opts []Option, accepted []string, fill func(*figure) error) (*plot.Plot, error) {
	f, err := newFigure(opts, accepted)
	if err == nil {
		f.about.call = call
		err = fill(f)
	}
	if err != nil {
		return nil, fmt.Errorf("plots.%s: %w", call, err)
	}
	return f.Plot, nil
}

func newFigure(opts []Option, accepted []string) (*figure, error) {
	s, err := readOptions(opts, accepted)
	if err != nil {
		return nil, err
	}
	handler, face, err := newTypesetter(s.fontFile)
	if err != nil {
		return nil, err
	}
	handler.about = &about{width: Width, height: Height}
	restyle := func(style *text.Style, size vg.Length) {
		style.Handler, style.Font, style.Color = handler, font.From(face, size), ink
	}

	p := plot.New()
	p.TextHandler = handler
	p.Title.Text, p.Title.Padding = s.title, 8
	restyle(&p.Title.TextStyle, 11)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		restyle(&axis.Label.TextStyle, 10)
		restyle(&axis.Tick.Label, 9)
		axis.Label.Padding, axis.Padding, axis.Tick.Length = 4, 4, 3.5
		axis.Color, axis.Tick.Color = ink, ink
		axis.Tick.Marker = numberTicks{}
	}
	restyle(&p.Legend.TextStyle, 9)
	p.Legend.Top, p.Legend.XOffs = true, -2
	p.Legend.ThumbnailWidth, p.Legend.Padding = 16, 4
	p.Add(margins{})
	return &figure{p, s, handler.about}, nil
}

// margins keeps the data out from under the legend. Gonum draws the legend over
// the data area, but shrinks that area to fit any glyph box.
type margins struct{}

func (margins) Plot(draw.Canvas, *plot.Plot) {}

func (margins) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	width := p.Legend.Rectangle(draw.Canvas{}).Size().X
	if width == 0 || p.Legend.Left {
		return []plot.GlyphBox{rightMargin(4), topMargin(4)}
	}
	return []plot.GlyphBox{rightMargin(width + marginGap), topMargin(4)}
}

func rightMargin(width vg.Length) plot.GlyphBox {
	return plot.GlyphBox{X: 1, Rectangle: vg.Rectangle{Max: vg.Point{X: width}}}
}

func topMargin(height vg.Length) plot.GlyphBox {
	return plot.GlyphBox{Y: 1, Rectangle: vg.Rectangle{Max: vg.Point{Y: height}}}
}

type legendEntry struct {
	name  string
	thumb plot.Thumbnailer
}

// addLegend lists as many entries as fit, and counts the rest.
func (f *figure) addLegend(entries []legendEntry) {
	for i, entry := range entries {
		if i == maxLegendEntries-1 && len(entries) > maxLegendEntries {
			f.Legend.Add(fmt.Sprintf("and %d more", len(entries)-i))
			return
		}
		f.Legend.Add(shorten(entry.name), entry.thumb)
		f.about.keys = append(f.about.keys, shorten(entry.name))
	}
}

func rectangle(left, bottom, right, top vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}
}

// backend is the canvas of the file format that lies under any cropping.
func backend(c vg.Canvas) vg.Canvas {
	switch c := c.(type) {
	case draw.Canvas:
		return backend(c.Canvas)
	case *draw.Canvas:
		return backend(c.Canvas)
	}
	return c
}
