package timeline

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/frame"
)

var (
	errRepeats   = errors.New("repeats")
	errBackwards = errors.New("runs backwards")
	errUneven    = errors.New("is uneven")
)

// readTimes checks the time column and applies the rule for gaps.
func (t *Timeline) readTimes(gaps string) error {
	clocks, err := clocksOf(t.Time)
	if err != nil {
		return err
	}
	err = t.measure(t.Time, clocks)
	switch {
	case errors.Is(err, errRepeats):
		return fmt.Errorf("%w; if the rows belong to several sequences, name their column with Sequence (--sequence)", err)
	case errors.Is(err, errBackwards):
		return fmt.Errorf("%w; sort the rows with the oldest first, or name the column that tells sequences apart with Sequence (--sequence)", err)
	case gaps == Fill:
		return t.fill(clocks)
	case err != nil && gaps == "":
		return fmt.Errorf("%w; Gaps(\"fill\") (--gaps fill) takes the missing times as unobserved steps, and Gaps(\"ignore\") takes the rows as consecutive steps", err)
	}
	return nil
}

// measure adopts the first clock on which every sequence is even. Failing that
// it adopts the first clock, and returns what is wrong on it.
func (t *Timeline) measure(column *frame.Column, clocks []*clock) error {
	spacing, first := t.spacingOn(column, clocks[0])
	t.clock, t.spacing = clocks[0], spacing
	for _, c := range clocks[1:] {
		if !errors.Is(first, errUneven) {
			break
		}
		if spacing, err := t.spacingOn(column, c); err == nil {
			t.clock, t.spacing = c, spacing
			return nil
		}
	}
	return first
}

func (t *Timeline) spacingOn(column *frame.Column, c *clock) ([]float64, error) {
	fault := func(step int, cause error, detail string) error {
		row, before := t.Row(step), t.Row(step-1)
		return column.Fault(row, "time %w: %s follows %s in row %d%s", cause, column.Text(row), column.Text(before), before+1, detail)
	}
	spacing := make([]float64, t.Sequences())
	var uneven error
	shared, agreed := math.NaN(), true
	for sequence := range spacing {
		first, end := t.Bounds[sequence], t.Bounds[sequence+1]
		if spacing[sequence] = math.NaN(); end-first == 1 {
			continue
		}
		usual, even := c.between(t.Row(first), t.Row(first+1)), true
		for step := first + 1; step < end; step++ {
			switch gap := c.between(t.Row(step-1), t.Row(step)); {
			case gap == 0:
				return nil, fault(step, errRepeats, "")
			case gap < 0:
				return nil, fault(step, errBackwards, "")
			case gap != usual && math.Abs(gap-usual) > c.slack(usual):
				if even = false; uneven == nil {
					uneven = fault(step, errUneven, ", which is not the spacing of the rows before")
				}
			}
		}
		if even {
			spacing[sequence] = c.between(t.Row(first), t.Row(end-1)) / float64(end-first-1)
		}
		agreed = agreed && even && !(math.Abs(usual-shared) > c.slack(usual))
		shared = usual
	}
	for sequence := range spacing {
		if agreed && math.IsNaN(spacing[sequence]) {
			spacing[sequence] = shared // a lone row goes on like the other sequences
		}
	}
	return spacing, uneven
}

// fill inserts unobserved steps, taking the smallest gap as one step.
func (t *Timeline) fill(clocks []*clock) error {
	var first error
	for _, c := range clocks {
		err := t.fillOn(c)
		if err == nil {
			return nil
		} else if first == nil {
			first = err
		}
	}
	return first
}

func (t *Timeline) fillOn(c *clock) error {
	gaps, unit := make([]float64, t.Steps()), math.Inf(1) // 0 at the start of a sequence
	for sequence := range t.Sequences() {
		for step := t.Bounds[sequence] + 1; step < t.Bounds[sequence+1]; step++ {
			gaps[step] = c.between(t.Row(step-1), t.Row(step))
			unit = min(unit, gaps[step])
		}
	}
	if math.IsInf(unit, 1) {
		return nil
	}
	total := 0.0
	for step, gap := range gaps {
		gaps[step] = math.Round(gap / unit)
		if unit <= 0 || math.Abs(gap-gaps[step]*unit) > gaps[step]*c.slack(unit) {
			return t.Time.Fault(t.Row(step), "the gap before %s is no whole multiple of the smallest gap, so Gaps(\"fill\") cannot fill it", t.Time.Text(t.Row(step)))
		}
		total += max(1, gaps[step])
	}
	if err := checkSteps(total); err != nil {
		return fmt.Errorf("filling the gaps of column %q: %w", t.Time.Name, err)
	}
	rows, bounds := make([]int, 0, int(total)), make([]int, 0, len(t.Bounds))
	for step, gap := range gaps {
		if gap == 0 {
			bounds = append(bounds, len(rows))
		}
		for range int(gap) - 1 {
			rows = append(rows, -1)
		}
		rows = append(rows, t.Row(step))
	}
	t.Rows, t.Bounds, t.clock, t.spacing = rows, append(bounds, len(rows)), c, slices.Repeat([]float64{unit}, len(bounds))
	return nil
}

// checkUnusedDates refuses a frame whose dates contradict the order of its rows.
func (t *Timeline) checkUnusedDates(f frame.Frame, used func(string) bool) error {
	for i := range f {
		column := &f[i]
		if column.Kind != series.String || column == t.Sequence || used(column.Name) {
			continue
		}
		var fault error
		for _, reading := range readDates(column) {
			trial := *t
			if fault = trial.measure(column, reading.clocks()); fault == nil {
				break
			}
		}
		if fault != nil {
			return fmt.Errorf("%w, so the rows may not be consecutive steps. If they mix several sequences, name their column with Sequence (--sequence); "+
				"if this column is the time, sort it oldest first and name it with Time (--time); if it does not matter, Ignore (--ignore) it", fault)
		}
	}
	return nil
}
