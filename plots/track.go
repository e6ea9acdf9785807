package plots

import (
	"fmt"
	"image/color"
	"math"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const usualEllipses, maxEllipses = 25, 200

// Track draws the means of two continuous columns of a result against each other,
// on axes of equal scale at any size. At 25 steps it adds the ellipse that holds 95%
// of a normal distribution, for which the result needs dbnkit.Covariances. Columns
// named x and y themselves, as Decode and Simulate give, are drawn as a plain line.
//
// Options: Readings, Truth, Levels, Ellipses, Sequence, Time, Dates, Only, Title, Font.
func Track(result dataframe.DataFrame, x, y string, opts ...Option) (*plot.Plot, error) {
	return build("Track", opts, []string{"Readings", "Truth", "Levels", "Ellipses", "Sequence", "Time", "Dates", "Only"}, func(f *figure) error {
		t, err := f.readTimeline("result", result)
		if err != nil {
			return err
		}
		estimated, shapes, err := f.readTrack(t, x, y)
		if err != nil {
			return err
		}
		readings, err := readPair(t, "Readings", f.readings, translucent(distinct[1], 0.75))
		if err != nil {
			return err
		}
		truth, err := readPair(t, "Truth", f.takeTruth(), ink)
		if err != nil {
			return err
		}
		means, actual := route{scatter: estimated, width: 1.2}, route{truth, 0.7, dashPatterns[1]}
		f.equalizeAxes()
		f.Add(shapes, readings, means, actual)
		legend := []legendEntry{{"estimate", means}}
		for _, level := range shapes.levels {
			legend = append(legend, legendEntry{percent(level), swatch(mix(white, distinct[0], 0.25))})
		}
		if readings.x != nil {
			legend = append(legend, legendEntry{"readings", readings})
		}
		if truth.x != nil {
			legend = append(legend, legendEntry{"truth", actual})
		}
		f.addLegend(legend)
		f.X.Label.Text, f.Y.Label.Text = x, y
		if err := fitAxis(&f.X, false, estimated.x, readings.x, truth.x, shapes.reach(0, estimated)); err != nil {
			return err
		}
		return fitAxis(&f.Y, false, estimated.y, readings.y, truth.y, shapes.reach(1, estimated))
	})
}

func readPair(t *timeline, option string, columns []stripSource, shade color.NRGBA) (s scatter, err error) {
	if len(columns) == 0 {
		return s, nil
	} else if len(columns) != 2 {
		return s, fmt.Errorf("option %s needs two columns here, for x and y, not %d", option, len(columns))
	}
	if s.x, err = columns[0].numbers(t); err == nil {
		s.y, err = columns[1].numbers(t)
	}
	s.color = shade
	return s, err
}

func (f *figure) readTrack(t *timeline, x, y string) (means scatter, shapes ellipses, err error) {
	names := []string{x, y}
	if !t.from.has(x) || t.from.has(x+".mean") {
		names = []string{x + ".mean", y + ".mean", x + ".sd", y + ".sd"}
		shapes.levels = f.levelsOr(usualLevel)
	}
	if len(shapes.levels) > 0 {
		names = append(names, "cov("+x+","+y+")")
		if !t.from.has(names[4]) {
			names[4] = "cov(" + y + "," + x + ")"
		}
	}
	columns := make([][]float64, len(names))
	for i, name := range names {
		if i == 4 && !t.from.has(name) {
			return means, shapes, fmt.Errorf("the ellipses need the covariance of %q and %q: make the result with dbnkit.Covariances(), or leave them out with Levels()", x, y)
		}
		if columns[i], err = t.numbers(t.from, name); err != nil {
			return means, shapes, err
		}
	}
	means = scatter{columns[0], columns[1], distinct[0]}
	for i := 0; len(columns) > 2 && i < len(means.x); i++ {
		if math.IsInf(columns[2][i]+columns[3][i], 1) {
			means.x[i], means.y[i] = math.NaN(), math.NaN() // nothing is known yet
		}
	}
	count := min(f.ellipses, len(means.x))
	for k := 1; len(shapes.levels) > 0 && k <= count; k++ {
		i := k*len(means.x)/count - 1
		e := ellipse{[2]float64{means.x[i], means.y[i]}, [2]float64{columns[2][i], columns[3][i]}, columns[4][i]}
		if finite(e.mean[0] + e.mean[1] + e.sd[0] + e.sd[1] + e.cov) {
			shapes.list = append(shapes.list, e)
		}
	}
	return means, shapes, nil
}

// ellipse is a normal distribution in the plane.
type ellipse struct {
	mean, sd [2]float64
	cov      float64
}

// ellipses draws each distribution at each level, the largest first.
type ellipses struct {
	list   []ellipse
	levels []float64
}

// radius is the number of sds within which a normal in the plane has a probability.
func radius(level float64) float64 { return math.Sqrt(-2 * math.Log1p(-level)) }

func (s ellipses) Plot(c draw.Canvas, p *plot.Plot) {
	const corners = 48
	outline := make([]vg.Point, corners+1)
	for _, level := range s.levels {
		for _, e := range s.list {
			lag := 0.0 // y follows x around the ellipse by the angle whose cosine is their correlation
			if correlation := e.cov / e.sd[0] / e.sd[1]; finite(correlation) {
				lag = math.Acos(min(max(correlation, -1), 1))
			}
			for i := range outline {
				angle := 2 * math.Pi * float64(i) / corners
				outline[i] = vg.Point{
					X: c.X(p.X.Norm(e.mean[0] + radius(level)*e.sd[0]*math.Cos(angle))),
					Y: c.Y(p.Y.Norm(e.mean[1] + radius(level)*e.sd[1]*math.Cos(angle-lag))),
				}
			}
			c.FillPolygon(translucent(distinct[0], 0.14), c.ClipPolygonXY(outline))
			stroke(c, draw.LineStyle{Color: distinct[4], Width: 0.5}, outline)
		}
	}
}

// reach returns the ends of the ellipses along an axis, but for those that would dwarf the track.
func (s ellipses) reach(axis int, means scatter) (ends []float64) {
	left, right := extent(math.Inf(-1), means.x)
	bottom, top := extent(math.Inf(-1), means.y)
	least := math.Inf(1)
	for _, e := range s.list {
		least = min(least, max(e.sd[0], e.sd[1]))
	}
	for _, e := range s.list {
		if half := radius(s.levels[0]) * e.sd[axis]; e.sd[axis] <= max(right-left, top-bottom, 5*least) {
			ends = append(ends, e.mean[axis]-half, e.mean[axis]+half)
		}
	}
	return ends
}
