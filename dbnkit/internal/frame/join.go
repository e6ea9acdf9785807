package frame

import "slices"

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
		joined.Strings, joined.Bools = append(joined.Strings, c.Strings...), append(joined.Bools, c.Bools...)
	}
	return joined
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
