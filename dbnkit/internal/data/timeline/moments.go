package timeline

import (
	"time"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// Moments reads a column of dates or time stamps, each in its own offset from UTC.
func Moments(column *frame.Column, order string) ([]time.Time, error) {
	d, err := settleDates(column, order)
	if err != nil {
		return nil, err
	}
	moments := make([]time.Time, len(d.times))
	zone := time.UTC
	offset := int32(0)
	for row, when := range d.times {
		if when.offset != offset {
			zone, offset = time.FixedZone("", int(when.offset)), when.offset
		}
		moments[row] = time.Unix(when.wall-int64(offset), int64(when.nanos)).In(zone)
	}
	return moments, nil
}
