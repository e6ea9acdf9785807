package plots

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// panels is a grid of small plots that fills a plot's data area. A nil one leaves its place empty.
type panels [][]*plot.Plot

func (g panels) Plot(c draw.Canvas, _ *plot.Plot) {
	tiles := draw.Tiles{Rows: len(g), Cols: len(g[0]), PadX: 8, PadY: 6}
	for i, row := range plot.Align(g, tiles, c) {
		for j, canvas := range row {
			if g[i][j] != nil {
				g[i][j].Draw(canvas)
			}
		}
	}
}

// newPanel returns an empty plot in the figure's style, with smaller text.
func (f *figure) newPanel() *plot.Plot {
	p := plot.New()
	p.TextHandler = f.TextHandler
	p.BackgroundColor = nil
	p.Title.TextStyle = f.Title.TextStyle
	p.Title.TextStyle.Font.Size = 9
	p.Title.Padding = 3
	p.Legend.TextStyle = f.Legend.TextStyle
	p.X, p.Y = f.X, f.Y
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font.Size = 8
		axis.Tick.Label.Font.Size = 7
		axis.Tick.Marker = fewTicks{}
		axis.Padding = 2
	}
	return p
}

// addPanels lays out panels in rows of the given length, and makes room for each to have a size.
func (f *figure) addPanels(list []*plot.Plot, across int, width, height vg.Length) {
	grid := make(panels, (len(list)+across-1)/across)
	for i := range grid {
		grid[i] = make([]*plot.Plot, across)
		copy(grid[i], list[i*across:])
	}
	f.Add(grid)
	f.HideAxes()
	f.X.Padding, f.Y.Padding = 0, 0
	f.about.makeRoom(width*vg.Length(across), height*vg.Length(len(grid)))
}

// fewTicks keeps every other round number where a small axis would be crowded.
type fewTicks struct{}

func (fewTicks) Ticks(low, high float64) []plot.Tick {
	ticks := numberTicks{}.Ticks(low, high)
	for i := 1; len(ticks) > 3 && i < len(ticks); i += 2 {
		ticks[i].Label = ""
	}
	return ticks
}
