package plots

import (
	"math"
	"slices"
	"strconv"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	labelStripHeight  vg.Length = 12
	numberStripHeight vg.Length = 26
	stripGap          vg.Length = 4
)

// stripSource is a column that an option asked to have drawn above the plot.
type stripSource struct {
	frame  dataframe.DataFrame
	column string
	truth  bool
}

// strip is a narrow panel above the data that shares its time axis.
type strip struct {
	name         string
	content      plot.Plotter
	base, height vg.Length // base is measured up from the top of the data
}

func (s strip) Plot(c draw.Canvas, p *plot.Plot) {
	c.Min.Y = c.Max.Y + s.base
	c.Max.Y = c.Min.Y + s.height
	s.content.Plot(c, p)
	write(c, p.Legend.TextStyle, text.XLeft, vg.Point{X: c.Max.X + marginGap/2, Y: c.Center().Y}, s.name)
}

func (s strip) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	return []plot.GlyphBox{topMargin(s.base + s.height + 2), rightMargin(p.Legend.TextStyle.Width(s.name) + marginGap)}
}

// sparkline is a curve on its own scale, whose ends are written at its left.
type sparkline struct {
	curve
	scale     plot.Axis
	low, high float64
}

func (s sparkline) Plot(c draw.Canvas, p *plot.Plot) {
	s.draw(c, p.X, s.scale)
	style := p.Y.Tick.Label
	style.Font.Size *= 0.8
	inset := style.Font.Size / 2
	// Enough digits to tell the two ends apart.
	size := max(math.Abs(s.scale.Min), math.Abs(s.scale.Max))
	digits := 3 + max(0, int(math.Log10(size/(s.scale.Max-s.scale.Min))))
	write(c, style, text.XRight, vg.Point{X: c.Min.X - stripGap, Y: c.Min.Y + inset}, strconv.FormatFloat(s.low, 'g', digits, 64))
	write(c, style, text.XRight, vg.Point{X: c.Min.X - stripGap, Y: c.Max.Y - inset}, strconv.FormatFloat(s.high, 'g', digits, 64))
}

// finish draws the time axis, the strips that the options ask for, and the legend.
func (f *figure) finish(t *timeline, states stateColors, legend []legendEntry) error {
	t.setAxis(f.Plot)
	var strips []strip
	ribbons := 0
	colors := newPalette(states, legend)
	for _, asked := range f.strips {
		s, err := newStrip(t, asked, colors)
		if err != nil {
			return err
		}
		if _, ok := s.content.(ribbon); ok {
			ribbons++
		}
		strips = append(strips, s)
	}
	slices.Reverse(strips)
	var top vg.Length
	for _, s := range strips {
		s.base = top + stripGap
		top = s.base + s.height
		f.Add(s)
		if r, ok := s.content.(ribbon); ok {
			key := r.key()
			if ribbons > 1 { // their shades repeat, and one key for all would be a riddle
				key = slices.DeleteFunc(key, func(entry legendEntry) bool { return r.spelledOut(entry.name) })
			}
			legend = append(legend, unlisted(key, legend)...)
		}
	}
	f.Legend.YOffs = -top - stripGap
	f.addLegend(legend)
	return nil
}

// unlisted drops the swatches whose name and colour the legend already shows.
func unlisted(swatches, legend []legendEntry) []legendEntry {
	return slices.DeleteFunc(swatches, func(s legendEntry) bool {
		return slices.ContainsFunc(legend, func(listed legendEntry) bool {
			if line, ok := listed.thumb.(curve); ok {
				listed.thumb = swatch(line.color)
			}
			return listed == s
		})
	})
}

func newStrip(t *timeline, asked stripSource, colors *palette) (strip, error) {
	role, name := "observations", shorten(asked.column)
	if asked.truth {
		role, name = "truth", name+" (truth)"
	}
	from, err := newSource(role, asked.frame)
	if err != nil {
		return strip{}, err
	}
	col, err := from.index(asked.column)
	if err != nil {
		return strip{}, err
	}
	if err := t.match(from); err != nil {
		return strip{}, err
	}
	if asked.truth || !from.looksNumeric(col) || from.types[col] != series.Float {
		labels, err := t.categories(from, asked.column)
		if err != nil {
			return strip{}, err
		}
		if asked.truth || !from.looksNumeric(col) || len(labels.labels) <= len(distinct) {
			content := colors.ribbon(labels, t.edges())
			content.written = true
			return strip{name: name, content: content, height: labelStripHeight}, nil
		}
	}
	values, err := t.numbers(from, asked.column)
	if err != nil {
		return strip{}, err
	}
	line := sparkline{curve: curve{x: t.x, y: values, color: darkGrey}, scale: plot.Axis{Scale: plot.LinearScale{}}}
	line.low, line.high = extent(math.Inf(-1), values)
	err = fitAxis(&line.scale, false, values)
	return strip{name: name, content: line, height: numberStripHeight}, err
}
