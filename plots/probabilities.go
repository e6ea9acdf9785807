package plots

import (
	"errors"
	"fmt"
	"image/color"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"
)

// maxDefaultStates is the most states drawn as lines unless States names more.
const maxDefaultStates = 6

// Probabilities draws the probability of a discrete node's states over time,
// from a result of Filter, Smooth or Predict. Of two states it draws the first,
// and of more than six the six likeliest, unless States chooses.
//
// Options: Node, States, Observations, Truth, LogY, Sequence, Time, Dates, Only, Title, Font.
func Probabilities(result dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("Probabilities", opts, overTime("Node", "States", "LogY"), func(f *figure) error {
		t, err := f.readTimeline("result", result)
		if err != nil {
			return err
		}
		m, err := f.readStateLines(t)
		if err != nil {
			return err
		}
		legend, err := f.addProbabilities(stateCurves(t, m))
		if err != nil {
			return err
		}
		if len(m.shown) == 1 {
			legend = nil
		}
		return f.finish(t, m.colors(), legend)
	})
}

// FilterVsSmooth draws a discrete node's filtered probabilities, dashed, against
// its smoothed ones. It chooses states as Probabilities does. Of a continuous node
// it draws both means in their bands, as Trajectory does.
//
// Options: Node, States or Levels and Readings, Observations, Truth, LogY, Sequence, Time, Dates, Only, Title, Font.
func FilterVsSmooth(filtered, smoothed dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("FilterVsSmooth", opts, overTime("Node", "States", "Levels", "Readings", "LogY"), func(f *figure) error {
		online, err := newSource("filtered", filtered)
		if err != nil {
			return err
		}
		t, err := f.readTimeline("smoothed", smoothed)
		if err == nil {
			err = t.match(online)
		}
		switch {
		case err != nil:
			return err
		case !t.from.isContinuous(f.node) && (f.levelled || f.readings != nil):
			return errors.New("options Levels and Readings mean nothing to a discrete node")
		case !t.from.isContinuous(f.node):
			return f.compareStates(t, online)
		case f.states != nil:
			return errors.New("option States means nothing to a continuous node")
		}
		return f.drawTrajectories(t, layer{online, "filtered", distinct[1]}, layer{t.from, "smoothed", distinct[0]})
	})
}

func (f *figure) compareStates(t *timeline, online source) error {
	after, err := f.readStateLines(t)
	if err != nil {
		return err
	}
	before, err := readMarginal(t, online, after.node, after.shown)
	if err != nil {
		return err
	}
	dashed, solid := stateCurves(t, before), stateCurves(t, after)
	for i := range dashed {
		dashed[i].dashes, dashed[i].color = dashPatterns[1], mix(dashed[i].color, white, 0.4)
	}
	if len(solid) == 1 {
		dashed[0].name, dashed[0].color, solid[0].name = "filtered", distinct[1], "smoothed"
	}
	legend, err := f.addProbabilities(append(dashed, solid...))
	if err != nil {
		return err
	}
	if len(solid) > 1 {
		legend = append(legend[len(dashed):],
			legendEntry{"filtered", curve{x: t.x, color: mix(ink, white, 0.5), dashes: dashPatterns[1]}},
			legendEntry{"smoothed", curve{x: t.x, color: ink}})
	}
	return f.finish(t, after.colors(), legend)
}

// HeatMap draws a discrete node's probabilities as a heat map, a row a state,
// from a result of Filter, Smooth or Predict. Where steps share a pixel it shows
// their mean, but never under a quarter of their largest, so spikes stay visible.
//
// Options: Node, States, Observations, Truth, Sequence, Time, Dates, Only, Title, Font.
func HeatMap(result dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("HeatMap", opts, overTime("Node", "States"), func(f *figure) error {
		t, err := f.readTimeline("result", result)
		if err != nil {
			return err
		}
		m, err := readMarginal(t, t.from, f.node, f.states)
		if err != nil {
			return err
		}
		f.Y.Label.Text = m.node
		f.addHeatMap(probabilityMap(m.probs, t.edges()), m.shown)
		return f.finish(t, stateColors{labels: m.states}, nil)
	})
}

// probabilityMap colours from 0 to 1, or to the largest value if probability is
// spread so thinly that the map would be blank.
func probabilityMap(probs [][]float64, timeEdges []float64) heatMap {
	h := heatMap{values: probs, xEdges: timeEdges, overTime: timeEdges != nil, high: 1, barLabel: "probability"}
	if low, high := extent(0, probs...); low <= high && high < 0.25 {
		h.high = high
	}
	return h
}

// readStateLines chooses the states to draw as lines, and says which on the axis.
func (f *figure) readStateLines(t *timeline) (marginal, error) {
	m, err := readMarginal(t, t.from, f.node, f.states)
	if err != nil {
		return m, err
	}
	f.Y.Label.Text = fmt.Sprintf("P(%s)", m.node)
	switch chosen := len(f.states) > 0; {
	case !chosen && len(m.states) == 2:
		m = m.first()
	case !chosen && len(m.states) > maxDefaultStates:
		m = m.likeliest(maxDefaultStates)
		f.Y.Label.Text += fmt.Sprintf(", %d likeliest of %d", maxDefaultStates, len(m.states))
	}
	if len(m.shown) == 1 {
		f.Y.Label.Text = fmt.Sprintf("P(%s = %s)", m.node, m.shown[0])
	}
	return m, nil
}

func stateCurves(t *timeline, m marginal) []namedCurve {
	curves := make([]namedCurve, len(m.shown))
	for i, state := range m.shown {
		curves[i] = namedCurve{state, nthCurve(i, t.x, m.probs[i])}
	}
	return curves
}

// colors matches strips to the lines: a state that has no line is grey.
func (m marginal) colors() stateColors {
	labels := ordered(m.shown, m.states)
	if len(labels) == 2 && len(m.shown) == 1 {
		return stateColors{labels: labels}
	}
	s := stateColors{labels, make([]color.NRGBA, len(labels))}
	for i := range labels {
		s.colors[i] = lightGrey
		if i < len(m.shown) {
			s.colors[i] = distinct[i%len(distinct)]
		}
	}
	return s
}

func (f *figure) addProbabilities(curves []namedCurve) ([]legendEntry, error) {
	legend, err := f.addCurves(curves)
	if !f.logY && f.Y.Max > 0.25 {
		f.Y.Min, f.Y.Max = -0.02, 1.02
	}
	return legend, err
}
