package timeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// Sorted returns the rows of f by sequence, and within each from the oldest to the newest. Ties keep their order.
func Sorted(f frame.Frame, rules Rules) ([]int, error) {
	t, err := Grouped(f, rules)
	if err != nil {
		return nil, err
	}
	if t.Sequence == nil && t.Time == nil {
		return nil, errors.New("there is nothing to sort by; name a column with Time (--time) or Sequence (--sequence)")
	}
	byTime := cmp.Compare[int]
	if t.Time != nil {
		clocks, err := t.readClocks()
		if err != nil {
			return nil, err
		}
		finest := clocks[slices.IndexFunc(clocks, func(c *clock) bool { return c.kind != calendarMonths })]
		byTime = func(a, b int) int { return cmp.Or(cmp.Compare(finest.between(b, a), 0), cmp.Compare(a, b)) }
	}
	sequences := make([][]int, t.Sequences())
	for i := range sequences {
		sequences[i] = t.SequenceRows(i)
		slices.SortFunc(sequences[i], byTime)
	}
	slices.SortFunc(sequences, func(a, b []int) int { return frame.CompareLabels(t.Sequence.Text(a[0]), t.Sequence.Text(b[0])) })
	return slices.Concat(sequences...), nil
}

// SequenceRows returns the rows of a sequence, in a new slice.
func (t *Timeline) SequenceRows(sequence int) []int {
	rows := make([]int, 0, t.Bounds[sequence+1]-t.Bounds[sequence])
	for step := t.Bounds[sequence]; step < t.Bounds[sequence+1]; step++ {
		if row := t.Row(step); row >= 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// Before reports for each row of f whether it comes before a time. Without a
// time column, time counts from 1 in each sequence.
func Before(f frame.Frame, rules Rules, when string) ([]bool, error) {
	t, err := Grouped(f, rules)
	if err != nil {
		return nil, err
	}
	when = strings.TrimSpace(when)
	if t.Time == nil {
		if dates := t.findDates(f); dates != nil {
			return nil, fmt.Errorf("column %q holds dates, and is not named as the time; name it with Time (--time), or drop it to split by the number of the row", dates.Name)
		}
		t.Time = t.counts()
	}
	if t.Time.Kind == series.String && !startsWithNumber(t.Time) {
		return t.datesBefore(when)
	}
	limit, isNumber := frame.ParseNumber(when)
	if !isNumber {
		return nil, fmt.Errorf("%q is no number, as the times in %q are; if another column is the time, name it with Time (--time)", when, t.Time.Name)
	}
	times, err := readNumbers(t.Time)
	before := make([]bool, len(times))
	for row, x := range times {
		before[row] = x < limit
	}
	return before, err
}

// findDates returns the first column that holds dates and is not the sequence, or nil.
func (t *Timeline) findDates(f frame.Frame) *frame.Column {
	for i := range f {
		column := &f[i]
		if column.Kind != series.String || column == t.Sequence {
			continue
		}
		if readings, _ := readDates(column, t.settled.Dates); readings != nil {
			return column
		}
	}
	return nil
}

// counts numbers the rows of each sequence from 1.
func (t *Timeline) counts() *frame.Column {
	counts := frame.NewInts("t", t.Steps())
	for sequence := range t.Sequences() {
		for i, row := range t.SequenceRows(sequence) {
			counts.Ints[row].Value = i + 1
		}
	}
	return &counts
}

// datesBefore reads a time without an offset from UTC on each row's own clock.
func (t *Timeline) datesBefore(when string) ([]bool, error) {
	d, err := settleDates(t.Time, t.settled.Dates)
	if err != nil {
		return nil, err
	}
	if _, err := time.Parse("2006", when); err == nil {
		when += "-01"
	}
	limit, err := settleDates(new(frame.Strings(t.Time.Name, []string{when})), cmp.Or(t.settled.Dates, d.order))
	if err != nil {
		return nil, fmt.Errorf("%q is no time, or may have the day or the month first; write it as 2015-01-31 or 2015-01-31 14:05", when)
	}
	if hasDate := func(l dateLayout) bool { return l.date != "" }; hasDate(limit.dateLayout) != hasDate(d.dateLayout) {
		return nil, fmt.Errorf("of %q and the times in %q, only one has a date", when, t.Time.Name)
	}
	moment := dates.onWall
	if limit.hasZone() && d.hasZone() {
		moment = dates.inZone
	}
	end := moment(limit, 0)
	before := make([]bool, len(d.times))
	for row := range before {
		before[row] = moment(d, row).Before(end)
	}
	return before, nil
}
