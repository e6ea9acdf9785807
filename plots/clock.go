package plots

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/plot"

	"github.com/dbnkit/dbn/dbnkit"
)

// clock is a time column as numbers, with the ticks that label them.
type clock struct {
	name   string
	values []float64
	ticks  plot.Ticker
}

// clock reads a column of numbers, or of dates as Unix seconds.
func (s source) clock(name, dateOrder string) (clock, error) {
	col, err := s.index(name)
	if err != nil {
		return clock{}, err
	}
	if s.types[col] == series.String && !s.looksNumeric(col) {
		return s.dates(name, dateOrder)
	}
	values, err := s.numbers(name)
	if err != nil {
		return clock{}, err
	}
	if row := slices.IndexFunc(values, func(x float64) bool { return !finite(x) }); row >= 0 {
		return clock{}, s.cellError(row, col, "is not a time")
	}
	whole := !slices.ContainsFunc(values, func(x float64) bool { return x != float64(int64(x)) })
	return clock{name, values, numberTicks{whole: whole}}, nil
}

func (s source) dates(name, order string) (clock, error) {
	var options []dbnkit.Option
	if order != "" {
		options = append(options, dbnkit.Dates(order))
	}
	moments, err := dbnkit.ParseTimes(s.frame, name, options...)
	if err != nil {
		return clock{}, fmt.Errorf("the %s frame, %w", s.role, errors.Unwrap(err))
	}
	values, ticks := make([]float64, len(moments)), dateTicks{wholeDays: true}
	_, ticks.zoneOffset = moments[0].Zone()
	for row, moment := range moments {
		values[row] = float64(moment.Unix()) + float64(moment.Nanosecond())/1e9
		ticks.wholeDays = ticks.wholeDays && moment.Unix()%(24*60*60) == 0
	}
	return clock{name, values, ticks}, nil
}

// holdsDates is false of times of day, which may be durations.
func (s source) holdsDates(col int) bool {
	first := dataframe.New(series.New([]string{s.firstText(col)}, series.String, "first"))
	return slices.ContainsFunc([]string{"day-first", "month-first"}, func(order string) bool {
		moments, err := dbnkit.ParseTimes(first, "first", dbnkit.Dates(order))
		return err == nil && moments[0].Year() > 0
	})
}
