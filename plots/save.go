package plots

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// Save writes a plot at the usual size, in the format that the file's extension
// names: .svg, .pdf or .png, the last at 200 dots an inch. For another size use
// the plot's own Save.
func Save(p *plot.Plot, file string) error {
	if p == nil {
		return errors.New("plots.Save: the plot is nil; see the error of the call that made it")
	}
	canvas, err := newCanvas(strings.ToLower(strings.TrimPrefix(filepath.Ext(file), ".")))
	if err != nil {
		return fmt.Errorf("plots.Save: %s: %w", file, err)
	}
	const margin = 4 // keeps the labels off the edge
	page := draw.New(canvas)
	if p.BackgroundColor != nil {
		page.SetColor(p.BackgroundColor)
		page.Fill(page.Path())
	}
	p.Draw(draw.Crop(page, margin, -margin, margin, -margin))
	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil {
		return fmt.Errorf("plots.Save: %s: %w", file, err)
	}
	return os.WriteFile(file, out.Bytes(), 0o666)
}

func newCanvas(format string) (vg.CanvasWriterTo, error) {
	if format == "png" {
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(Width, Height), vgimg.UseDPI(200))}, nil
	}
	return draw.NewFormattedCanvas(Width, Height, format)
}
