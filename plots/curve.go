package plots

import (
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	// maxSlots bounds the horizontal detail of what is drawn, and so its size.
	maxSlots = 1000
	// maxCurves keeps a plot of a wide frame legible and small.
	maxCurves = 24
	// markedSteps is the length up to which each step gets a dot.
	markedSteps = 40
)

var dashPatterns = [][]vg.Length{nil, {4, 2}, {1.2, 1.6}}

// curve is a line over increasing x. It breaks where y is not finite, and is
// thinned to the canvas as it is drawn.
type curve struct {
	x, y     []float64
	color    color.NRGBA
	dashes   []vg.Length
	unmarked bool // no dots, however few the points
}

// nthCurve styles the i-th line of a plot: colours first, then dashes.
func nthCurve(i int, x, y []float64) curve {
	return curve{x: x, y: y, color: distinct[i%len(distinct)], dashes: dashPatterns[i/len(distinct)%len(dashPatterns)]}
}

// style suits the part of the line that is shown.
func (l curve) style(shown []float64) draw.LineStyle {
	points := len(shown)
	if points > 2*maxSlots && jagged(shown) {
		// A dense line is a solid band, through which those below must show.
		l.color.A = min(l.color.A, 0xA0)
		return draw.LineStyle{Color: l.color, Width: 0.6}
	}
	if points > 150 {
		return draw.LineStyle{Color: l.color, Width: 0.9, Dashes: l.dashes}
	}
	return draw.LineStyle{Color: l.color, Width: 1.4, Dashes: l.dashes}
}

// jagged reports whether a line crosses its own range so often that it fills it.
func jagged(y []float64) bool {
	const crossings = 20
	travelled := 0.0
	for i, next := range y[1:] {
		if step := math.Abs(next - y[i]); finite(step) {
			travelled += step
		}
	}
	low, high := extent(math.Inf(-1), y)
	return travelled > crossings*(high-low)
}

func (l curve) Plot(c draw.Canvas, p *plot.Plot) { l.draw(c, p.X, p.Y) }

func (l curve) draw(c draw.Canvas, xAxis, yAxis plot.Axis) {
	from, to := within(l.x, xAxis.Min, xAxis.Max)
	style := l.style(l.y[from:to])
	marked := !l.unmarked && to-from <= markedSteps
	// One point more on each side carries the line to the edge.
	from, to = max(from-1, 0), min(to+1, len(l.x))
	x, y := l.x[from:to], l.y[from:to]

	for _, run := range thin(x, y, xAxis, slots(c)) {
		points := make([]vg.Point, len(run))
		for i, at := range run {
			points[i] = vg.Point{X: c.X(xAxis.Norm(x[at])), Y: c.Y(yAxis.Norm(y[at]))}
		}
		stroke(c, style, points)
		if marked {
			dots(c, l.color, 2, points...)
		} else if len(points) == 1 {
			dots(c, l.color, style.Width, points...)
		}
	}
}

// slots is the number of vertical slices, about half a point wide, that a canvas resolves.
func slots(c draw.Canvas) int {
	return min(max(int(2*c.Size().X), 1), maxSlots)
}

// thin gives the indices to draw, as unbroken runs. Of the points in one slot
// it keeps the lowest and the highest, so no spike is lost.
func thin(x, y []float64, axis plot.Axis, slots int) [][]int {
	var runs [][]int
	slotOf := func(i int) float64 {
		return math.Floor(axis.Scale.Normalize(axis.Min, axis.Max, x[i]) * float64(slots))
	}
	for i, last := 0, -2; i < len(x); {
		if !finite(y[i]) {
			i++
			continue
		}
		if last != i-1 {
			runs = append(runs, nil)
		}
		low, high := i, i
		for slot := slotOf(i); i < len(x) && slotOf(i) == slot; i++ {
			if !finite(y[i]) {
				continue
			}
			last = i
			if y[i] < y[low] {
				low = i
			} else if y[i] > y[high] {
				high = i
			}
		}
		run := &runs[len(runs)-1]
		*run = append(*run, min(low, high))
		if low != high {
			*run = append(*run, max(low, high))
		}
	}
	return runs
}

// stroke draws a line in pieces, because the PNG rasteriser takes quadratic
// time over one long zigzag.
func stroke(c draw.Canvas, style draw.LineStyle, points []vg.Point) {
	const piece = 50
	for from := 0; from < len(points)-1; from += piece {
		c.StrokeLines(style, c.ClipLinesXY(points[from:min(from+piece+1, len(points))])...)
	}
}

func dots(c draw.Canvas, fill color.Color, radius vg.Length, points ...vg.Point) {
	for _, point := range points {
		c.DrawGlyph(draw.GlyphStyle{Color: fill, Radius: radius, Shape: draw.CircleGlyph{}}, point)
	}
}

func (l curve) Thumbnail(c *draw.Canvas) {
	style := l.style(l.y)
	style.Color, style.Width = l.color, 1.4
	c.StrokeLine2(style, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
}

// namedCurve is a curve with its name in the legend.
type namedCurve struct {
	name string
	curve
}

// addCurves draws the curves and fits the vertical axis to them.
func (f *figure) addCurves(curves []namedCurve) ([]legendEntry, error) {
	if len(curves) > maxCurves {
		return nil, fmt.Errorf("%d lines are too many to tell apart; choose at most %d", len(curves), maxCurves)
	}
	entries := make([]legendEntry, len(curves))
	values := make([][]float64, len(curves))
	for i, c := range curves {
		f.Add(c.curve)
		entries[i], values[i] = legendEntry{c.name, c.curve}, c.y
	}
	return entries, fitAxis(&f.Y, f.logY, values...)
}
