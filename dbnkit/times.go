package dbnkit

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
)

// ParseTimes reads a column of dates or time stamps in any spelling that the verbs
// accept. A time without a zone is in UTC.
//
// Options: [Dates], [Seed].
func ParseTimes(data dataframe.DataFrame, column string, options ...Option) (moments []time.Time, err error) {
	err = begin("ParseTimes", forTimes, options, func(c *call) error {
		f, err := view(data, "the data")
		if err != nil {
			return err
		}
		at := slices.Index(data.Names(), column)
		if at < 0 {
			return fmt.Errorf("there is no column %q %s", column, phrase.Choices(column, "columns", data.Names()))
		}
		if f.Rows() > 0 {
			moments, err = timeline.Moments(&f[at], c.time.Settled.Dates)
		}
		return err
	})
	return moments, err
}
