package plots

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/dbnkit/dbn/internal/atomicfile"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// Save writes a plot at its [Size], in the format that the file's extension
// names: .svg, .pdf or .png. If it fails, a file that was there stays whole.
// For another size use [Render].
func Save(p *plot.Plot, file string) error {
	width, height := Size(p)
	picture, err := Render(p, strings.TrimPrefix(filepath.Ext(file), "."), width, height)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return atomicfile.WriteBytes(file, picture, 0o666)
}

// Render returns a plot as "svg", "pdf" or "png", the last at 200 dots an inch.
func Render(p *plot.Plot, format string, width, height vg.Length) ([]byte, error) {
	const least, most = vg.Inch / 2, 100 * vg.Inch
	if p == nil {
		return nil, errors.New("the plot is nil; see the error of the call that made it")
	} else if !(min(width, height) >= least && max(width, height) <= most) {
		return nil, fmt.Errorf("a picture's sides are from %v to %v inches, and this is %.4g by %.4g", least/vg.Inch, most/vg.Inch, width/vg.Inch, height/vg.Inch)
	}
	format = strings.ToLower(format)
	canvas, err := newCanvas(format, width, height)
	if err != nil {
		return nil, fmt.Errorf("%w; the usual formats are png, svg and pdf", err)
	}
	const margin = 4 // keeps the labels off the edge
	page := draw.New(canvas)
	if p.BackgroundColor != nil {
		page.SetColor(p.BackgroundColor)
		page.Fill(page.Path())
	}
	p.Draw(draw.Crop(page, margin, -margin, margin, -margin))
	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil || format != "svg" {
		return out.Bytes(), err
	}
	// XML has no way to write most control characters.
	return bytes.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return ' '
		}
		return r
	}, out.Bytes()), nil
}

func newCanvas(format string, width, height vg.Length) (vg.CanvasWriterTo, error) {
	if format == "png" {
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(200))}, nil
	}
	return draw.NewFormattedCanvas(width, height, format)
}
