package plots

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// band is the area between two lines over increasing x. It breaks at NaN, and an
// infinite edge runs off the plot.
type band struct {
	name         string
	x, low, high []float64
	color        color.NRGBA
}

// extreme is the lowest and highest of a band at one place on the canvas.
type extreme struct{ x, low, high vg.Length }

func (b band) Plot(c draw.Canvas, p *plot.Plot) {
	for _, run := range b.thin(c, p) {
		if len(run) == 1 {
			const halfWidth = 2
			run = append(run, run[0])
			run[0].x, run[1].x = run[0].x-halfWidth, run[0].x+halfWidth
		}
		outline := make([]vg.Point, 2*len(run))
		for i, e := range run {
			outline[i], outline[len(outline)-1-i] = vg.Point{X: e.x, Y: e.high}, vg.Point{X: e.x, Y: e.low}
		}
		c.FillPolygon(b.color, c.ClipPolygonXY(outline))
	}
}

// thin gives unbroken runs with one extreme for each slot, so no spike is lost.
func (b band) thin(c draw.Canvas, p *plot.Plot) (runs [][]extreme) {
	from, to := within(b.x, p.X.Min, p.X.Max)
	from, to = max(from-1, 0), min(to+1, len(b.x))
	height := func(y float64) vg.Length { return c.Y(min(max(p.Y.Norm(y), -100), 100)) }
	slotOf := func(i int) float64 { return math.Floor(p.X.Scale.Normalize(p.X.Min, p.X.Max, b.x[i]) * maxSlots / 2) }
	present := func(i int) bool { return b.low[i] <= b.high[i] }
	for i, last := from, -2; i < to; {
		if !present(i) {
			i++
			continue
		}
		if last != i-1 {
			runs = append(runs, nil)
		}
		x, low, high := b.x[i], b.low[i], b.high[i]
		for slot := slotOf(i); i < to && slotOf(i) == slot; i++ {
			if present(i) {
				last, low, high = i, min(low, b.low[i]), max(high, b.high[i])
			}
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], extreme{c.X(p.X.Norm(x)), height(low), height(high)})
	}
	return runs
}

// translucent returns a colour that covers a share of what lies below.
func translucent(shade color.NRGBA, share float64) color.NRGBA {
	shade.A = uint8(255 * share)
	return shade
}
