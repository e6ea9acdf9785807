package timeline

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// Step is a length of time to round to: a duration for dates, or a plain number
// for times that are numbers. The zero Step rounds nothing.
type Step struct {
	duration time.Duration
	number   float64
}

// ParseStep reads a step such as "0.5", "15m", "1h30m", "1d" or "2w".
func ParseStep(text string) (Step, error) {
	var step Step
	text = strings.Replace(strings.ReplaceAll(text, " ", ""), "min", "m", 1)
	if x, ok := frame.ParseNumber(text); ok {
		step.number = x
	} else {
		step.duration = parseDuration(text)
	}
	if step.number <= 0 && step.duration <= 0 {
		return Step{}, fmt.Errorf("%q is no positive length of time, such as 30s, 15m, 1h, 1d or 1w, or a number in the column's units", text)
	}
	return step, nil
}

// parseDuration adds days and weeks to the units of package time. It returns 0 if it fails.
func parseDuration(text string) time.Duration {
	for unit, hours := range map[string]float64{"d": 24, "w": 7 * 24} {
		count, hasUnit := strings.CutSuffix(text, unit)
		if x, ok := frame.ParseNumber(count); ok && hasUnit {
			text = fmt.Sprintf("%fh", x*hours)
		}
	}
	duration, _ := time.ParseDuration(text)
	return duration
}

// String is the same for all spellings of a step.
func (s Step) String() string {
	if s.duration > 0 {
		return s.duration.String()
	}
	return fmt.Sprint(s.number)
}

func (s Step) given() bool { return s != Step{} }

// length is that of the step on a clock.
func (s Step) length() float64 { return max(s.number, float64(s.duration)) }

// The grids that a Step rounds to.
const (
	onMultiples = "multiples"
	onMidpoints = "midpoints"
)

// settleGrid returns how far the grid lies from the multiples of the step: 0 or 0.5 steps. Readings at half
// past each hour lie midway between multiples, where jitter would round some up and others down.
// offset gives a row's distance in steps from the nearest multiple.
func (t *Timeline) settleGrid(rows int, offset func(row int) float64) float64 {
	if t.settled.Grid == "" {
		midway := 0
		for row := range rows {
			if math.Abs(offset(row)) > 0.4 {
				midway++
			}
		}
		t.settled.Grid = onMultiples
		if 2*midway > rows {
			t.settled.Grid = onMidpoints
		}
	}
	if t.settled.Grid == onMidpoints {
		return 0.5
	}
	return 0
}

// roundDates moves each date to the nearest point of the grid on the wall clock.
func (t *Timeline) roundDates(d dates) error {
	step := t.step.duration
	if step == 0 {
		return fmt.Errorf("option Step: column %q holds dates, so the step needs a unit, as in 30s, 1h or 1d", d.column.Name)
	}
	phase := t.settleGrid(len(d.times), func(row int) float64 {
		when := d.onWall(row)
		return float64(when.Sub(when.Round(step))) / float64(step)
	})
	shift := time.Duration(phase * float64(step))
	for row := range d.times {
		rounded := d.onWall(row).Add(-shift).Round(step).Add(shift)
		d.times[row].wall = rounded.Unix()
		d.times[row].nanos = int32(rounded.Nanosecond())
	}
	return nil
}

// roundNumbers moves each time to the nearest point of the grid.
func (t *Timeline) roundNumbers(column *frame.Column, times []float64) error {
	step := t.step.number
	if step == 0 {
		return fmt.Errorf("option Step: column %q holds numbers, so the step is a number in the same units, not %v", column.Name, t.step)
	}
	phase := t.settleGrid(len(times), func(row int) float64 { return math.Remainder(times[row], step) / step })
	for row, x := range times {
		times[row] = (math.Round(x/step-phase) + phase) * step
	}
	return nil
}

// hasWholeGrid reports whether the grid of a Step that is a number has only whole numbers.
func (t *Timeline) hasWholeGrid() bool {
	if t.settled.Grid == onMidpoints {
		return math.Mod(t.step.number, 2) == 0
	}
	return math.Mod(t.step.number, 1) == 0
}
