package plots

import (
	"image"
	"image/color"
	"math"
	"slices"
	"unicode/utf8"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	// maxShapes is the most cells drawn as shapes; more become an image.
	maxShapes = 2500
	// maxNamed is the most rows and columns of a matrix that all get their label.
	maxNamed = 50
	barWidth = 9
)

// heatMap colours a grid from 0 to high, with a colour bar at its right. A
// value that is not finite leaves its cell blank.
type heatMap struct {
	values         [][]float64 // by row, from the top
	xEdges, yEdges []float64
	overTime       bool
	high           float64
	barLabel       string
	barTicks       numberTicks
	format         func(float64) string // if set, values are written in cells that have room
}

// addHeatMap draws h with its rows named down the vertical axis.
func (f *figure) addHeatMap(h heatMap, rows []string) {
	h.yEdges = unitEdges(len(rows))
	f.nameRows(rows)
	f.Y.Padding, f.X.Padding = 0, 0
	f.Add(h)
}

// addMatrix draws h with named rows and columns.
func (f *figure) addMatrix(h heatMap, rows, columns []string) {
	h.xEdges = unitEdges(len(columns))
	f.X.Min, f.X.Max = -0.5, float64(len(columns))-0.5
	longest := 0
	for _, name := range columns {
		longest = max(longest, utf8.RuneCountInString(shorten(name)))
	}
	upright := (longest+2)*len(columns) > lettersAcross && len(columns) <= maxNamed
	if upright {
		f.X.Tick.Label.Rotation = math.Pi / 2
		f.X.Tick.Label.XAlign, f.X.Tick.Label.YAlign = text.XRight, text.YCenter
	}
	f.X.Tick.Marker = nominal(columns, upright)
	f.addHeatMap(h, rows)
	if max(len(rows), len(columns)) <= maxNamed {
		f.nameEveryCell(h, rows, columns, upright)
	}
}

// nameEveryCell gives a matrix all its labels, and a size at which they and its values fit.
func (f *figure) nameEveryCell(h heatMap, rows, columns []string, upright bool) {
	const rowHeight, axisRoom, barRoom = 14, 44, 66
	widest := func(texts []string) (width vg.Length) {
		for _, txt := range texts {
			width = max(width, f.X.Tick.Label.Width(shorten(txt)))
		}
		return width
	}
	var written []string
	for _, row := range h.values {
		for _, value := range row {
			written = append(written, h.format(value))
		}
	}
	width := max(rowHeight, widest(written)+6)*vg.Length(len(columns)) + widest(rows) + axisRoom + barRoom
	height := rowHeight*vg.Length(len(rows)+1) + axisRoom
	if upright {
		height += widest(columns)
	}
	f.about.makeRoom(width, height)
	f.X.Tick.Marker = everyName(columns)
	f.Y.Tick.Marker = everyName(rows)
}

// nameRows makes the vertical axis a list of names, the first at the top.
func (f *figure) nameRows(names []string) {
	f.Y.Min, f.Y.Max = -0.5, float64(len(names))-0.5
	f.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	f.Y.Tick.Marker = nominal(names, true)
}

func unitEdges(n int) []float64 {
	edges := make([]float64, n+1)
	for i := range edges {
		edges[i] = float64(i) - 0.5
	}
	return edges
}

func (h heatMap) Plot(c draw.Canvas, p *plot.Plot) {
	columns, rows := visibleCells(h.xEdges, p.X), visibleCells(h.yEdges, p.Y)
	if width := columns.to - columns.from; width > slots(c) || width*(rows.to-rows.from) > maxShapes {
		drawImage(c, h.image(rasterBounds(c), p))
	} else {
		h.drawCells(c, p, rows, columns)
	}
	c.SetLineStyle(p.X.LineStyle)
	c.Stroke(c.Path())
	h.drawBar(c, p)
}

