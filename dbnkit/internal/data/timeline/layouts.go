package timeline

import (
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// The orders of a date whose year comes last.
const (
	DayFirst   = "day-first"
	MonthFirst = "month-first"
)

// dateLayout is a spelling of dates or time stamps, in the notation of package time.
type dateLayout struct {
	layout string
	date   string // its date alone, as a spreadsheet writes midnight
	order  string // empty if there can be no doubt
	period period
}

// layoutsByShape has padded forms first, so that forecasts are written like the data.
var layoutsByShape = sync.OnceValue(func() map[string][]dateLayout {
	layouts := map[string][]dateLayout{}
	add := func(date, order string, clocks ...string) {
		key := shape(time.Time{}.Format(date))
		for _, clock := range clocks {
			layouts[key] = append(layouts[key], dateLayout{layout: date + clock, date: date, order: order})
		}
	}
	for _, month := range []string{
		"2006-01", "2006/01", "01/2006", "1/2006", "Jan 2006", "January 2006", "Jan-2006", "January-2006", "2006 Jan", "2006-Jan",
		"2006M01", "2006M1", "2006-M01", "2006 M01", "2006m1", "2006年1月",
	} {
		add(month, "", "")
	}
	for _, period := range []period{quarter, isoWeek, shortMonth} {
		for _, layout := range periodLayouts[period] {
			key := shape(time.Time{}.Format(layout))
			layouts[key] = append(layouts[key], dateLayout{layout: layout, date: layout, period: period})
		}
	}
	clocks := []string{
		"", "T15:04:05.999999999Z07:00", "T15:04:05.999999999", "T15:04", "T15:04Z07:00", "T15:04:05.999999999Z0700",
		" 15:04:05.999999999", " 15:04", " 15:04:05.999999999Z07:00", " 15:04:05.999999999Z07", " 15:04:05.999999999 -0700",
		" 15:04:05.999999999 -0700 MST", " 15:04:05.999999999 UTC", " 3:04:05 PM", " 3:04 PM",
	}
	for _, date := range []string{
		"2006-01-02", "2006-1-2", "2006/01/02", "2006/1/2", "2006.01.02", "2006.1.2", "2006年1月2日", "02.01.2006", "2.1.2006", "02.01.06",
		"2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006",
	} {
		add(date, "", clocks...)
	}
	for _, date := range []string{"02/01/2006", "2/1/2006", "02/01/06", "2/1/06", "02-01-2006", "2-1-2006"} {
		add(date, DayFirst, clocks...)
		add(strings.NewReplacer("2006", "2006", "1", "2", "2", "1").Replace(date), MonthFirst, clocks...)
	}
	return layouts
})

// timesOfDay are times only in a column that the user chose: elsewhere they may be durations.
var timesOfDay = []dateLayout{{layout: "15:04:05.999999999"}, {layout: "15:04"}, {layout: "3:04:05 PM"}, {layout: "3:04 PM"}}

// shape reduces the start of a date to its digits, words and marks, such as "0-0-0".
func shape(text string) string {
	var kinds []byte
	for _, r := range text {
		kind := byte(r)
		if unicode.IsLetter(r) {
			kind = 'a'
		} else if unicode.IsDigit(r) {
			kind = '0'
		}
		if len(kinds) == 0 || kinds[len(kinds)-1] != kind {
			kinds = append(kinds, kind)
			if len(kinds) == 5 {
				break
			}
		}
	}
	return string(kinds)
}

// Dates that are written as whole numbers.
const compactDay, compactMonth = "20060102", "200601"

// compactLayout returns the layout that the first number could be a date in, if any.
func compactLayout(cells []frame.Cell[int]) string {
	isMonth := func(x int) bool { return x >= 1800_00 && x < 2200_00 && x%100 >= 1 && x%100 <= 12 }
	switch x := cells[0].Value; {
	case isMonth(x):
		return compactMonth
	case isMonth(x/100) && x%100 >= 1 && x%100 <= 31:
		return compactDay
	}
	return ""
}

// instant is a time as a wall clock shows it, with that clock's lead on UTC in seconds.
type instant struct {
	wall          int64
	nanos, offset int32
}

func (l dateLayout) parse(text string) (time.Time, error) {
	// With a location of our own, the result does not depend on the machine's zone.
	text = strings.TrimSpace(text)
	when, err := time.ParseInLocation(l.layout, text, time.UTC)
	if err != nil && l.date != l.layout && l.date != "" {
		return time.ParseInLocation(l.date, text, time.UTC)
	} else if err != nil {
		return when, err
	}
	return l.period.start(when)
}

// hasZone reports whether the times say how they stand to UTC.
func (l dateLayout) hasZone() bool {
	return strings.Contains(l.layout, "07") || strings.HasSuffix(l.layout, "UTC")
}

// dateReader asks package time, which is slow, only once for all the time stamps
// of a day or the ISO dates of a month.
type dateReader struct {
	dateLayout
	// day is the text up to the time of the last full parse, and suffix its zone.
	day, suffix string
	month       string // of the last ISO date
	midnight    instant
	withSeconds bool
	days        map[string]instant // if set, dates that many sequences may share
}

func (r *dateReader) read(text string) (instant, bool) {
	if when, ok := r.readISODate(text); ok {
		return when, true
	}
	if r.day != "" && strings.HasPrefix(text, r.day) && strings.HasSuffix(text[len(r.day):], r.suffix) {
		if seconds, nanos, n := readClock(text[len(r.day):], r.withSeconds); n > 0 && len(r.day)+n+len(r.suffix) == len(text) {
			return instant{r.midnight.wall + seconds, nanos, r.midnight.offset}, true
		}
	}
	if when, ok := r.days[text]; ok {
		return when, true
	}
	parsed, err := r.parse(text)
	if err != nil {
		return instant{}, false
	}
	_, offset := parsed.Zone()
	when := instant{parsed.Unix() + int64(offset), int32(parsed.Nanosecond()), int32(offset)}
	if start := strings.IndexByte(text, ':') - 2; start > 0 && strings.Contains(r.layout, "15:") {
		if seconds, _, n := readClock(text[start:], r.withSeconds); n > 0 {
			r.day = text[:start]
			r.suffix = text[start+n:]
			r.midnight = instant{when.wall - seconds, 0, when.offset}
		}
	} else if r.days != nil && len(r.days) < 1<<13 {
		r.days[text] = when
	}
	return when, true
}

// readISODate goes on from a date in the same month.
func (r *dateReader) readISODate(text string) (instant, bool) {
	if r.layout != time.DateOnly || len(text) != len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return instant{}, false
	}
	century := twoDigits(text)
	year := twoDigits(text[2:])
	month := twoDigits(text[5:])
	day := twoDigits(text[8:])
	if century > 99 || year > 99 || month < 1 || month > 12 || day < 1 || day > 28 && day > lastDay(100*century+year, time.Month(month)) {
		return instant{}, false
	}
	if r.month != text[:7] {
		r.month, r.midnight.wall = text[:7], time.Date(100*century+year, time.Month(month), 1, 0, 0, 0, 0, time.UTC).Unix()
	}
	return instant{wall: r.midnight.wall + int64(day-1)*secondsADay}, true
}

// twoDigits returns 100 if they are not digits.
func twoDigits(text string) int {
	tens, ones := text[0]-'0', text[1]-'0'
	if tens > 9 || ones > 9 {
		return 100
	}
	return int(10*tens + ones)
}

// readClock reads hh:mm, or hh:mm:ss and a fraction, and returns the bytes it took, or 0.
func readClock(text string, withSeconds bool) (seconds int64, nanos int32, n int) {
	if len(text) < 5 || text[2] != ':' || twoDigits(text) > 23 || twoDigits(text[3:]) > 59 {
		return 0, 0, 0
	}
	seconds = int64(3600*twoDigits(text) + 60*twoDigits(text[3:]))
	if !withSeconds {
		return seconds, 0, 5
	}
	if len(text) < 8 || text[5] != ':' || twoDigits(text[6:]) > 59 {
		return 0, 0, 0
	}
	n = 8
	if len(text) > 9 && text[8] == '.' {
		for scale := int32(1e8); n+1 < len(text) && text[n+1]-'0' <= 9; n, scale = n+1, scale/10 {
			nanos += scale * int32(text[n+1]-'0')
		}
		if n > 8 {
			n++
		}
	}
	return seconds + int64(twoDigits(text[6:])), nanos, n
}
