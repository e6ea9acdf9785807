package plots

import (
	"image"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgeps"
	"gonum.org/v1/plot/vg/vgpdf"
)

// rasterBounds sizes an image to cover the canvas. Pixels must be square, since
// SVG keeps an image's aspect ratio, and few enough to keep the file small.
func rasterBounds(c draw.Canvas) image.Rectangle {
	const maxPixels = 400_000
	width, height := float64(c.Size().X), float64(c.Size().Y)
	if width <= 0 || height <= 0 {
		return image.Rect(0, 0, 1, 1)
	}
	// The width follows from the rounded height, so that a thin strip still spans its canvas.
	rows := math.Ceil(height * min(2, math.Sqrt(maxPixels/(width*height))))
	return image.Rect(0, 0, max(1, int(math.Round(rows*width/height))), int(rows))
}

// drawImage covers the canvas with an image, the right way up in every format.
func drawImage(c draw.Canvas, img image.Image) {
	switch backend(c).(type) {
	case *vgpdf.Canvas:
		// Gonum's PDF draws images upside down.
		c.Push()
		defer c.Pop()
		c.Translate(vg.Point{X: c.Min.X, Y: c.Max.Y})
		c.Scale(1, -1)
		c.DrawImage(vg.Rectangle{Max: c.Size()}, img)
	case *vgeps.Canvas:
		// Gonum's EPS panics on images.
		drawPixelRuns(c, img)
	default:
		c.DrawImage(c.Rectangle, img)
	}
}

func drawPixelRuns(c draw.Canvas, img image.Image) {
	size := img.Bounds().Size()
	toX := func(x int) vg.Length { return c.X(float64(x) / float64(size.X)) }
	toY := func(y int) vg.Length { return c.Y(1 - float64(y)/float64(size.Y)) }
	for y := range size.Y {
		for from, to := 0, 0; from < size.X; from = to {
			shade := img.At(from, y)
			for to < size.X && img.At(to, y) == shade {
				to++
			}
			if _, _, _, alpha := shade.RGBA(); alpha > 0 {
				c.SetColor(shade)
				c.Fill(tile(c, rectangle(toX(from), toY(y+1), toX(to), toY(y))))
			}
		}
	}
}

// span is a run of cells, from included and to excluded.
type span struct{ from, to int }

// visibleCells gives the cells, bounded by edges, that show on an axis.
func visibleCells(edges []float64, axis plot.Axis) span {
	from, to := within(edges, axis.Min, axis.Max)
	return span{max(from-1, 0), min(to, len(edges)-1)}
}

// cellsByPixel gives the cells under each of n pixels along an axis. Every
// visible cell falls in at least one pixel.
func cellsByPixel(edges []float64, axis plot.Axis, n int) []span {
	pixels := make([]span, n)
	position := func(edge float64) float64 { return axis.Scale.Normalize(axis.Min, axis.Max, edge) * float64(n) }
	visible := visibleCells(edges, axis)
	for cell := visible.from; cell < visible.to; cell++ {
		a, b := position(edges[cell]), position(edges[cell+1])
		a, b = max(min(a, b), 0), min(max(a, b), float64(n))
		if a >= b {
			continue
		}
		first, end := int(a+0.5), int(b+0.5)
		if first == end {
			first = min(int(a), n-1)
			end = first + 1
		}
		for i := first; i < end; i++ {
			if pixels[i].to == 0 {
				pixels[i].from = cell
			}
			pixels[i].to = cell + 1
		}
	}
	return pixels
}

// share is where two values fall along an axis, in order and clipped to 0..1.
func share(axis plot.Axis, a, b float64) (from, to float64) {
	a, b = axis.Norm(a), axis.Norm(b)
	return min(max(min(a, b), 0), 1), min(max(a, b, 0), 1)
}

// tile is the outline of a cell, grown a little where another is drawn over it,
// because anti-aliasing leaves a seam between shapes that only touch.
func tile(c draw.Canvas, box vg.Rectangle) vg.Path {
	const overlap = 0.5
	box.Max.X = min(box.Max.X+overlap, c.Max.X)
	box.Min.Y = max(box.Min.Y-overlap, c.Min.Y)
	return box.Path()
}
