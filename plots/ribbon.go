package plots

import (
	"image"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// ribbon colours the whole height of a canvas by the label at each step.
type ribbon struct {
	categories
	edges   []float64
	colors  []color.NRGBA // by code
	written bool          // labels are written on runs that are wide enough
}

func (r ribbon) Plot(c draw.Canvas, p *plot.Plot) {
	var runs []span
	visible := visibleCells(r.edges, p.X)
	for i := visible.from; i < visible.to; i++ {
		if i > visible.from && r.codes[i] == r.codes[i-1] {
			runs[len(runs)-1].to++
		} else if runs = append(runs, span{i, i + 1}); len(runs) > slots(c) {
			drawImage(c, r.shares(rasterBounds(c), p.X))
			return
		}
	}
	for _, run := range runs {
		code := r.codes[run.from]
		left, right := share(p.X, r.edges[run.from], r.edges[run.to])
		if code == noLabel || left == right {
			continue
		}
		box := rectangle(c.X(left), c.Min.Y, c.X(right), c.Max.Y)
		c.SetColor(r.colors[code])
		c.Fill(tile(c, box))
		if r.written {
			style := p.Legend.TextStyle
			style.Font.Size *= 0.9
			writeInside(c, style, box, r.colors[code], shorten(r.labels[code]))
		}
	}
	r.markBriefRuns(c, p.X, runs)
}

// markBriefRuns redraws, on top and at a visible width, runs too brief to see.
func (r ribbon) markBriefRuns(c draw.Canvas, axis plot.Axis, runs []span) {
	const thinnest = 0.5
	for _, run := range runs {
		left, right := share(axis, r.edges[run.from], r.edges[run.to])
		if code := r.codes[run.from]; code != noLabel && left < right && c.X(right)-c.X(left) < thinnest {
			c.StrokeLine2(draw.LineStyle{Color: r.colors[code], Width: thinnest}, c.X(left), c.Min.Y, c.X(left), c.Max.Y)
		}
	}
}

// shares draws labels that change faster than the eye resolves: each column of
// pixels is divided among its labels, and a rare one still gets a sliver.
func (r ribbon) shares(bounds image.Rectangle, axis plot.Axis) image.Image {
	img := image.NewNRGBA(bounds)
	height := float64(bounds.Dy())
	counts := make([]float64, len(r.labels))
	for x, cells := range cellsByPixel(r.edges, axis, bounds.Dx()) {
		var present []int
		for _, code := range r.codes[cells.from:cells.to] {
			if code == noLabel {
				continue
			}
			counts[code]++
			if counts[code] == 1 {
				present = append(present, code)
			}
		}
		slices.Sort(present)
		sliver, total := float64(cells.to-cells.from)/8, 0.0
		for _, code := range present {
			total += max(counts[code], sliver)
		}
		y, filled := 0, 0.0
		for _, code := range present {
			filled += max(counts[code], sliver)
			for ; float64(y)+0.5 < height*filled/total; y++ {
				img.SetNRGBA(x, y, r.colors[code])
			}
			counts[code] = 0
		}
	}
	return img
}

// key lists the ribbon's colours for the legend; of a ramp, only a sample.
func (r ribbon) key() []legendEntry {
	const sample = 6
	n := len(r.labels)
	shown := n
	if n > len(distinct) {
		shown = sample
	}
	entries := make([]legendEntry, shown)
	for i := range entries {
		code := i * (n - 1) / max(shown-1, 1)
		entries[i] = legendEntry{r.labels[code], swatch(r.colors[code])}
	}
	return entries
}

// spelledOut reports whether some run of a label is wide enough to have it written on.
func (r ribbon) spelledOut(label string) bool {
	const lettersAcross = 50 // fewer than fit a plot of the default width
	code, from := slices.Index(r.labels, label), 0
	needed := (r.edges[len(r.codes)] - r.edges[0]) * float64(len(label)+2) / lettersAcross
	for i := range r.codes {
		if r.codes[i] != code {
			from = i + 1
		} else if r.edges[i+1]-r.edges[from] >= needed {
			return len(r.codes) <= maxSlots/2 // a longer one may be drawn as an image
		}
	}
	return false
}
