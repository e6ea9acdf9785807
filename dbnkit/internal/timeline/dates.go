package timeline

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dbnkit/dbn/dbnkit/internal/frame"
)

// dateLayouts are the spellings of dates and time stamps, with padded forms
// first so that forecasts are written like the data.
var dateLayouts = func() []string {
	layouts := []string{"2006-01", "2006/01", "Jan 2006", "January 2006"}
	for _, date := range []string{
		"2006-01-02", "2006-1-2", "2006/01/02", "2006/1/2", "2006.01.02", "2006年1月2日",
		"02.01.2006", "2.1.2006", "02/01/2006", "01/02/2006", "2/1/2006", "1/2/2006", "2/1/06", "1/2/06", "02-01-2006", "01-02-2006",
		"2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006",
	} {
		for _, clock := range []string{
			"", "T15:04:05.999999999Z07:00", "T15:04:05.999999999", "T15:04", "T15:04Z07:00", "T15:04:05.999999999Z0700",
			" 15:04:05.999999999", " 15:04", " 15:04:05.999999999Z07:00", " 15:04:05.999999999 -0700 MST", " 3:04:05 PM", " 3:04 PM",
		} {
			layouts = append(layouts, date+clock)
		}
	}
	return layouts
}()

// dates is a column read with one layout.
type dates struct {
	layout string
	times  []time.Time
}

// parseDates reads rows until one does not fit the layout.
func parseDates(column *frame.Column, layout string) []time.Time {
	var times []time.Time
	for row := range column.Len() {
		// With a location of our own, the result does not depend on the machine's zone.
		when, err := time.ParseInLocation(layout, strings.TrimSpace(column.Text(row)), time.UTC)
		if err != nil {
			break
		}
		times = append(times, when)
	}
	return times
}

// readDates returns each distinct way to read the whole column as dates.
func readDates(column *frame.Column) []dates {
	first := strings.TrimSpace(column.Text(0))
	if digits := len(first) - len(strings.Map(dropDigit, first)); digits < 4 || digits == len(first) {
		return nil
	}
	var readings []dates
	for _, layout := range dateLayouts {
		if len(readings) > 0 && strings.HasPrefix(readings[0].layout, "2006") {
			break // with the year first there is no second reading
		}
		times := parseDates(column, layout)
		known := func(d dates) bool { return slices.EqualFunc(d.times, times, time.Time.Equal) }
		if len(times) == column.Len() && !slices.ContainsFunc(readings, known) {
			readings = append(readings, dates{layout, times})
		}
	}
	return readings
}

func dropDigit(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
}

// firstNonDate returns the row at which the best layout fails.
func firstNonDate(column *frame.Column) int {
	row := 0
	for _, layout := range dateLayouts {
		row = max(row, len(parseDates(column, layout)))
	}
	return min(row, column.Len()-1)
}

// clocks returns calendar months where they apply, then elapsed time, then the
// time on the wall, which stays even when summer time starts.
func (d dates) clocks() []*clock {
	elapsed := func(earlier, later int) float64 {
		a, b := d.times[earlier], d.times[later]
		return float64(b.Unix()-a.Unix())*1e9 + float64(b.Nanosecond()-a.Nanosecond())
	}
	onWall := func(earlier, later int) float64 {
		_, a := d.times[earlier].Zone()
		_, b := d.times[later].Zone()
		return elapsed(earlier, later) + float64(b-a)*1e9
	}
	move := func(dst *frame.Column, i, row int, nanoseconds float64) {
		from, seconds := d.times[row], int64(nanoseconds/1e9)
		to := time.Unix(from.Unix()+seconds, int64(from.Nanosecond())+int64(nanoseconds-float64(seconds)*1e9))
		dst.Strings[i].Value = to.In(from.Location()).Format(d.layout)
	}
	inUnits := func(_ int, nanoseconds float64) float64 { return nanoseconds / 1e9 / d.unit() }
	clocks := []*clock{{between: elapsed, elapsed: inUnits, move: move}, {between: onWall, elapsed: inUnits, move: move}}
	if day, ok := d.dayOfMonth(); ok {
		return append([]*clock{d.monthClock(day)}, clocks...)
	}
	return clocks
}

func lastDay(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// dayOfMonth reports whether all times share a time of day and a day of the
// month, where short months use their last day.
func (d dates) dayOfMonth() (int, bool) {
	timeOfDay := func(t time.Time) int { return ((t.Hour()*60+t.Minute())*60+t.Second())*1e9 + t.Nanosecond() }
	latest := d.times[0].Day()
	for _, t := range d.times[:min(len(d.times), 100)] {
		latest = max(latest, t.Day())
	}
	for _, day := range []int{31, latest} {
		differs := func(t time.Time) bool {
			return t.Day() != min(day, lastDay(t.Year(), t.Month())) || timeOfDay(t) != timeOfDay(d.times[0])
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
	return 24 * 60 * 60
}

func (d dates) monthClock(day int) *clock {
	after := func(row int, months float64) time.Time {
		t := d.times[row]
		month := t.Month() + time.Month(months)
		return time.Date(t.Year(), month, min(day, lastDay(t.Year(), month)), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location())
	}
	return &clock{
		between: func(earlier, later int) float64 {
			a, b := d.times[earlier], d.times[later]
			return float64(12*(b.Year()-a.Year()) + int(b.Month()-a.Month()))
		},
		elapsed: func(row int, months float64) float64 {
			if math.IsNaN(months) {
				return months
			}
			return float64(after(row, months).Unix()-d.times[row].Unix()) / d.unit()
		},
		move: func(dst *frame.Column, i, row int, months float64) {
			dst.Strings[i].Value = after(row, months).Format(d.layout)
		},
	}
}
