package dbnkit

import (
	"time"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
)

// ParseTimes reads a column of dates or time stamps in any spelling that the verbs
// accept. A time without a zone is in UTC.
//
// Options: [Dates], [Seed].
func ParseTimes(data dataframe.DataFrame, column string, options ...Option) (moments []time.Time, err error) {
	err = onFrame("ParseTimes", forTimes, data, options, func(c *call) error {
		times, err := c.input.Need(column)
		if err == nil && times.Len() > 0 {
			moments, err = timeline.Moments(times, c.time.Settled.Dates)
		}
		return err
	})
	return moments, err
}
