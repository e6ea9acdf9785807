package plots

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The most parameters that get a panel each, and that are paired. Without Columns, fewer are drawn.
const (
	maxPanels, usualPanels = 48, 24
	maxPaired, usualPaired = 10, 5
)

// draws is what a plot reads from PosteriorResult.Draws.
type draws struct {
	names  []string
	values [][]float64 // by name
	chains categories
	// divergent lists rows.
	divergent []int
}

func (f *figure) readDraws(frame dataframe.DataFrame, usual, most int) (d draws, err error) {
	from, err := newSource("draws", frame)
	if err != nil {
		return d, err
	}
	if d.chains, err = from.categories("chain"); err != nil {
		return d, err
	}
	if d.names, err = f.chooseParameters(from, usual, most); err != nil {
		return d, err
	}
	for _, name := range d.names {
		values, err := from.numbers(name)
		if err != nil {
			return d, err
		}
		if row := slices.IndexFunc(values, func(x float64) bool { return !finite(x) }); row >= 0 {
			return d, from.cellError(row, slices.Index(from.names, name), "is not a finite number")
		}
		d.values = append(d.values, values)
	}
	f.about.detail = "Parameters: " + someOf(d.names) + "."
	if !from.has("divergent") {
		return d, nil
	}
	marks, err := from.numbers("divergent")
	for row, mark := range marks {
		if mark > 0 {
			d.divergent = append(d.divergent, row)
		}
	}
	return d, err
}

// chooseParameters says in the title if it leaves any out.
func (f *figure) chooseParameters(from source, usual, most int) ([]string, error) {
	if len(f.columns) > most {
		return nil, fmt.Errorf("%d columns are too many; choose at most %d", len(f.columns), most)
	}
	if len(f.columns) > 0 {
		return f.columns, nil
	}
	names := slices.DeleteFunc(slices.Clone(from.names), func(name string) bool {
		return slices.Contains([]string{"chain", "draw", "loglik", "divergent"}, name)
	})
	if len(names) == 0 {
		return nil, fmt.Errorf("the draws frame has no parameter; it has %s", list(from.names))
	}
	if len(names) > usual {
		f.Title.Text = strings.TrimSpace(fmt.Sprintf("%s (the first %d of %d parameters)", f.Title.Text, usual, len(names)))
	}
	return names[:min(len(names), usual)], nil
}

// byChain splits a column of the draws.
func (d draws) byChain(values []float64) [][]float64 {
	chains := make([][]float64, len(d.chains.labels))
	for row, code := range d.chains.codes {
		if code != noLabel {
			chains[code] = append(chains[code], values[row])
		}
	}
	return chains
}

func (d draws) chainLegend() []legendEntry {
	var legend []legendEntry
	for i, label := range d.chains.labels {
		legend = append(legend, legendEntry{"chain " + label, nthCurve(i, nil, nil)})
	}
	return legend
}

// divergences marks the divergent draws among some points.
type divergences struct{ scatter }

func (d draws) divergencesAmong(x, y []float64) divergences {
	marks := divergences{scatter{color: ink}}
	for _, row := range d.divergent {
		marks.x, marks.y = append(marks.x, x[row]), append(marks.y, y[row])
	}
	return marks
}

var divergenceGlyph = draw.GlyphStyle{Color: rgb(0xCC0000), Radius: 2.2, Shape: draw.CrossGlyph{}}

func (m divergences) Plot(c draw.Canvas, p *plot.Plot) {
	for i := 0; i < len(m.x); i += 1 + len(m.x)/maxDots {
		c.DrawGlyph(divergenceGlyph, m.at(&c, p, i))
	}
}

func (divergences) Thumbnail(c *draw.Canvas) { c.DrawGlyph(divergenceGlyph, c.Center()) }

func (d draws) divergenceLegend() []legendEntry {
	if d.divergent == nil {
		return nil
	}
	return []legendEntry{{fmt.Sprintf("%d divergent", len(d.divergent)), divergences{}}}
}

// twoLines breaks a parameter's name before its parents' states, so that it fits a panel.
func twoLines(name string) string {
	own, given, found := strings.Cut(name, " | ")
	if !found {
		return shorten(name)
	}
	return shorten(own) + "\n" + shorten(given)
}

