package plots

import (
	"fmt"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"
)

// Lines draws columns of any frame against time: those named by Columns, or
// else every numeric one. A line breaks at a missing or infinite value.
//
// Options: Columns, Observations, Truth, LogY, Sequence, Time, Dates, Only, Title, Font.
func Lines(data dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("Lines", opts, overTime("Columns", "LogY"), func(f *figure) error {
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
