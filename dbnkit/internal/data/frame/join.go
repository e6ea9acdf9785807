package frame

import (
	"slices"

	"github.com/go-gota/gota/series"
)

// Join returns the cells of the columns in turn, under the last one's name. If
// they differ in kind, it holds them as text.
func Join(columns ...Column) Column {
	last := &columns[len(columns)-1]
	joined := Column{Name: last.Name, Kind: last.Kind}
	if slices.ContainsFunc(columns, func(c Column) bool { return c.Kind != last.Kind && c.Len() > 0 }) {
		joined = NewStrings(last.Name, 0)
		for i := range columns {
			for row := range columns[i].Len() {
				joined.Strings = append(joined.Strings, Cell[string]{Value: columns[i].Text(row)})
			}
		}
		return joined
	}
	for i := range columns {
		c := &columns[i]
		joined.Floats, joined.Ints = append(joined.Floats, c.Floats...), append(joined.Ints, c.Ints...)
		joined.Strings = append(joined.Strings, c.Strings...)
		joined.Bools = append(joined.Bools, c.Bools...)
	}
	return joined
}

// Append adds a cell of another column. If they differ in kind, c holds all as text, as with Join.
func (c *Column) Append(from *Column, row int) {
	if c.Kind != from.Kind && c.Len() == 0 {
		*c = Column{Name: c.Name, Kind: from.Kind}
	}
	switch {
	case c.Kind != from.Kind && c.Kind == series.String:
		c.Strings = append(c.Strings, Cell[string]{Value: from.Text(row)})
	case c.Kind != from.Kind:
		name := c.Name
		*c = Join(*c, from.Slice(row, row+1))
		c.Name = name
	case c.Kind == series.Int:
		c.Ints = append(c.Ints, from.Ints[row])
	case c.Kind == series.Float:
		c.Floats = append(c.Floats, from.Floats[row])
	case c.Kind == series.String:
		c.Strings = append(c.Strings, from.Strings[row])
	default:
		c.Bools = append(c.Bools, from.Bools[row])
	}
}

// Slice returns the rows from first to end, which share the column's storage.
func (c *Column) Slice(first, end int) Column {
	return Column{Name: c.Name, Kind: c.Kind,
		Floats: slice(c.Floats, first, end), Ints: slice(c.Ints, first, end), Strings: slice(c.Strings, first, end), Bools: slice(c.Bools, first, end)}
}

func slice[T any](cells []T, first, end int) []T {
	if len(cells) == 0 {
		return nil
	}
	return cells[first:end]
}
