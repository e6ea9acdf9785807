package plots

import (
	"errors"
	"fmt"
	"image/color"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"
)

// Trajectory draws the mean of a continuous column over time inside a band, from a
// result of Filter, Smooth or Predict. There is a band for each pair of quantiles
// in the result, such as 0.05 and 0.95. Without any, the band holds 95% of a normal
// distribution with the result's sd.
//
// Options: Node, Levels, Readings, Truth, Observations, LogY, Sequence, Time, Dates, Only, Title, Font.
func Trajectory(result dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("Trajectory", opts, overTime("Node", "Levels", "Readings", "LogY"), func(f *figure) error {
		t, err := f.readTimeline("result", result)
		if err != nil {
			return err
		}
		return f.drawTrajectories(t, layer{t.from, "mean", distinct[0]})
	})
}

// layer is a result to draw as a line in its bands.
type layer struct {
	from  source
	name  string
	color color.NRGBA
}

func (f *figure) drawTrajectories(t *timeline, layers ...layer) error {
	legend, err := f.drawLayers(t, layers...)
	if err != nil {
		return err
	}
	return f.finish(t, stateColors{}, legend)
}

// drawLayers draws all but the time axis and the legend, which it returns.
func (f *figure) drawLayers(t *timeline, layers ...layer) ([]legendEntry, error) {
	name, err := t.from.continuous(f.node)
	if err != nil {
		return nil, err
	}
	var s scene
	for _, l := range layers {
		if _, err := l.from.continuous(name); err != nil {
			return nil, err
		}
		e, err := f.readEstimate(t, l.from, name, usualLevel)
		if err != nil {
			return nil, err
		}
		s.addEstimate(e, l.name, l.color)
	}
	for _, asked := range f.readings {
		values, err := asked.numbers(t)
		if err != nil {
			return nil, err
		}
		s.addDots(asked.column, scatter{t.x, values, translucent(darkGrey, 0.6)})
	}
	for _, asked := range f.takeTruth() {
		values, err := asked.numbers(t)
		if err != nil {
			return nil, err
		}
		s.addLine("truth", curve{x: t.x, y: values, color: ink, dashes: dashPatterns[1], unmarked: true})
	}
	return s.legend, f.drawScene(s, name)
}

// takeTruth returns the columns of Truth, which then get no strips.
func (f *figure) takeTruth() (truth []stripSource) {
	f.strips = slices.DeleteFunc(f.strips, func(s stripSource) bool {
		if s.truth {
			truth = append(truth, s)
		}
		return s.truth
	})
	return truth
}

// numbers reads the column of a frame that has the rows of a timeline.
func (s stripSource) numbers(t *timeline) ([]float64, error) {
	role := "readings"
	if s.truth {
		role = "truth"
	}
	from, err := newSource(role, s.frame)
	if err == nil {
		err = t.match(from)
	}
	if err != nil {
		return nil, err
	}
	return t.numbers(from, s.column)
}

// scene gathers bands, dots and lines, which are drawn in that order.
type scene struct {
	estimates   []estimate
	dots, lines []plot.Plotter
	values      [][]float64
	legend      []legendEntry
}

func (s *scene) addEstimate(e estimate, name string, shade color.NRGBA) {
	const cover = 0.22
	s.addLine(name, curve{x: e.x, y: e.mean, color: shade, unmarked: len(e.bands) > 0})
	shown := white
	for i := range e.bands {
		e.bands[i].color, shown = translucent(shade, cover), mix(shown, shade, cover)
		s.legend = append(s.legend, legendEntry{e.bands[i].name, swatch(shown)})
	}
	s.estimates = append(s.estimates, e)
}

func (s *scene) addLine(name string, line curve) {
	s.lines = append(s.lines, line)
	s.values = append(s.values, line.y)
	s.legend = append(s.legend, legendEntry{name, line})
}

func (s *scene) addDots(name string, points scatter) {
	s.dots = append(s.dots, points)
	s.values = append(s.values, points.y)
	s.legend = append(s.legend, legendEntry{name, points})
}

// drawScene also fits and names the vertical axis.
func (f *figure) drawScene(s scene, name string) error {
	if len(s.values) > maxCurves {
		return fmt.Errorf("%d columns are too many to tell apart; choose at most %d", len(s.values), maxCurves)
	}
	values := slices.Clone(s.values)
	for _, e := range s.estimates {
		for _, b := range e.bands {
			f.Add(b)
		}
		values = append(values, e.reach(s.values))
	}
	f.Add(slices.Concat(s.dots, s.lines)...)
	f.Y.Label.Text = name
	return fitAxis(&f.Y, f.logY, values...)
}

func (f *figure) readInnovations(innovations dataframe.DataFrame) (*timeline, []namedCurve, error) {
	from, err := newSource("innovations", innovations)
	if err != nil {
		return nil, nil, err
	}
	f.keysLead = true
	t, err := newTimeline(from, f.settings)
	if err != nil {
		return nil, nil, err
	}
	columns, err := f.readCurves(t, from, "")
	if err == nil && len(columns) == 0 {
		err = errors.New("the innovations frame has no numeric column to draw")
	}
	return t, columns, err
}

// Residuals draws a result of Innovations as dots over the band in which 95% of
// them lie if the model is right.
//
// Options: Columns, Levels, Observations, Truth, Sequence, Time, Dates, Only, Title, Font.
func Residuals(innovations dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("Residuals", opts, overTime("Columns", "Levels"), func(f *figure) error {
		t, columns, err := f.readInnovations(innovations)
		if err != nil {
			return err
		}
		var s scene
		for _, c := range columns {
			s.addDots(c.name, scatter{c.x, c.y, translucent(c.color, 0.8)})
		}
		edges := t.edges()
		expected := estimate{x: []float64{edges[0], edges[len(edges)-1]}, mean: []float64{0, 0}}
		for _, level := range f.levelsOr(usualLevel) {
			b := band{name: percent(level), x: expected.x}
			b.low, b.high = normalBand(expected.mean, []float64{1, 1}, level)
			expected.bands = append(expected.bands, b)
		}
		s.addEstimate(expected, "", midGrey)
		s.lines, s.legend = nil, slices.Delete(s.legend, len(columns), len(columns)+1)
		if err := f.drawScene(s, "standardised innovation"); err != nil {
			return err
		}
		return f.finish(t, stateColors{}, s.legend)
	})
}
