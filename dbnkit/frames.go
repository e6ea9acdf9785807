package dbnkit

import (
	"fmt"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/reshape"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
)

// NewFrame makes a frame from names, each followed by its column: a Gota series, or
// a slice of float64, int, string, bool or time.Time. NaN and "" are missing.
func NewFrame(namesAndColumns ...any) (dataframe.DataFrame, error) {
	f, err := reshape.FromSlices(namesAndColumns)
	if err != nil {
		err = fmt.Errorf("NewFrame: %w", err)
	}
	return deliver(f, err)
}

// Derive returns obs with a column that a formula computes from the others, such as
// "100*log(price/price[t-1])". It replaces any column of the same name.
//
// A lag counts the steps that the verbs would see, within one sequence, and is missing
// where there is no row so far back. The formula may use dt, NA for a missing value, and
// comparisons such as sky == 'clear'. A result is missing if a cell that it needs is;
// any other result that is no finite number is an error.
//
// Options: [Dates], [Gaps], [Ignore], [Literal], [Seed], [Sequence], [Simultaneous], [Step], [Time].
func Derive(obs dataframe.DataFrame, name, formula string, options ...Option) (dataframe.DataFrame, error) {
	return transform("Derive", forKeys|forLags, obs, options, func(c *call) (frame.Frame, error) {
		return reshape.Derive(c.input, name, formula, c.time, c.columns.Ignore)
	})
}

// Sort orders the rows by sequence, and within each from the oldest to the newest, in
// any spelling of time that the verbs read. Gota's Arrange sorts dates as text.
//
// Options: [Dates], [Literal], [Seed], [Sequence], [Time].
func Sort(obs dataframe.DataFrame, options ...Option) (dataframe.DataFrame, error) {
	return transform("Sort", forKeys, obs, options, func(c *call) (frame.Frame, error) {
		rows, err := timeline.Sorted(c.input, c.time)
		if err != nil {
			return nil, err
		}
		return c.input.Take(rows), nil
	})
}

// SplitAt returns the rows before a time, and the rest. The time is a number if the
// column's are, and otherwise a date in any spelling, such as "2015", "2015Q3" or
// "2015-06-30 12:00". Without a time column, time counts from 1 in each sequence,
// unless some column holds dates.
//
// Options: [Dates], [Literal], [Seed], [Sequence], [Time].
func SplitAt(obs dataframe.DataFrame, time string, options ...Option) (before, rest dataframe.DataFrame, err error) {
	return split("SplitAt", forKeys, obs, options, func(c *call) (reshape.Parts, error) { return reshape.SplitAt(c.input, time, c.time) })
}

// SplitSequences holds out a random share of the sequences, each whole.
//
// Options: [Dates], [Literal], [Seed], [Sequence], [Time].
func SplitSequences(obs dataframe.DataFrame, share float64, options ...Option) (kept, heldOut dataframe.DataFrame, err error) {
	return split("SplitSequences", forKeys, obs, options, func(c *call) (reshape.Parts, error) {
		return reshape.SplitSequences(c.input, share, c.time, task.Random(c.Seed, 0))
	})
}

// Describe returns a row for each column: its "type", its "count" of values, how many cells are
// "missing" and how many values "distinct", and for numbers "mean", "sd", "min", "q25",
// "median", "q75" and "max". Unlike Gota's Describe, it skips the missing cells.
func Describe(obs dataframe.DataFrame) (dataframe.DataFrame, error) {
	return transform("Describe", 0, obs, nil, func(c *call) (frame.Frame, error) { return reshape.Describe(c.input), nil })
}

// Clean applies [Missing] and [AsText] to a frame that did not come from [ReadCSV].
// A sequence column of floats becomes text.
//
// Options: [AsText], [Missing], [Seed], [Sequence], [Time].
func Clean(obs dataframe.DataFrame, options ...Option) (dataframe.DataFrame, error) {
	return transform("Clean", forCells, obs, options, func(c *call) (frame.Frame, error) { return reshape.Clean(c.input, c.dialect()) })
}

// onFrame runs the body of a call that has a frame and no model.
func onFrame(name string, kind callKind, obs dataframe.DataFrame, options []Option, body func(*call) error) error {
	return begin(name, kind, options, func(c *call) (err error) {
		c.input, err = view(obs, "the data")
		if err != nil {
			return err
		}
		return body(c)
	})
}

func transform(name string, kind callKind, obs dataframe.DataFrame, options []Option, body func(*call) (frame.Frame, error)) (dataframe.DataFrame, error) {
	var result frame.Frame
	err := onFrame(name, kind, obs, options, func(c *call) (err error) {
		result, err = body(c)
		return err
	})
	return deliver(result, err)
}

func split(name string, kind callKind, obs dataframe.DataFrame, options []Option, body func(*call) (reshape.Parts, error)) (kept, heldOut dataframe.DataFrame, err error) {
	var parts reshape.Parts
	err = onFrame(name, kind, obs, options, func(c *call) (err error) {
		parts, err = body(c)
		return err
	})
	kept, _ = deliver(parts.Kept, err)
	heldOut, err = deliver(parts.HeldOut, err)
	return kept, heldOut, err
}
