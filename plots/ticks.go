package plots

import (
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"gonum.org/v1/plot"
)

// numberTicks marks round numbers, with as many digits as tell them apart.
type numberTicks struct {
	whole bool // mark only integers
}

func (n numberTicks) Ticks(low, high float64) []plot.Tick {
	const intervals = 7
	size := max(math.Abs(low), math.Abs(high))
	// Closer ticks than this would not differ as float64.
	least := max((high-low)/intervals, size*1e-15)
	if n.whole {
		least = max(least, 1)
	}
	if !finite(least) || least < 1e-300 {
		return nil
	}
	step, exponent := roundStep(least)
	var ticks []plot.Tick
	for i := math.Ceil(low/step - 1e-9); i <= high/step+1e-9; i++ {
		value := i*step + 0 // adding zero turns -0 into 0
		txt := strconv.FormatFloat(value, 'f', max(0, -exponent), 64)
		if value == 0 && size < 1e-4 {
			txt = "0"
		} else if value != 0 && (exponent > 6 || size < 1e-4 || size >= 1e16) {
			digits := int(math.Floor(math.Log10(size))) - exponent
			txt = strconv.FormatFloat(value, 'e', max(0, digits), 64)
		}
		ticks = append(ticks, plot.Tick{Value: min(max(value, low), high), Label: txt})
	}
	return ticks
}

// roundStep is the smallest of 1, 2 or 5 times a power of ten that reaches least.
func roundStep(least float64) (step float64, exponent int) {
	exponent = int(math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		step = factor * math.Pow10(exponent)
		if step >= least {
			return step, exponent
		}
	}
	return math.Pow10(exponent + 1), exponent + 1
}

// logTicks marks powers of ten, or round numbers on a range too short for them.
type logTicks struct{}

func (logTicks) Ticks(low, high float64) []plot.Tick {
	if low <= 0 || high < 100*low {
		return numberTicks{}.Ticks(low, high)
	}
	ticks := numberTicks{whole: true}.Ticks(math.Log10(low), math.Log10(high))
	for i, tick := range ticks {
		value := math.Pow10(int(math.Round(tick.Value)))
		ticks[i] = plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 6, 64)}
	}
	return ticks
}

// dateTicks marks round calendar times on an axis of Unix seconds.
type dateTicks struct {
	zoneOffset int // seconds east of UTC
	wholeDays  bool
}

const (
	hour  = 3600
	day   = 24 * hour
	month = 30.4375 * day
)

func (d dateTicks) Ticks(low, high float64) []plot.Tick {
	zone := time.FixedZone("", d.zoneOffset)
	least := (high - low) / 6
	if d.wholeDays {
		least = max(least, day)
	}
	if least > 14*day {
		return monthTicks(low, high, zone)
	}
	steps := []float64{0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 15, 30, 60, 120, 300, 900, 1800,
		hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 4 * day, 7 * day, 14 * day}
	at, _ := slices.BinarySearch(steps, least)
	step := steps[at]
	// The second line is written only where it changes.
	upper, lower := "Jan 2", "2006"
	switch {
	case step < 1:
		upper, lower = "15:04:05.000", time.DateOnly
	case step < 60:
		upper, lower = time.TimeOnly, time.DateOnly
	case step < day:
		upper, lower = "15:04", time.DateOnly
	}
	var moments []time.Time
	offset := float64(d.zoneOffset)
	for i := math.Ceil((low + offset) / step); i*step-offset <= high; i++ {
		moments = append(moments, time.UnixMilli(int64(math.Round((i*step-offset)*1000))).In(zone))
	}
	return labelMoments(moments, upper, lower)
}

func monthTicks(low, high float64, zone *time.Location) []plot.Tick {
	least := (high - low) / month / 8
	upper, lower := "Jan", "2006"
	steps := []int{1, 2, 3, 6}
	var step int
	if at, _ := slices.BinarySearch(steps, int(math.Ceil(least))); at < len(steps) {
		step = steps[at]
	} else {
		years, _ := roundStep(max(1, least/12))
		step, upper, lower = 12*int(years), "2006", ""
	}
	var moments []time.Time
	for months := time.Unix(int64(low), 0).In(zone).Year() * 12 / step * step; ; months += step {
		moment := time.Date(0, time.Month(months+1), 1, 0, 0, 0, 0, zone)
		if seconds := float64(moment.Unix()); seconds > high {
			return labelMoments(moments, upper, lower)
		} else if seconds >= low {
			moments = append(moments, moment)
		}
	}
}

func labelMoments(moments []time.Time, upper, lower string) []plot.Tick {
	ticks := make([]plot.Tick, len(moments))
	for i, moment := range moments {
		ticks[i] = plot.Tick{Value: float64(moment.UnixMilli()) / 1000, Label: moment.Format(upper)}
		if lower != "" && (i == 0 || moment.Format(lower) != moments[i-1].Format(lower)) {
			ticks[i].Label += "\n" + moment.Format(lower)
		}
	}
	return ticks
}

// namedTicks labels given positions, skipping evenly those that would collide.
type namedTicks struct {
	marks   []plot.Tick
	stacked bool // the labels lie one above another, so their length takes no room
}

// nominal names the positions 0, 1, 2 and so on.
func nominal(names []string, stacked bool) namedTicks {
	marks := make([]plot.Tick, len(names))
	for i, name := range names {
		marks[i] = plot.Tick{Value: float64(i), Label: name}
	}
	return namedTicks{marks, stacked}
}

// everyName is nominal with none left out.
func everyName(names []string) plot.ConstantTicks {
	marks := nominal(names, true).marks
	for i := range marks {
		marks[i].Label = shorten(marks[i].Label)
	}
	return marks
}

const (
	// lettersAcross and linesDown are the tick text that fits the usual size.
	lettersAcross = 72
	linesDown     = 16
)

func (n namedTicks) Ticks(low, high float64) []plot.Tick {
	room := func(tick plot.Tick) float64 {
		if n.stacked {
			return (high - low) / linesDown
		}
		return (high - low) * float64(utf8.RuneCountInString(tick.Label)+2) / lettersAcross
	}
	var ticks []plot.Tick
	for _, mark := range n.marks {
		if mark.Value < low || mark.Value > high {
			continue
		}
		mark.Label = shorten(mark.Label)
		if last := len(ticks) - 1; last < 0 || mark.Value-ticks[last].Value >= (room(mark)+room(ticks[last]))/2 {
			ticks = append(ticks, mark)
		}
	}
	return ticks
}
