package timeline

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// clockKind is what a clock counts.
type clockKind int

const (
	ownUnits clockKind = iota
	calendarMonths
	elapsedTime
	localTime
	clockKinds
)

// String gives the names that saved streams hold.
func (k clockKind) String() string {
	return [...]string{"numbers", "calendar months", "elapsed time", "local time"}[k]
}

// clock is one way to measure the time between rows.
type clock struct {
	kind    clockKind
	between func(earlier, later int) float64
	// dt is the time that truly passes between two rows, whatever the clock shows.
	dt func(earlier, later int) float64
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

const missingTime = `the time is missing; if the row is only spacing, read the file with EmptyRows("skip") (--empty-rows skip)`

// readClocks returns the ways to read the time column, the most natural first.
func (t *Timeline) readClocks() ([]*clock, error) {
	column := t.Time
	if column.Kind == series.Int {
		if row := slices.IndexFunc(column.Ints, func(cell frame.Cell[int]) bool { return cell.NA }); row >= 0 {
			return nil, column.Fault(row, missingTime)
		}
		if layout := compactLayout(column.Ints); layout != "" {
			if d, fits := parseDates(column, dateLayout{layout: layout}); fits == column.Len() && (layout != compactMonth || d.spansYears()) && t.step.number == 0 {
				return t.dateClocks(d)
			}
		}
		if !t.step.given() {
			return []*clock{countingClock(column)}, nil
		}
	}
	if column.Kind != series.String || startsWithNumber(column) {
		return t.numericClock(column)
	}
	d, err := settleDates(column, t.settled.Dates)
	if err != nil {
		return nil, err
	}
	t.settled.Dates = cmp.Or(t.settled.Dates, d.order)
	return t.dateClocks(d)
}

func startsWithNumber(column *frame.Column) bool {
	_, isNumber := frame.ParseNumber(strings.TrimSpace(column.Text(0)))
	return isNumber
}

func (t *Timeline) dateClocks(d dates) ([]*clock, error) {
	if !t.step.given() {
		return d.clocks(), nil
	}
	if err := t.roundDates(d); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(d.clocks(), func(c *clock) bool { return c.kind == calendarMonths }), nil
}

// settleDates returns the one way to read a column of text as times.
func settleDates(column *frame.Column, order string) (dates, error) {
	readings, row := readDates(column, order)
	if readings == nil && row == 0 {
		readings, row = readLayouts(column, timesOfDay, "")
	}
	switch {
	case len(readings) == 1:
		return readings[0], nil
	case len(readings) > 1:
		for readings[0].times[row] == readings[1].times[row] {
			row++
		}
		return dates{}, column.Fault(row, `%q may have the day or the month first, and no row settles which; Dates("day-first") (--dates day-first) or Dates("month-first") says so`, column.Text(row))
	case frame.IsMissing(strings.TrimSpace(column.Text(row))):
		return dates{}, column.Fault(row, missingTime)
	case order != "":
		return dates{}, column.Fault(row, "%.60q is not a %s date like the rest", column.Text(row), order)
	}
	return dates{}, column.Fault(row, "%.60q is not a time like the rest; times are numbers, dates (2015-01-31), periods (2015Q1, 2015-W05) or time stamps (2015-01-31 14:05:00)", column.Text(row))
}

// countingClock subtracts before it converts, so times in nanoseconds stay exact.
func countingClock(column *frame.Column) *clock {
	cells := column.Ints
	between := func(earlier, later int) float64 { return float64(cells[later].Value - cells[earlier].Value) }
	return &clock{
		kind:    ownUnits,
		between: between,
		dt:      between,
		elapsed: inOwnUnits,
		move:    func(dst *frame.Column, i, _ int, offset float64) { dst.Ints[i].Value += int(offset) },
	}
}

// readNumbers reads times that are numbers, none of which may be missing.
func readNumbers(column *frame.Column) ([]float64, error) {
	times, err := column.Numbers()
	if row := slices.IndexFunc(times, math.IsNaN); row >= 0 {
		return nil, column.Fault(row, missingTime)
	}
	return times, err
}

func (t *Timeline) numericClock(column *frame.Column) ([]*clock, error) {
	times, err := readNumbers(column)
	if err == nil && t.step.given() {
		err = t.roundNumbers(column, times)
	}
	if err != nil {
		return nil, err
	}
	largest := floats.Norm(times, math.Inf(1))
	between := func(earlier, later int) float64 { return times[later] - times[earlier] }
	return []*clock{{
		kind:       ownUnits,
		between:    between,
		dt:         between,
		elapsed:    inOwnUnits,
		resolution: largest * 0x1p-51,
		move: func(dst *frame.Column, i, row int, offset float64) {
			// Fifteen digits make 0.1, 0.2 go on with 0.3.
			x := times[row] + offset
			if rounded, _ := frame.ParseNumber(strconv.FormatFloat(x, 'g', 15, 64)); math.Abs(rounded-x) < 1e-3*offset {
				x = rounded
			}
			setTime(dst, i, strconv.FormatFloat(x, 'f', -1, 64))
		},
	}}, nil
}

func setTime(dst *frame.Column, i int, text string) {
	switch dst.Kind {
	case series.String:
		dst.Strings[i].Value = text
	case series.Float:
		dst.Floats[i].Value, _ = frame.ParseNumber(text)
	case series.Int:
		dst.Ints[i].Value, _ = strconv.Atoi(text)
	}
}
