package dbnkit

import "github.com/dbnkit/dbn/dbnkit/internal/data/timeline"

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
	return option("Dates", forTimes|forData, func(s *settings) { s.time.Settled.Dates = order }).among(order, timeline.DayFirst, timeline.MonthFirst)
}