// Chains draws each parameter of PosteriorResult.Draws against the number of the draw, with a
// line for each chain and a cross on each divergent draw. Chains that have mixed look alike and level.
//
// Options: Columns, Title, Font.
func Chains(posterior dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("Chains", opts, []string{"Columns"}, func(f *figure) error {
		d, err := f.readDraws(posterior, usualPanels, maxPanels)
		if err != nil {
			return err
		}
		numbers, counts := make([]float64, len(d.chains.codes)), map[int]float64{}
		for row, code := range d.chains.codes {
			counts[code]++
			numbers[row] = counts[code]
		}
		places := d.byChain(numbers)
		var list []*plot.Plot
		for k, name := range d.names {
			p := f.newPanel()
			p.Title.Text = twoLines(name)
			for i, values := range d.byChain(d.values[k]) {
				line := nthCurve(i, places[i], values)
				line.color.A = 0xA0
				line.unmarked = true
				p.Add(line)
			}
			p.Add(d.divergencesAmong(numbers, d.values[k]))
			if err := fitBoth(p, numbers, d.values[k]); err != nil {
				return err
			}
			list = append(list, p)
		}
		across := min(2, 1+len(list)/4)
		for _, p := range list[len(list)-across:] {
			p.X.Label.Text = "draw"
		}
		f.addPanels(list, across, 3.6*vg.Inch, 1.3*vg.Inch)
		f.addLegend(append(d.chainLegend(), d.divergenceLegend()...))
		return nil
	})
}

func fitBoth(p *plot.Plot, x, y []float64) error {
	if err := fitAxis(&p.X, false, x); err != nil {
		return err
	}
	return fitAxis(&p.Y, false, y)
}

// Densities draws the density of each parameter of PosteriorResult.Draws: shaded for all the
// draws, darker within the central 95%, and as a line for each chain.
//
// Options: Columns, Title, Font.
func Densities(posterior dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("Densities", opts, []string{"Columns"}, func(f *figure) error {
		d, err := f.readDraws(posterior, usualPanels, maxPanels)
		if err != nil {
			return err
		}
		var list []*plot.Plot
		for k, name := range d.names {
			p, err := f.densityPanel(d.values[k], d.byChain(d.values[k]))
			if err != nil {
				return err
			}
			p.Title.Text = twoLines(name)
			list = append(list, p)
		}
		across := min(3, int(math.Ceil(math.Sqrt(float64(len(list))))))
		f.addPanels(list, across, 2.4*vg.Inch, 1.6*vg.Inch)
		f.addLegend(append(d.chainLegend(), legendEntry{"central 95%", swatch(centralShade)}))
		return nil
	})
}

// Pairs draws each parameter of PosteriorResult.Draws against each other, with their densities on
// the diagonal and a cross on each divergent draw. It shows ridges, funnels and separate modes.
//
// Options: Columns, Title, Font.
func Pairs(posterior dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("Pairs", opts, []string{"Columns"}, func(f *figure) error {
		d, err := f.readDraws(posterior, usualPaired, maxPaired)
		if err != nil {
			return err
		}
		n := len(d.names)
		list := make([]*plot.Plot, n*n)
		for i := range n {
			for j := range i + 1 {
				if list[i*n+j], err = f.pairPanel(d, j, i); err != nil {
					return err
				}
			}
		}
		for k, name := range d.names {
			list[(n-1)*n+k].X.Label.Text = twoLines(name)
			if k > 0 {
				list[k*n].Y.Label.Text = twoLines(name)
			}
		}
		f.addPanels(list, n, 1.7*vg.Inch, 1.6*vg.Inch)
		f.addLegend(d.divergenceLegend())
		return nil
	})
}

// pairPanel shows an even share of the draws, since the dots of all would merge.
func (f *figure) pairPanel(d draws, across, up int) (*plot.Plot, error) {
	const mostDots = 1000
	x, y := d.values[across], d.values[up]
	if across == up {
		p, err := f.densityPanel(x, nil)
		if err != nil {
			return nil, err
		}
		return p, fitAxis(&p.X, false, x)
	}
	shown := scatter{color: distinct[0]}
	shown.color.A = 0x50
	for row := 0; row < len(x); row += 1 + (len(x)-1)/mostDots {
		shown.x, shown.y = append(shown.x, x[row]), append(shown.y, y[row])
	}
	p := f.newPanel()
	p.Add(shown, d.divergencesAmong(x, y))
	return p, fitBoth(p, x, y)
}
