package plots

import (
	"errors"
	"fmt"
	"math"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"
)

// Lines draws columns of any frame against time: those named by Columns, or
// else every numeric one. A line breaks at a missing or infinite value.
//
// Options: Columns, Overlay, Observations, Truth, LogY, Sequence, Time, Dates, Only, Title, Font.
func Lines(data dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("Lines", opts, overTime("Columns", "Overlay", "LogY"), func(f *figure) error {
		t, err := f.readTimeline("data", data)
		if err != nil {
			return err
		}
		curves, err := f.readCurves(t, t.from, "")
		if err != nil {
			return err
		}
		if len(curves) == 0 {
			return fmt.Errorf("the data frame has no numeric column to draw; it has %s", list(t.from.names))
		}
		if f.overlay && len(t.sequences) > 1 {
			return f.drawOverlaid(t, curves)
		}
		legend, err := f.addColumns(curves)
		if err != nil {
			return err
		}
		return f.finish(t, stateColors{}, legend)
	})
}

func (f *figure) readTimeline(role string, frame dataframe.DataFrame) (*timeline, error) {
	from, err := newSource(role, frame)
	if err != nil {
		return nil, err
	}
	return newTimeline(from, f.settings)
}

// readCurves reads the chosen columns, or else all numeric ones but the keys and except.
func (f *figure) readCurves(t *timeline, from source, except string) ([]namedCurve, error) {
	columns := f.columns
	if len(columns) == 0 {
		for col, name := range from.names {
			if !t.isKey(name) && name != except && from.looksNumeric(col) {
				columns = append(columns, name)
			}
		}
	}
	if len(columns) > maxCurves {
		return nil, fmt.Errorf("%d columns are too many to tell apart; choose at most %d with Columns", len(columns), maxCurves)
	}
	curves := make([]namedCurve, len(columns))
	for i, name := range columns {
		values, err := t.numbers(from, name)
		if err != nil {
			return nil, err
		}
		curves[i] = namedCurve{name, nthCurve(i, t.x, values)}
	}
	return curves, nil
}

// addColumns draws curves; a lone one is named on the axis, not in the legend.
func (f *figure) addColumns(curves []namedCurve) ([]legendEntry, error) {
	legend, err := f.addCurves(curves)
	if len(curves) == 1 {
		f.Y.Label.Text = curves[0].name
		return nil, err
	}
	f.Y.Label.Text = "value"
	return legend, err
}

// drawOverlaid cuts curves that run through all sequences into a line for each. Colour stands for the
// sequence if there are few and one column, and otherwise for the column, faint where there are many.
func (f *figure) drawOverlaid(t *timeline, columns []namedCurve) error {
	if len(f.strips) > 0 {
		return errors.New("options Observations and Truth need the sequences end to end, so they cannot go with Overlay")
	}
	bySequence := len(columns) == 1 && len(t.sequences) <= len(distinct)
	opacity := min(0.8, max(0.1, 2/math.Sqrt(float64(len(t.sequences)))))
	var legend []legendEntry
	var values [][]float64
	var times []float64
	start := 0
	for i, seq := range t.sequences {
		x := t.ownTimes(seq)
		for _, column := range columns {
			line := column.curve
			line.x = x
			line.y = column.y[start : start+len(x)]
			line.unmarked = true
			if bySequence {
				line.color = distinct[i]
				legend = append(legend, legendEntry{t.sequenceColumn + " " + seq.name, line})
			}
			line.color = translucent(line.color, opacity)
			f.Add(line)
			values = append(values, line.y)
		}
		times = append(times, x[0], x[len(x)-1])
		start += len(x) + 1
	}
	f.Y.Label.Text = columns[0].name
	if len(columns) > 1 {
		f.Y.Label.Text = "value"
		for _, column := range columns {
			legend = append(legend, legendEntry{column.name, column.curve})
		}
	}
	f.addLegend(legend)
	t.labelTime(f.Plot)
	return errors.Join(fitAxis(&f.X, false, times), fitAxis(&f.Y, f.logY, values...))
}
