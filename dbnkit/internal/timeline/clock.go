package timeline

import (
	"math"
	"strconv"
	"strings"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/frame"
)

// clock is one way to measure the time between rows.
type clock struct {
	between func(earlier, later int) float64
	// resolution is the rounding error of between; 0 on a clock that counts.
	resolution float64
	// elapsed converts an offset after a row to the units of dt.
	elapsed func(row int, offset float64) float64
	// move sets cell i of dst to the time that is offset after a row.
	move func(dst *frame.Column, i, row int, offset float64)
}

// slack is how far two gaps of about this size may differ and still be equal.
func (c *clock) slack(gap float64) float64 {
	if c.resolution == 0 {
		return 0
	}
	return c.resolution + 1e-6*gap
}

func inOwnUnits(_ int, offset float64) float64 { return offset }

// clocksOf returns the ways to read a time column, the most natural first.
func clocksOf(column *frame.Column) ([]*clock, error) {
	if column.Kind == series.Int {
		return countingClock(column)
	}
	for row := range column.Strings {
		if frame.IsMissing(strings.TrimSpace(column.Text(row))) {
			return nil, column.Fault(row, "the time is missing")
		}
	}
	if _, err := column.Number(0); err == nil {
		return numericClock(column)
	}
	switch readings := readDates(column); {
	case len(readings) == 1:
		return readings[0].clocks(), nil
	case len(readings) > 1:
		return nil, column.Fault(0, "%q may have the day or the month first, and no row settles which; write dates as 2015-01-31", column.Text(0))
	}
	row := firstNonDate(column)
	return nil, column.Fault(row, "%.60q is not a time like the rest; times are numbers, dates (2015-01-31) or time stamps (2015-01-31 14:05:00)", column.Text(row))
}

// countingClock subtracts before it converts, so times in nanoseconds stay exact.
func countingClock(column *frame.Column) ([]*clock, error) {
	cells := column.Ints
	for row, cell := range cells {
		if cell.NA {
			return nil, column.Fault(row, "the time is missing")
		}
	}
	return []*clock{{
		between: func(earlier, later int) float64 { return float64(cells[later].Value - cells[earlier].Value) },
		elapsed: inOwnUnits,
		move:    func(dst *frame.Column, i, _ int, offset float64) { dst.Ints[i].Value += int(offset) },
	}}, nil
}

func numericClock(column *frame.Column) ([]*clock, error) {
	times, largest := make([]float64, column.Len()), 0.0
	for row := range times {
		var err error
		if times[row], err = column.Number(row); err != nil {
			return nil, err
		}
		if math.IsNaN(times[row]) {
			return nil, column.Fault(row, "the time is missing")
		}
		largest = max(largest, math.Abs(times[row]))
	}
	return []*clock{{
		between:    func(earlier, later int) float64 { return times[later] - times[earlier] },
		elapsed:    inOwnUnits,
		resolution: largest * 0x1p-51,
		move: func(dst *frame.Column, i, row int, offset float64) {
			// Fifteen digits make 0.1, 0.2 go on with 0.3.
			text := strconv.FormatFloat(times[row]+offset, 'g', 15, 64)
			if dst.Kind == series.String {
				dst.Strings[i].Value = text
			} else if dst.Kind == series.Float {
				dst.Floats[i].Value, _ = frame.ParseNumber(text)
			}
		},
	}}, nil
}