func (h heatMap) drawCells(c draw.Canvas, p *plot.Plot, rows, columns span) {
	for row := rows.from; row < rows.to; row++ {
		bottom, top := share(p.Y, h.yEdges[row], h.yEdges[row+1])
		for col := columns.from; col < columns.to; col++ {
			value := h.values[row][col]
			if !finite(value) {
				continue
			}
			left, right := share(p.X, h.xEdges[col], h.xEdges[col+1])
			box, fill := rectangle(c.X(left), c.Y(bottom), c.X(right), c.Y(top)), along(blues, value/h.high)
			c.SetColor(fill)
			c.Fill(tile(c, box))
			if h.format != nil {
				txt := h.format(value)
				writeInside(c, shrunkToFit(p.X.Tick.Label, box, txt), box, fill, txt)
			}
		}
	}
}

// pool is the one value that stands for the cells of a row under a pixel: the
// largest. Over time that would saturate the map, so there it is the mean,
// raised to a quarter of the largest so that no spike is lost.
func (h heatMap) pool(values []float64) float64 {
	largest, sum, count := math.Inf(-1), 0.0, 0.0
	for _, v := range values {
		if finite(v) {
			largest, sum, count = max(largest, v), sum+v, count+1
		}
	}
	if h.overTime {
		return max(sum/count, largest/4)
	}
	return largest
}

// image pools the cells under each pixel. Of rows that share one, it shows the largest.
func (h heatMap) image(bounds image.Rectangle, p *plot.Plot) image.Image {
	const shades = 128
	palette := color.Palette{white}
	for i := range shades {
		palette = append(palette, along(blues, float64(i)/(shades-1)))
	}
	img := image.NewPaletted(bounds, palette)
	columns, rows := cellsByPixel(h.xEdges, p.X, bounds.Dx()), cellsByPixel(h.yEdges, p.Y, bounds.Dy())
	slices.Reverse(rows)
	for y, rowSpan := range rows {
		line := img.Pix[y*img.Stride:][:bounds.Dx()]
		if y > 0 && rowSpan == rows[y-1] {
			copy(line, img.Pix[(y-1)*img.Stride:])
			continue
		}
		for _, values := range h.values[rowSpan.from:rowSpan.to] {
			for x, cells := range columns {
				if value := h.pool(values[cells.from:cells.to]); finite(value) {
					line[x] = max(line[x], 1+uint8(math.Round(min(max(value/h.high, 0), 1)*(shades-1))))
				}
			}
		}
	}
	return img
}

// barOffsets gives where the colour bar's tick labels start, where its own
// label starts, and where that ends, measured from the right of the data.
func (h heatMap) barOffsets(p *plot.Plot) (ticks, label, end vg.Length) {
	ticks = marginGap + barWidth + 4
	for _, tick := range h.barTicks.Ticks(0, h.high) {
		label = max(label, ticks+p.Y.Tick.Label.Width(tick.Label)+4)
	}
	return ticks, label, label + p.Y.Label.TextStyle.Height(h.barLabel) + 4
}

func (h heatMap) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	_, _, end := h.barOffsets(p)
	return []plot.GlyphBox{rightMargin(end + p.Legend.Rectangle(draw.Canvas{}).Size().X + 2), topMargin(6)}
}

func (h heatMap) drawBar(c draw.Canvas, p *plot.Plot) {
	const steps = 48
	ticks, label, _ := h.barOffsets(p)
	bar := c
	bar.Min.X, bar.Max.X = c.Max.X+marginGap, c.Max.X+marginGap+barWidth
	bar.Max.Y -= 4
	for i := float64(steps); i > 0; i-- {
		c.SetColor(along(blues, (i-0.5)/steps))
		c.Fill(tile(bar, rectangle(bar.Min.X, bar.Y((i-1)/steps), bar.Max.X, bar.Y(i/steps))))
	}
	c.SetLineStyle(p.Y.LineStyle)
	c.Stroke(bar.Path())
	for _, tick := range h.barTicks.Ticks(0, h.high) {
		y := bar.Y(tick.Value / h.high)
		c.StrokeLine2(p.Y.Tick.LineStyle, bar.Max.X, y, bar.Max.X+2, y)
		write(c, p.Y.Tick.Label, text.XLeft, vg.Point{X: c.Max.X + ticks, Y: y}, tick.Label)
	}
	style := p.Y.Label.TextStyle
	style.Rotation, style.YAlign = math.Pi/2, text.YTop
	c.FillText(style, vg.Point{X: c.Max.X + label, Y: bar.Center().Y}, h.barLabel)
}
