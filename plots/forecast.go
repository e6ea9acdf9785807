package plots

import (
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"
)

// Forecast draws a result of Predict as a fan that follows the past, which is the
// data or a result of Filter or Smooth. A past with a time column may run on under the
// fan, to show what came true. It draws the forecast's first column that the past
// also has. The bands lie between its pairs of quantiles, or else hold 50%, 80% and
// 95% of a normal distribution.
//
// Options: Node, Levels, LogY, Sequence, Time, Dates, Only, Title, Font.
func Forecast(past, forecast dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("Forecast", opts, []string{"Node", "Levels", "LogY", "Sequence", "Time", "Dates", "Only"}, func(f *figure) error {
		before, ahead, err := f.readEras(past, forecast)
		if err != nil {
			return err
		}
		name, column, err := sharedColumn(before.from, ahead.from, f.node)
		if err != nil {
			return err
		}
		history, err := before.numbers(before.from, column)
		if err != nil {
			return err
		}
		fan, err := f.readEstimate(ahead, ahead.from, name, 0.5, 0.8, usualLevel)
		if err != nil {
			return err
		}
		var s scene
		s.addLine(column, curve{x: before.x, y: history, color: darkGrey})
		s.addEstimate(fan, "forecast", distinct[0])
		if err := f.drawScene(s, name); err != nil {
			return err
		}
		whole := *ahead
		whole.x = slices.Concat(before.x, ahead.x)
		slices.Sort(whole.x)
		return f.finish(&whole, stateColors{}, s.legend)
	})
}

// readEras puts the past and the forecast of one sequence on one axis.
func (f *figure) readEras(past, forecast dataframe.DataFrame) (before, ahead *timeline, err error) {
	named := f.settings
	f.time = "" // a forecast from uneven times has none, and counts its horizon
	if ahead, err = f.readTimeline("forecast", forecast); err != nil {
		return nil, nil, err
	}
	if len(ahead.sequences) > 1 {
		return nil, nil, fmt.Errorf("the forecast has %d sequences; choose one with Only", len(ahead.sequences))
	}
	from, err := newSource("past", past)
	if err != nil {
		return nil, nil, err
	}
	f.settings = named
	if from.has(ahead.sequenceColumn) {
		f.sequence, f.only = ahead.sequenceColumn, []string{ahead.sequences[0].name}
	}
	timed := ahead.clock.name != "horizon" && from.has(ahead.clock.name)
	if timed {
		f.time = ahead.clock.name
	}
	if before, err = newTimeline(from, f.settings); err != nil {
		return nil, nil, err
	}
	if len(before.sequences) > 1 {
		return nil, nil, fmt.Errorf("the past has %d sequences, and the forecast does not say which it continues", len(before.sequences))
	}
	last := len(before.x) - 1
	for i := 0; !timed && i <= last; i++ {
		before.x[i] = ahead.x[0] - float64(last+1-i)
	}
	return before, ahead, nil
}

// sharedColumn returns a name in the forecast, and the column of the past that it continues.
func sharedColumn(past, forecast source, chosen string) (name, column string, err error) {
	if name, err = forecast.continuous(chosen); err != nil {
		return "", "", err
	}
	names := []string{name}
	if chosen == "" {
		names = forecast.continuousColumns()
	}
	for _, name := range names {
		for _, column := range []string{name, name + ".mean"} {
			if past.has(column) {
				return name, column, nil
			}
		}
	}
	return "", "", fmt.Errorf("the past frame has none of %s, nor a mean of one; it has %s", list(names), list(past.names))
}
