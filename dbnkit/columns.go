package dbnkit

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
)

// Column reads a node, a component of a vector or an input from a column of
// another name. For a discrete node it also covers "column=state". Results keep
// the model's names.
func Column(name, column string) Option {
	return option("Column", forData, func(s *settings) {
		if s.columns.Columns == nil {
			s.columns.Columns = map[string]string{}
		}
		s.columns.Columns[name] = column
	}).requiring(name != "" && column != "", "a name is empty")
}

// Alias reads another spelling in a node's column, such as "Y", as one of its states.
func Alias(node, spelling, state string) Option {
	return option("Alias", forData, func(s *settings) {
		if s.columns.Aliases == nil {
			s.columns.Aliases = map[string]map[string]string{}
		}
		if s.columns.Aliases[node] == nil {
			s.columns.Aliases[node] = map[string]string{}
		}
		s.columns.Aliases[node][spelling] = state
	}).requiring(spelling != "", "the spelling is empty")
}

// Dates says whether a date such as 01/02/2024 is "day-first" or "month-first".
// It is needed only if no row settles that.
func Dates(order string) Option {
	return option("Dates", forTimes|forKeys|forData, func(s *settings) { s.time.Settled.Dates = order }).among(order, timeline.DayFirst, timeline.MonthFirst)
}

// Step rounds the times to multiples of a length, such as "1h", and makes the steps without a
// row unobserved. The units are w, d, h, m, s, ms, us and ns. If the times are numbers, so is
// the length. If most times lie midway between multiples, as at half past each hour, it rounds
// to the midpoints. Results keep the times as they were given.
func Step(length string) Option {
	step, err := timeline.ParseStep(length)
	return option("Step", forColumns|forLags, func(s *settings) { s.time.Step = step }).requiring(err == nil, "%v", err)
}

// Simultaneous reads rows with one time as readings of one moment, under a model that uses dt.
// Without it they are refused, since they may be several machines in one log.
func Simultaneous() Option {
	return option("Simultaneous", forColumns|forLags, func(s *settings) { s.time.Simultaneous = true })
}

// Literal names texts, such as "None" or "NA", that look like missing values and are
// states, classes or ids of sequences. A model's declared states need no such word.
func Literal(texts ...string) Option {
	return option("Literal", forColumns|forKeys|forClasses, func(s *settings) {
		s.columns.Literal = append(s.columns.Literal, texts...)
		s.time.Literal = s.columns.Literal
	}).requiring(!slices.Contains(texts, ""), "an empty cell is always missing")
}
