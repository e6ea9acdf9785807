package plots

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
)

// An Option adjusts a plot. One that means nothing to the call is an error.
type Option struct {
	name  string
	apply func(*settings)
}

type settings struct {
	title, fontFile string
	sequence, time  string
	dateOrder       string
	only            []string
	node            string
	states, columns []string
	strips          []stripSource
	readings        []stripSource
	logY, overlay   bool
	levels          []float64
	levelled        bool // Levels was given
	ellipses        int
	// keysLead means that the frame starts with its key columns, as results do.
	keysLead bool
}

// Title sets the plot's title. Without it there is none, as in a paper.
func Title(text string) Option {
	return Option{"Title", func(s *settings) { s.title = text }}
}

// Font draws all text in the TrueType or OpenType font of the given file. PNG
// and PDF need it for scripts that the default font lacks, such as Chinese.
func Font(file string) Option {
	return Option{"Font", func(s *settings) { s.fontFile = file }}
}

// Sequence names the column that tells sequences apart.
func Sequence(column string) Option {
	return Option{"Sequence", func(s *settings) { s.sequence = column }}
}

// Time names the column for the horizontal axis: numbers, or dates or time stamps
// as dbnkit.ParseTimes reads them.
func Time(column string) Option {
	return Option{"Time", func(s *settings) { s.time = column }}
}

// Dates says whether a date such as 01/02/2024 is "day-first" or "month-first".
// It is needed only if no row settles that.
func Dates(order string) Option {
	return Option{"Dates", func(s *settings) { s.dateOrder = order }}
}

// Only draws just the named sequences, in the order given. Without it, all
// sequences are laid end to end.
func Only(sequences ...string) Option {
	return Option{"Only", func(s *settings) { s.only = append(s.only, sequences...) }}
}

// Overlay makes Lines draw all sequences over one time axis, as suits the chains of a
// posterior or sampled paths. Without it they are laid end to end.
func Overlay() Option {
	return Option{"Overlay", func(s *settings) { s.overlay = true }}
}

// Node chooses what to draw: a node, a column of a vector node, or the name of an
// expression. The default is the first in the frame.
func Node(name string) Option {
	return Option{"Node", func(s *settings) { s.node = name }}
}

// States chooses the states to draw, and their order. Path and Confusion draw
// every state that occurs, the named ones first.
func States(labels ...string) Option {
	return Option{"States", func(s *settings) { s.states = append(s.states, labels...) }}
}

// Columns chooses the numeric columns to draw as lines.
func Columns(names ...string) Option {
	return Option{"Columns", func(s *settings) { s.columns = append(s.columns, names...) }}
}

// Observations adds a strip above the plot for each named column of frame:
// coloured cells for labels, a small line for numbers. The frame must have the
// same rows as the result that is drawn.
func Observations(frame dataframe.DataFrame, column string, more ...string) Option {
	return Option{"Observations", func(s *settings) { s.strips = append(s.strips, columnsOf(frame, false, column, more)...) }}
}

// Readings draws the named columns of frame as dots on the plot's own axes; for
// Track, name x and y. The frame must have the same rows as the result that is drawn.
func Readings(frame dataframe.DataFrame, column string, more ...string) Option {
	return Option{"Readings", func(s *settings) { s.readings = append(s.readings, columnsOf(frame, false, column, more)...) }}
}

// Truth adds the true values, held in the named columns of frame: a dashed line to
// a plot of a continuous node, and otherwise a strip above the plot. For Track, name
// x and y. The frame must have the same rows as the result that is drawn.
func Truth(frame dataframe.DataFrame, column string, more ...string) Option {
	return Option{"Truth", func(s *settings) { s.strips = append(s.strips, columnsOf(frame, true, column, more)...) }}
}

func columnsOf(frame dataframe.DataFrame, truth bool, first string, more []string) (columns []stripSource) {
	for _, name := range append([]string{first}, more...) {
		columns = append(columns, stripSource{frame, name, truth})
	}
	return columns
}

// Levels chooses the probability within each band or ellipse, such as 0.5 and 0.95.
// A band lies between the result's matching quantiles if it has them. With no
// levels, only the means are drawn.
func Levels(levels ...float64) Option {
	return Option{"Levels", func(s *settings) { s.levels, s.levelled = append(s.levels, levels...), true }}
}

// levelsOr returns the chosen levels, or else the usual ones, the largest first.
func (s settings) levelsOr(usual ...float64) []float64 {
	if s.levelled {
		usual = s.levels
	}
	levels := slices.Compact(slices.Sorted(slices.Values(usual)))
	slices.Reverse(levels)
	return levels
}

// Ellipses chooses at how many steps, evenly spread, Track draws the uncertainty.
func Ellipses(n int) Option {
	return Option{"Ellipses", func(s *settings) { s.ellipses = n }}
}

// LogY makes the vertical axis logarithmic. A line runs off the bottom where
// its value is zero or negative.
func LogY() Option {
	return Option{"LogY", func(s *settings) { s.logY = true }}
}

// overTime lists the options of every plot with a time axis, then more.
func overTime(more ...string) []string {
	return append([]string{"Sequence", "Time", "Dates", "Only", "Observations", "Truth"}, more...)
}

func readOptions(opts []Option, accepted []string) (settings, error) {
	accepted = append([]string{"Title", "Font"}, accepted...)
	s := settings{ellipses: usualEllipses}
	for _, opt := range opts {
		if opt.apply == nil {
			return s, errors.New("an option is empty: make options with functions such as Title")
		}
		if !slices.Contains(accepted, opt.name) {
			return s, fmt.Errorf("option %s means nothing to this plot, which takes %s", opt.name, strings.Join(accepted, ", "))
		}
		opt.apply(&s)
	}
	if len(s.levels) > maxLevels || slices.ContainsFunc(s.levels, func(p float64) bool { return !(p > 0 && p < 1) }) {
		return s, fmt.Errorf("option Levels: give at most %d levels between 0 and 1, such as 0.95, not %v", maxLevels, s.levels)
	}
	if s.ellipses < 1 || s.ellipses > maxEllipses {
		return s, fmt.Errorf("option Ellipses: the number must be from 1 to %d, not %d; Levels() draws none", maxEllipses, s.ellipses)
	}
	return s, nil
}
