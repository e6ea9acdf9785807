package plots

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// role is how a node's values come to be known.
type role int

const (
	input role = iota
	hidden
	observed
)

func (r role) String() string { return [...]string{"input", "hidden", "observed"}[r] }

// paint fills and outlines a node's shape.
func (r role) paint(c draw.Canvas, shape vg.Path) {
	fill, outline := white, draw.LineStyle{Color: ink, Width: 0.8}
	if r != hidden {
		fill = lightGrey
	}
	if r == input {
		outline.Dashes = []vg.Length{2, 1.5}
	}
	c.SetColor(fill)
	c.Fill(shape)
	c.SetLineStyle(outline)
	c.Stroke(shape)
}

func (r role) Thumbnail(c *draw.Canvas) { r.paint(*c, rounded(c.Rectangle, 2)) }

type vertex struct {
	name       string
	role       role
	continuous bool
}

// link is an arc between two rows of a network.
type link struct{ from, to, lag int }

// network draws a row for each node and a column for each time slice.
type network struct {
	vertices []vertex
	links    []link
	lags     []int // of the columns, from the oldest to 0
}

// newNetwork has a column for each lag up to 3 that the links span, and beyond
// that only for the lags in use.
func newNetwork(vertices []vertex, links []link) network {
	const contiguous = 3
	lags := []int{0, 1}
	for _, l := range links {
		lags = append(lags, l.lag)
	}
	if longest := slices.Max(lags); longest <= contiguous {
		lags = append(lags, longest-1)
	}
	slices.Sort(lags)
	lags = slices.Compact(lags)
	slices.Reverse(lags)
	return network{vertices, links, lags}
}

// grid is a network's geometry on one canvas.
type grid struct {
	origin      vg.Point // centre of the top left node
	pitch, node vg.Point // distance between centres; size of a node
	style       text.Style
}

const headingHeight = 20

func (n network) grid(c draw.Canvas, style text.Style) grid {
	rows, columns := vg.Length(len(n.vertices)), vg.Length(len(n.lags))
	g := grid{pitch: vg.Point{X: min(c.Size().X/columns, 210), Y: min((c.Size().Y-headingHeight)/rows, 64)}}
	g.node.Y = min(0.74*g.pitch.Y, max(0.45*g.pitch.Y, 14), 26)
	style.Font.Size = min(style.Font.Size, 0.85*g.node.Y)
	var widest vg.Length
	for _, v := range n.vertices {
		widest = max(widest, style.Width(v.name))
	}
	g.node.X = min(max(widest+g.node.Y*0.7, 1.5*g.node.Y), 0.62*g.pitch.X)
	if room := 0.9 * g.node.X; widest > room {
		style.Font.Size *= room / widest
	}
	g.pitch.X = min(g.pitch.X, g.node.X+max(80, 9*rows))
	g.style = style
	g.origin = vg.Point{X: c.Center().X - g.pitch.X*(columns-1)/2, Y: c.Center().Y - headingHeight/2 + g.pitch.Y*(rows-1)/2}
	return g
}

func (g grid) centre(column int, row float64) vg.Point {
	return vg.Point{X: g.origin.X + g.pitch.X*vg.Length(column), Y: g.origin.Y - g.pitch.Y*vg.Length(row)}
}

func (n network) Plot(c draw.Canvas, p *plot.Plot) {
	g := n.grid(c, p.X.Label.TextStyle)
	now := len(n.lags) - 1
	for _, l := range n.links {
		if l.lag > 0 {
			g.drawAcross(c, l, slices.Index(n.lags, l.lag), now)
			continue
		}
		for column := range now {
			g.drawWithin(c, l, column, -1, midGrey)
		}
		g.drawWithin(c, l, now, +1, ink)
	}
	for column, lag := range n.lags {
		heading := "t"
		if lag > 0 {
			heading = fmt.Sprintf("t - %d", lag)
		}
		write(c, p.X.Label.TextStyle, text.XCenter, g.centre(column, 0).Add(vg.Point{Y: g.node.Y/2 + headingHeight*0.6}), heading)
		for row, v := range n.vertices {
			g.drawVertex(c, v, g.centre(column, float64(row)))
		}
	}
}

func (g grid) drawVertex(c draw.Canvas, v vertex, centre vg.Point) {
	half, corner := g.node.Scale(0.5), g.node.Y/10
	if v.continuous {
		corner = half.Y
	}
	v.role.paint(c, rounded(vg.Rectangle{Min: centre.Sub(half), Max: centre.Add(half)}, corner))
	write(c, g.style, text.XCenter, centre, v.name)
}

