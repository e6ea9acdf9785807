package plots

import (
	"slices"
	"time"

	"github.com/go-gota/gota/series"
	"gonum.org/v1/plot"
)

var dateLayouts = []string{time.DateOnly, time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01"}

// clock is a time column as numbers, with the ticks that label them.
type clock struct {
	name   string
	values []float64
	ticks  plot.Ticker
}

// clock reads a column of numbers, or of dates as Unix seconds.
func (s source) clock(name string) (clock, error) {
	col, err := s.index(name)
	if err != nil {
		return clock{}, err
	}
	if s.types[col] == series.String && !s.looksNumeric(col) {
		return s.dates(col)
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

func (s source) dates(col int) (clock, error) {
	values := make([]float64, s.frame.Nrow())
	ticks := dateTicks{wholeDays: true}
	layout := dateLayouts[0]
	for row := range values {
		txt := s.frame.Elem(row, col).String()
		moment, err := time.Parse(layout, txt)
		for i := 0; err != nil && i < len(dateLayouts); i++ {
			layout = dateLayouts[i]
			moment, err = time.Parse(layout, txt)
		}
		if err != nil {
			return clock{}, s.cellError(row, col, "is not a number, an ISO date or an RFC 3339 time stamp")
		}
		if row == 0 {
			_, ticks.zoneOffset = moment.Zone()
		}
		ticks.wholeDays = ticks.wholeDays && len(txt) <= len(time.DateOnly)
		values[row] = float64(moment.Unix()) + float64(moment.Nanosecond())/1e9
	}
	return clock{s.names[col], values, ticks}, nil
}

func (s source) holdsDates(col int) bool {
	first := s.firstText(col)
	return slices.ContainsFunc(dateLayouts, func(layout string) bool {
		_, err := time.Parse(layout, first)
		return err == nil
	})
}
