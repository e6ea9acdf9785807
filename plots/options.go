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
	only            []string
	node            string
	states, columns []string
	strips          []stripSource
	logY            bool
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

// Time names the column for the horizontal axis: numbers, ISO dates or RFC 3339
// time stamps.
func Time(column string) Option {
	return Option{"Time", func(s *settings) { s.time = column }}
}

// Only draws just the named sequences, in the order given. Without it, all
// sequences are laid end to end.
func Only(sequences ...string) Option {
	return Option{"Only", func(s *settings) { s.only = append(s.only, sequences...) }}
}

// Node chooses the node to draw. The default is the first in the frame.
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
	return Option{"Observations", func(s *settings) {
		for _, name := range append([]string{column}, more...) {
			s.strips = append(s.strips, stripSource{frame: frame, column: name})
		}
	}}
}

// Truth adds a strip above the plot for the true states, held in the named
// column of frame. The frame must have the same rows as the result that is drawn.
func Truth(frame dataframe.DataFrame, column string) Option {
	return Option{"Truth", func(s *settings) {
		s.strips = append(s.strips, stripSource{frame: frame, column: column, truth: true})
	}}
}

// LogY makes the vertical axis logarithmic. A line runs off the bottom where
// its value is zero or negative.
func LogY() Option {
	return Option{"LogY", func(s *settings) { s.logY = true }}
}

// overTime lists the options of every plot with a time axis, then more.
func overTime(more ...string) []string {
	return append([]string{"Sequence", "Time", "Only", "Observations", "Truth"}, more...)
}

func readOptions(opts []Option, accepted []string) (settings, error) {
	accepted = append([]string{"Title", "Font"}, accepted...)
	var s settings
	for _, opt := range opts {
		if opt.apply == nil {
			return s, errors.New("an option is empty: make options with functions such as Title")
		}
		if !slices.Contains(accepted, opt.name) {
			return s, fmt.Errorf("option %s means nothing to this plot, which takes %s", opt.name, strings.Join(accepted, ", "))
		}
		opt.apply(&s)
	}
	return s, nil
}
