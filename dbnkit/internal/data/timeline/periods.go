package timeline

import (
	"errors"
	"time"
)

// period is what a date stands for, where package time has no notation for it. It is 0 for other dates.
type period int

const (
	// The layout has the number of the quarter in the place of the month.
	quarter period = iota + 1
	// The layout has the number of the ISO week in the place of the minute.
	isoWeek
	// The year has two digits, as in Excel's Mar-20.
	shortMonth
)

var periodLayouts = map[period][]string{
	quarter:    {"2006Q1", "2006 Q1", "2006-Q1", "2006/Q1", "2006.Q1", "2006q1", "2006-q1", "Q1 2006", "Q1-2006", "Q1/2006", "1Q2006"},
	isoWeek:    {"2006-W04", "2006W04", "2006 W04", "2006-W4", "2006W4", "2006 W4", "2006-w04", "2006w04"},
	shortMonth: {"Jan-06", "January-06"},
}

// firstShortYear starts the hundred years that two digits stand for. Package
// time starts in 1969, which would cut the many series that go back to the 1940s.
const firstShortYear = 1940

var errNoPeriod = errors.New("the year has no such period")

// start turns what the layout read into the first moment of the period.
func (p period) start(read time.Time) (time.Time, error) {
	switch p {
	case quarter:
		if read.Month() > 4 {
			return read, errNoPeriod
		}
		return time.Date(read.Year(), 3*read.Month()-2, 1, 0, 0, 0, 0, time.UTC), nil
	case isoWeek:
		inFirstWeek := time.Date(read.Year(), time.January, 4, 0, 0, 0, 0, time.UTC)
		sinceMonday := (int(inFirstWeek.Weekday()) + 6) % 7
		monday := inFirstWeek.AddDate(0, 0, 7*(read.Minute()-1)-sinceMonday)
		if year, _ := monday.ISOWeek(); year != read.Year() {
			return read, errNoPeriod
		}
		return monday, nil
	case shortMonth:
		if read.Year() >= firstShortYear+100 {
			return read.AddDate(-100, 0, 0), nil
		}
	}
	return read, nil
}

// format writes a time as the layout does. It undoes parse.
func (l dateLayout) format(when time.Time) string {
	switch l.period {
	case quarter:
		when = time.Date(when.Year(), (when.Month()+2)/3, 1, 0, 0, 0, 0, time.UTC)
	case isoWeek:
		year, week := when.ISOWeek()
		when = time.Date(year, time.January, 1, 0, week, 0, 0, time.UTC)
	}
	return when.Format(l.layout)
}
