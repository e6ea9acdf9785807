package plots

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// widened is a linear scale that shows a multiple of its axis's range, about the middle.
type widened struct{ factor float64 }

func (w *widened) Normalize(low, high, x float64) float64 {
	return 0.5 + ((x-low)/(high-low)-0.5)/w.factor
}

func (w *widened) shown(axis plot.Axis) (low, high float64) {
	more := (axis.Max - axis.Min) * (w.factor - 1) / 2
	return axis.Min - more, axis.Max + more
}

// equalAxes widens one axis until a unit is as long on both. Only a plotter learns
// the size of the page, after gonum has drawn the axes, so it draws them instead.
type equalAxes struct{ x, y *widened }

// equalizeAxes must precede the plotters that draw data.
func (f *figure) equalizeAxes() {
	axes := equalAxes{&widened{1}, &widened{1}}
	f.X.Scale, f.Y.Scale = axes.x, axes.y
	for _, axis := range []*plot.Axis{&f.X, &f.Y} {
		axis.Tick.Marker = plot.ConstantTicks{}
		axis.Width = 0
		axis.Padding = 0
	}
	f.Add(axes)
}

// GlyphBoxes makes room for the ticks' labels.
func (equalAxes) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	// The vertical range may yet be widened to the horizontal one, or a little beyond.
	more := max(p.X.Max-p.X.Min, p.Y.Max-p.Y.Min) / 2
	var width vg.Length
	for _, tick := range append(numberTicks{}.Ticks(p.Y.Min, p.Y.Max), numberTicks{}.Ticks(p.Y.Min-more, p.Y.Max+more)...) {
		width = max(width, p.Y.Tick.Label.Width(tick.Label))
	}
	corner := vg.Point{X: -width - 2*p.Y.Tick.Length, Y: -p.X.Tick.Label.Height("0") - 2*p.X.Tick.Length}
	return []plot.GlyphBox{{Rectangle: vg.Rectangle{Min: corner}}}
}

func (a equalAxes) Plot(c draw.Canvas, p *plot.Plot) {
	across, up := (p.X.Max-p.X.Min)/float64(c.Size().X), (p.Y.Max-p.Y.Min)/float64(c.Size().Y)
	if !(across > 0 && up > 0) || math.IsInf(across+up, 0) {
		return
	}
	a.x.factor, a.y.factor = max(1, up/across), max(1, across/up)
	line := p.X.Tick.LineStyle
	c.StrokeLines(line, []vg.Point{{X: c.Min.X, Y: c.Max.Y}, c.Min, {X: c.Max.X, Y: c.Min.Y}})
	for _, tick := range (numberTicks{}).Ticks(a.x.shown(p.X)) {
		x, length := c.X(p.X.Norm(tick.Value)), p.X.Tick.Length
		c.StrokeLine2(line, x, c.Min.Y, x, c.Min.Y-length)
		write(c, p.X.Tick.Label, text.XCenter, vg.Point{X: x, Y: c.Min.Y - 1.5*length - p.X.Tick.Label.Height("0")/2}, tick.Label)
	}
	for _, tick := range (numberTicks{}).Ticks(a.y.shown(p.Y)) {
		y, length := c.Y(p.Y.Norm(tick.Value)), p.Y.Tick.Length
		c.StrokeLine2(line, c.Min.X, y, c.Min.X-length, y)
		write(c, p.Y.Tick.Label, text.XRight, vg.Point{X: c.Min.X - 1.5*length, Y: y}, tick.Label)
	}
}
