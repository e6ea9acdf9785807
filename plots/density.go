package plots

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const densityPoints = 200

var tailShade, centralShade = rgb(0xEEEEEE), rgb(0xCCCCCC)

// densityPanel shades the density of all the values, and draws a line for that of each group.
func (f *figure) densityPanel(values []float64, groups [][]float64) (*plot.Plot, error) {
	sorted := slices.Sorted(slices.Values(values))
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) }
	p := f.newPanel()
	// A long tail would squeeze the rest.
	low, high := quantile(0.002), quantile(0.998)
	if err := fitAxis(&p.X, false, []float64{low, high}); err != nil {
		return nil, err
	}
	if low == high {
		low, high = p.X.Min, p.X.Max
	}
	x := make([]float64, densityPoints)
	for i := range x {
		x[i] = low + (high-low)*float64(i)/(densityPoints-1)
	}
	width := max(bandwidth(sorted), x[1]-x[0])
	heights := [][]float64{kernelDensity(values, x, width)}
	from, to := within(x, quantile(0.025), quantile(0.975))
	p.Add(area{x, heights[0], tailShade}, area{x[from:to], heights[0][from:to], centralShade})
	for i, group := range groups {
		heights = append(heights, kernelDensity(group, x, width))
		p.Add(nthCurve(i, x, heights[i+1]))
	}
	if groups == nil {
		p.Add(curve{x: x, y: heights[0], color: darkGrey})
	}
	err := fitAxis(&p.Y, false, heights...)
	p.Y.Min = 0
	p.HideY()
	return p, err
}

// bandwidth is Silverman's rule. Its spread comes from the shortest span that holds a quarter
// of the values, so that separate modes and long tails do not blur the peaks.
func bandwidth(sorted []float64) float64 {
	const normalSpan = 0.637
	quarter, shortest := len(sorted)/4, math.Inf(1)
	for i, x := range sorted[quarter:] {
		shortest = min(shortest, x-sorted[i])
	}
	return 1.06 * shortest / normalSpan * math.Pow(float64(len(sorted)), -0.2)
}

// kernelDensity is a binned Gaussian kernel estimate at evenly spaced points. It makes up for the
// part of a kernel that lies past either end, so that a density keeps its height at a bound.
func kernelDensity(values, x []float64, width float64) []float64 {
	step, last := x[1]-x[0], len(x)-1
	shares := make([]float64, len(x))
	for _, value := range values {
		if place := (value - x[0]) / step; place >= 0 && place <= float64(last) {
			below := min(int(place), last-1)
			shares[below] += (float64(below+1) - place) / float64(len(values))
			shares[below+1] += (place - float64(below)) / float64(len(values))
		}
	}
	heights := make([]float64, len(x))
	for i := range x {
		kernel := distuv.Normal{Mu: x[i], Sigma: width}
		for j, share := range shares {
			heights[i] += share * kernel.Prob(x[j])
		}
		heights[i] /= kernel.CDF(x[last]) - kernel.CDF(x[0])
	}
	return heights
}

// area fills between a curve and 0.
type area struct {
	x, y  []float64
	color color.NRGBA
}

func (a area) Plot(c draw.Canvas, p *plot.Plot) {
	if len(a.x) == 0 {
		return
	}
	at := func(x, y float64) vg.Point { return vg.Point{X: c.X(p.X.Norm(x)), Y: c.Y(p.Y.Norm(y))} }
	outline := []vg.Point{at(a.x[len(a.x)-1], 0), at(a.x[0], 0)}
	for i, x := range a.x {
		outline = append(outline, at(x, a.y[i]))
	}
	c.FillPolygon(a.color, c.ClipPolygonXY(outline))
}
