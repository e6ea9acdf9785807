package reshape

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// FromSlices makes a frame of names, each followed by its column.
func FromSlices(pairs []any) (frame.Frame, error) {
	if len(pairs) == 0 || len(pairs)%2 == 1 {
		return nil, errors.New("give a name and a slice for each column")
	}
	var f frame.Frame
	for pair := range slices.Chunk(pairs, 2) {
		name, _ := pair[0].(string)
		if name == "" || f.Find(name) != nil {
			return nil, fmt.Errorf("column %d needs a name of its own, and has %#.60v", len(f)+1, pair[0])
		}
		column, err := columnOf(name, pair[1])
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", name, err)
		}
		if f != nil && column.Len() != f.Rows() {
			return nil, fmt.Errorf("column %q has %d cells, and column %q has %d", name, column.Len(), f[0].Name, f.Rows())
		}
		f = append(f, column)
	}
	return f, nil
}

func columnOf(name string, cells any) (frame.Column, error) {
	switch cells := cells.(type) {
	case []float64:
		return frame.Floats(name, cells), nil
	case []int:
		return frame.Ints(name, cells), nil
	case []string:
		return frame.Strings(name, cells), nil
	case []bool:
		return columnOf(name, series.Bools(cells))
	case []time.Time:
		stamps := make([]string, len(cells))
		for i, when := range cells {
			stamps[i] = when.Format(time.RFC3339Nano)
		}
		return frame.Strings(name, stamps), nil
	case series.Series:
		f, err := frame.View(dataframe.New(cells)) // which copies it
		if err != nil {
			return frame.Column{}, err
		}
		f[0].Name = name
		return f[0], nil
	}
	return frame.Column{}, fmt.Errorf("it is a %T, and a column is a Gota series or a slice of float64, int, string, bool or time.Time", cells)
}

// Clean does to a frame what a dialect's Missing, AsText and Sequence do to a file.
func Clean(input frame.Frame, dialect frame.Dialect) (frame.Frame, error) {
	for _, name := range dialect.AsText {
		if _, err := input.Need(name); err != nil {
			return nil, fmt.Errorf("option AsText: %w", err)
		}
	}
	result := input.Take(nil)
	for i := range result {
		column := &result[i]
		empty(column, dialect.Missing)
		if slices.Contains(dialect.AsText, column.Name) || column.Kind == series.Float && dialect.IsSequence(column.Name) {
			*column = asText(column)
		}
	}
	return result, nil
}

// empty makes missing the cells that have one of the texts or, among numbers, its value.
func empty(column *frame.Column, texts []string) {
	if len(texts) == 0 {
		return
	}
	marks := frame.MarksOf(texts)
	isMarked := func(row int) bool {
		switch {
		case column.Kind == series.Float:
			return marks.HasFloat(column.Floats[row].Value)
		case column.Kind == series.Int && marks.HasInt(column.Ints[row].Value):
			return true
		}
		return slices.Contains(texts, strings.TrimSpace(column.Text(row)))
	}
	for row := range column.Len() {
		if isMarked(row) {
			column.SetMissing(row)
		}
	}
}

func asText(column *frame.Column) frame.Column {
	texts := frame.NewStrings(column.Name, column.Len())
	for row := range texts.Strings {
		text := column.Text(row)
		texts.Strings[row] = frame.Cell[string]{Value: text, NA: text == ""}
	}
	return texts
}
