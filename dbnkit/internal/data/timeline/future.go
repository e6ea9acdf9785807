package timeline

import (
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// CheckFuture refuses a frame for the steps ahead whose time column, if it has one,
// does not rise. rows are those of each sequence. With exact, for a model that
// would take dt from the spacing, the times must also be those of FutureTimes.
func (t *Timeline) CheckFuture(future frame.Frame, rows [][]int, exact bool) error {
	rules := Rules{Time: "t", Gaps: Ignore, Literal: t.literal, Settled: Settled{Dates: t.settled.Dates}}
	if t.Time != nil {
		rules.Time = t.Time.Name
	}
	times := future.Find(rules.Time)
	if times == nil {
		return nil
	}
	keys := frame.Frame{*times}
	if t.Sequence != nil {
		if ids := future.FindLike(t.Sequence.Name); ids != nil {
			keys, rules.Sequence = append(keys, *ids), ids.Name
		}
	}
	if _, err := New(keys, rules); err != nil || !exact || t.Time == nil || t.consecutive {
		return err
	}
	continued := t.FutureTimes()
	for sequence := range rows {
		for k, row := range rows[sequence] {
			if want := continued.Text(sequence*t.Ahead + k); want != "" && want != times.Text(row) {
				return fmt.Errorf("%w; for other times, give the frame a \"dt\" column", times.Fault(row, "the new step is at %s, not %s", want, times.Text(row)))
			}
		}
	}
	return nil
}
