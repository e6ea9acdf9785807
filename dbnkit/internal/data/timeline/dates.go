package timeline

import (
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

const secondsADay = 24 * 60 * 60

// dates is a column read with one layout.
type dates struct {
	dateLayout
	column *frame.Column
	times  []instant
}

// misfit is the row at which a layout fails.
type misfit int

func (misfit) Error() string { return "not a date" }

// parseDates also returns the number of rows before the first that does not fit the layout.
func parseDates(column *frame.Column, layout dateLayout) (dates, int) {
	for row := range min(column.Len(), 2+column.Len()/100, 400) { // most layouts fail here, before anything is allocated
		if _, err := layout.parse(column.Text(row)); err != nil {
			return dates{}, row
		}
	}
	times := simd.Allocate[instant](column.Len())
	err := task.Ranges(len(times), pieceRows, func(first, end int) error {
		reader := dateReader{dateLayout: layout, withSeconds: strings.Contains(layout.layout, ":05")}
		if layout.layout == layout.date && end-first == pieceRows {
			reader.days = map[string]instant{}
		}
		for row, ok := first, false; row < end; row++ {
			times[row], ok = reader.read(column.Text(row))
			if !ok {
				return misfit(row)
			}
		}
		return nil
	})
	if row := misfit(0); errors.As(err, &row) {
		return dates{}, int(row)
	}
	return dates{layout, column, times}, len(times)
}

// readDates returns each distinct way to read a whole column as dates. If there
// is none, it returns the row at which the best layout fails.
func readDates(column *frame.Column, order string) ([]dates, int) {
	first := strings.TrimSpace(column.Text(0))
	if len(first) < len("1/2/06") || !strings.ContainsAny(first, "0123456789") {
		return nil, 0
	}
	return readLayouts(column, layoutsByShape()[shape(first)], order)
}

func readLayouts(column *frame.Column, layouts []dateLayout, order string) (readings []dates, badRow int) {
	for _, layout := range layouts {
		if order != "" && layout.order != "" && layout.order != order || readings != nil && (readings[0].order == "" || readings[0].order == layout.order) {
			continue
		}
		d, fits := parseDates(column, layout)
		switch {
		case fits < column.Len():
			badRow = max(badRow, fits)
		case readings == nil:
			readings = []dates{d}
		case slices.Equal(readings[0].times, d.times):
			readings[0].order = "" // dates such as 1/1 settle nothing
			return readings, 0
		default:
			return append(readings, d), 0
		}
	}
	if readings != nil {
		return readings, 0
	}
	return nil, badRow
}

func (d dates) onWall(row int) time.Time {
	return time.Unix(d.times[row].wall, int64(d.times[row].nanos)).UTC()
}

// inZone returns a row's time in its own offset from UTC.
func (d dates) inZone(row int) time.Time {
	when := d.times[row]
	return time.Unix(when.wall-int64(when.offset), int64(when.nanos)).In(time.FixedZone("", int(when.offset)))
}

// zone parses a row again, for the name of its zone.
func (d dates) zone(row int) *time.Location {
	when, _ := d.parse(d.column.Text(row))
	return when.Location()
}

// spansYears tells months such as 202412 and 202501 from a count that goes on with 202413.
func (d dates) spansYears() bool { return d.onWall(0).Year() != d.onWall(len(d.times)-1).Year() }

// clocks returns calendar months where they apply, then elapsed time, then the
// time on the wall, which stays even when summer time starts.
func (d dates) clocks() []*clock {
	times, unit := d.times, d.unit()
	onWall := func(earlier, later int) float64 {
		a, b := &times[earlier], &times[later]
		return float64(b.wall-a.wall)*1e9 + float64(b.nanos-a.nanos)
	}
	elapsed := func(earlier, later int) float64 {
		a, b := &times[earlier], &times[later]
		return float64(b.wall-a.wall-int64(b.offset-a.offset))*1e9 + float64(b.nanos-a.nanos)
	}
	move := func(dst *frame.Column, i, row int, nanoseconds float64) {
		from, seconds := d.inZone(row), int64(nanoseconds/1e9)
		to := time.Unix(from.Unix()+seconds, int64(from.Nanosecond())+int64(nanoseconds-float64(seconds)*1e9))
		setTime(dst, i, d.format(to.In(d.zone(row))))
	}
	inUnits := func(_ int, nanoseconds float64) float64 { return nanoseconds / 1e9 / unit }
	dt := func(earlier, later int) float64 { return inUnits(earlier, elapsed(earlier, later)) }
	clocks := []*clock{
		{kind: elapsedTime, between: elapsed, dt: dt, elapsed: inUnits, move: move},
		{kind: localTime, between: onWall, dt: dt, elapsed: inUnits, move: move},
	}
	if day, ok := d.dayOfMonth(); ok && d.period != isoWeek {
		months := d.monthClock(day)
		months.dt = dt
		return append([]*clock{months}, clocks...)
	}
	return clocks
}

func lastDay(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// dayOfMonth reports whether all times share a time of day and a day of the
// month, where short months use their last day.
func (d dates) dayOfMonth() (int, bool) {
	latest := 0
	for row := range min(len(d.times), 100) {
		latest = max(latest, d.onWall(row).Day())
	}
	first := d.times[0]
	for _, day := range []int{31, latest} {
		differs := func(when instant) bool {
			year, month, its := time.Unix(when.wall, 0).UTC().Date()
			return (when.wall-first.wall)%secondsADay != 0 || when.nanos != first.nanos || its != day && (its > day || its != lastDay(year, month))
		}
		if !slices.ContainsFunc(d.times, differs) {
			return day, true
		}
	}
	return 0, false
}

// unit is the length in seconds of one dt: a day for dates, a second for time stamps.
func (d dates) unit() float64 {
	if strings.Contains(d.layout, ":") {
		return 1
	}
	return secondsADay
}

func (d dates) monthClock(day int) *clock {
	after := func(t time.Time, months float64) time.Time {
		month := t.Month() + time.Month(months)
		return time.Date(t.Year(), month, min(day, lastDay(t.Year(), month)), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location())
	}
	return &clock{
		kind: calendarMonths,
		between: func(earlier, later int) float64 {
			fromYear, fromMonth, _ := d.onWall(earlier).Date()
			year, month, _ := d.onWall(later).Date()
			return float64(12*(year-fromYear) + int(month-fromMonth))
		},
		elapsed: func(row int, months float64) float64 {
			if math.IsNaN(months) {
				return months
			}
			return float64(after(d.onWall(row), months).Unix()-d.times[row].wall) / d.unit()
		},
		move: func(dst *frame.Column, i, row int, months float64) {
			setTime(dst, i, d.format(after(d.inZone(row).In(d.zone(row)), months)))
		},
	}
}