// drawWithin joins two nodes of a slice. An arc that skips rows bows out on
// the given side, further the more it skips.
func (g grid) drawWithin(c draw.Canvas, l link, column int, side vg.Length, shade color.Color) {
	from, to := g.centre(column, float64(l.from)), g.centre(column, float64(l.to))
	if l.to == l.from+1 && g.pitch.Y-g.node.Y >= 8 {
		from.Y, to.Y = from.Y-g.node.Y/2, to.Y+g.node.Y/2
		g.drawArrow(c, shade, from, between(from, to, 0.3), between(from, to, 0.6), to)
		return
	}
	// Arcs leave below the middle and arrive above it, so that a chain of them stays apart.
	from = from.Add(vg.Point{X: side * g.node.X / 2, Y: -g.node.Y / 6})
	to = to.Add(vg.Point{X: side * g.node.X / 2, Y: g.node.Y / 6})
	reach := side * min(vg.Length(14*math.Sqrt(math.Abs(float64(l.to-l.from))))+g.pitch.Y/5, 0.62*(g.pitch.X-g.node.X))
	lean := (from.Y - to.Y) / 8
	g.drawArrow(c, shade, from, from.Add(vg.Point{X: reach, Y: -lean}), to.Add(vg.Point{X: reach, Y: lean}), to)
}

// drawAcross joins an earlier slice to the last, passing between the rows of
// any slices on the way.
func (g grid) drawAcross(c draw.Canvas, l link, column, now int) {
	half := vg.Point{X: g.node.X / 2}
	from, to := g.centre(column, float64(l.from)).Add(half), g.centre(now, float64(l.to)).Sub(half)
	points := []vg.Point{from}
	for passed := column + 1; passed < now; passed++ {
		row := float64(l.from) + float64((l.to-l.from)*(passed-column))/float64(now-column)
		lane := 0.4 + 0.1*float64(l.to%3) // so that arcs to neighbouring nodes do not merge
		gap := g.centre(passed, math.Floor(row)+lane)
		last := points[len(points)-1]
		enter := gap.Sub(half)
		leave := gap.Add(half)
		middle := (last.X + enter.X) / 2
		points = append(points, vg.Point{X: middle, Y: last.Y}, vg.Point{X: middle, Y: enter.Y}, enter, gap, gap, leave)
	}
	last := points[len(points)-1]
	if math.Abs(float64(last.Y-to.Y)) > 1e-6 {
		// A slanting arc lands off centre, clear of the node's own arc.
		to.Y += vg.Length(math.Copysign(float64(g.node.Y/4), float64(last.Y-to.Y)))
	}
	first, second := between(last, to, 0.3), between(last, to, 0.7)
	first.Y, second.Y = last.Y+(to.Y-last.Y)*0.15, last.Y+(to.Y-last.Y)*0.85
	if now-column > 1 {
		first.Y = last.Y
	}
	g.drawArrow(c, distinct[0], append(points, first, second, to)...)
}

// drawArrow strokes a chain of cubic curves (a start, then two controls and an
// end for each) with a head at the last point.
func (g grid) drawArrow(c draw.Canvas, shade color.Color, points ...vg.Point) {
	size := min(max(g.node.Y/3.5, 4), 6.5)
	tip := points[len(points)-1]
	back := points[len(points)-2].Sub(tip)
	back = back.Scale(size / vg.Length(math.Hypot(float64(back.X), float64(back.Y))))
	base, wing := tip.Add(back), vg.Point{X: -back.Y, Y: back.X}.Scale(0.38)
	points[len(points)-1] = base

	var path vg.Path
	path.Move(points[0])
	for i := 1; i < len(points); i += 3 {
		path.CubeTo(points[i], points[i+1], points[i+2])
	}
	c.SetLineStyle(draw.LineStyle{Color: shade, Width: size / 6.5})
	c.Stroke(path)
	c.FillPolygon(shade, []vg.Point{tip, base.Add(wing), base.Sub(wing)})
}

// rounded is a box with round corners.
func rounded(box vg.Rectangle, radius vg.Length) vg.Path {
	const toControl = 0.5523 // makes a cubic curve a quarter circle
	corners := []vg.Point{box.Min, {X: box.Max.X, Y: box.Min.Y}, box.Max, {X: box.Min.X, Y: box.Max.Y}}
	onward := []vg.Point{{X: radius}, {Y: radius}, {X: -radius}, {Y: -radius}}
	var path vg.Path
	path.Move(corners[3].Add(onward[3]))
	for i, corner := range corners {
		start, end := corner.Sub(onward[(i+3)%4]), corner.Add(onward[i])
		path.Line(start)
		path.CubeTo(between(start, corner, toControl), between(end, corner, toControl), end)
	}
	path.Close()
	return path
}
