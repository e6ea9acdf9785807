package workbook

import (
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// display is what a cell's number format makes of its number, which for times counts days.
type display int

const (
	asNumber display = iota
	asDate
	asTime
	asStamp
)

// How calendar.text starts a time stamp, and how it ends one at midnight.
var stampPattern = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:`)

const midnight = " 00:00:00"

type calendar struct {
	book     *excelize.File
	from1904 bool
	displays map[int]display // by style
}

func newCalendar(book *excelize.File) (calendar, error) {
	properties, err := book.GetWorkbookProps()
	return calendar{book, properties.Date1904 != nil && *properties.Date1904, map[int]display{}}, err
}

func (c calendar) shownBy(id int) display {
	shown, known := c.displays[id]
	if known {
		return shown
	}
	if style, err := c.book.GetStyle(id); err == nil && style.CustomNumFmt != nil {
		shown = customDisplay(*style.CustomNumFmt)
	} else if err == nil {
		shown = builtInDisplay(style.NumFmt)
	}
	c.displays[id] = shown
	return shown
}

// builtInDisplay knows the numbered formats of ECMA-376, part 1, section 18.8.30.
func builtInDisplay(id int) display {
	switch {
	case id == 22:
		return asStamp
	case id >= 18 && id <= 21, id == 32, id == 33, id >= 45 && id <= 47:
		return asTime
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return asDate
	}
	return asNumber
}

// notCodes are the parts of a format that are shown as they stand, or choose a colour or a locale.
var notCodes = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)

func customDisplay(format string) display {
	codes := notCodes.ReplaceAllString(strings.ToLower(format), "")
	hasDate := strings.ContainsAny(codes, "yd") || strings.Contains(codes, "mmm")
	hasTime := strings.ContainsAny(codes, "hs") || strings.Contains(codes, ":m")
	switch {
	case hasDate && hasTime:
		return asStamp
	case hasDate:
		return asDate
	case hasTime:
		return asTime
	}
	return asNumber
}

// text keeps the milliseconds, which are all that a spreadsheet resolves, and any part that the format hides.
func (c calendar) text(days float64, shown display) string {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if c.from1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 {
		epoch = epoch.AddDate(0, 0, 1) // Excel takes 1900 for a leap year
	}
	const millisecondsADay = 24 * 60 * 60 * 1000
	milliseconds := int64(math.Round(days * millisecondsADay))
	when := time.UnixMilli(epoch.UnixMilli() + milliseconds).UTC()
	switch {
	case shown == asDate && milliseconds%millisecondsADay == 0:
		return when.Format(time.DateOnly)
	case shown == asTime && milliseconds < millisecondsADay:
		return when.Format("15:04:05.999")
	}
	return when.Format("2006-01-02 15:04:05.999")
}
