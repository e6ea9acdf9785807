package plots

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	// maxDots is the most points that are drawn one by one.
	maxDots = 1500
	// maxBends is the most corners of a route that are drawn as a line.
	maxBends = 8000
	// cloudCells is the number of cells in which more points than that are gathered.
	cloudCells = 40_000
)

// scatter is points in any order. Those that are not finite are left out.
type scatter struct {
	x, y  []float64
	color color.NRGBA
}

// at returns the place of the i-th point, which may be NaN.
func (s scatter) at(c *draw.Canvas, p *plot.Plot, i int) vg.Point {
	if !finite(s.x[i] + s.y[i]) {
		return vg.Point{X: vg.Length(math.NaN())}
	}
	return vg.Point{X: c.X(p.X.Scale.Normalize(p.X.Min, p.X.Max, s.x[i])), Y: c.Y(p.Y.Scale.Normalize(p.Y.Min, p.Y.Max, s.y[i]))}
}

func inside(r *vg.Rectangle, at vg.Point) bool {
	return at.X >= r.Min.X && at.X <= r.Max.X && at.Y >= r.Min.Y && at.Y <= r.Max.Y
}

func (s scatter) Plot(c draw.Canvas, p *plot.Plot) {
	var points []vg.Point
	for i := range s.x {
		if at := s.at(&c, p, i); inside(&c.Rectangle, at) {
			points = append(points, at)
			if len(points) > maxDots {
				s.cloud(c, p)
				return
			}
		}
	}
	radius := vg.Length(1.1)
	if len(points) <= 4*markedSteps {
		radius = 1.6
	}
	dots(c, s.color, radius, points...)
}

// cloud fills each small cell that holds a point, so a lone outlier still shows.
func (s scatter) cloud(c draw.Canvas, p *plot.Plot) {
	size := c.Size()
	cell := vg.Length(math.Sqrt(float64(size.X*size.Y) / cloudCells))
	if !(cell > 0) {
		return
	}
	width := int(size.X/cell) + 2 // the last column stays empty, and ends every run
	filled := make([]bool, width*(int(size.Y/cell)+1))
	for i := range s.x {
		if at := s.at(&c, p, i); inside(&c.Rectangle, at) {
			filled[int((at.Y-c.Min.Y)/cell)*width+int((at.X-c.Min.X)/cell)] = true
		}
	}
	c.SetLineStyle(draw.LineStyle{Color: s.color, Width: 1.3 * cell}) // rows overlap, or seams would show
	for row := range len(filled) / width {
		var runs vg.Path
		before := false
		for column, now := range filled[row*width:][:width] {
			at := c.Min.Add(vg.Point{X: cell * vg.Length(column), Y: cell * (vg.Length(row) + 0.5)})
			if now && !before {
				runs.Move(at)
			} else if before && !now {
				runs.Line(at)
			}
			before = now
		}
		if runs != nil {
			c.Stroke(runs)
		}
	}
}

func (s scatter) Thumbnail(c *draw.Canvas) { dots(*c, s.color, 1.6, c.Center()) }

// route is a scatter whose points are joined in order. It breaks where one is not finite.
type route struct {
	scatter
	width  vg.Length
	dashes []vg.Length
}

func (r route) style() draw.LineStyle {
	return draw.LineStyle{Color: r.color, Width: r.width, Dashes: r.dashes}
}

func (r route) Plot(c draw.Canvas, p *plot.Plot) {
	const near = 0.5
	var runs [][]vg.Point
	bends, broken := 0, true
	for i := range r.x {
		at := r.at(&c, p, i)
		if !finite(float64(at.X + at.Y)) {
			broken = true
			continue
		}
		if broken {
			runs, broken = append(runs, nil), false
		}
		run := &runs[len(runs)-1]
		if n := len(*run); n > 0 && at.Sub((*run)[n-1]).Dot(at.Sub((*run)[n-1])) < near*near {
			continue
		}
		*run = append(*run, at)
		if inside(&c.Rectangle, at) {
			bends++
		}
		if bends > maxBends || len(runs) > maxDots {
			r.cloud(c, p)
			return
		}
	}
	for _, run := range runs {
		stroke(c, r.style(), run)
		if len(run) == 1 {
			dots(c, r.color, r.width, run...)
		}
	}
}

func (r route) Thumbnail(c *draw.Canvas) {
	c.StrokeLine2(r.style(), c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
}
