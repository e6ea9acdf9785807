package frame

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-gota/gota/series"
	"golang.org/x/text/unicode/norm"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Frame is a list of columns of one length.
type Frame []Column

// Column holds its cells in the slice that Kind selects.
type Column struct {
	Name    string
	Kind    series.Type
	Floats  []Cell[float64]
	Ints    []Cell[int]
	Strings []Cell[string]
	Bools   []Cell[bool]
	// Numbering, if set, gives each row's place in a longer stream, for messages.
	Numbering func(row int) int
}

// Rows returns the number of rows.
func (f Frame) Rows() int {
	if len(f) == 0 {
		return 0
	}
	return f[0].Len()
}

// Names returns the names of the columns.
func (f Frame) Names() []string {
	names := make([]string, len(f))
	for i := range f {
		names[i] = f[i].Name
	}
	return names
}

// Find returns the named column, or nil.
func (f Frame) Find(name string) *Column {
	for i := range f {
		if f[i].Name == name {
			return &f[i]
		}
	}
	return nil
}

// FindLike returns the named column, or else the only one whose name folds alike, or nil.
func (f Frame) FindLike(name string) *Column {
	if c := f.Find(name); c != nil {
		return c
	}
	var found *Column
	for i := range f {
		if !SameName(f[i].Name, name) {
			continue
		} else if found != nil {
			return nil
		}
		found = &f[i]
	}
	return found
}

// Need returns the named column, or an error that lists the columns.
func (f Frame) Need(name string) (*Column, error) {
	if c := f.Find(name); c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("the data has no column %q %s%s", name, phrase.Choices(name, "columns", f.Names()), f.headerHint(name))
}

// headerHint notices a name among the first rows, as when a title was taken for the header.
func (f Frame) headerHint(name string) string {
	for i := range f {
		for row, cell := range f[i].Strings[:min(len(f[i].Strings), titleLines)] {
			if SameName(cell.Value, name) {
				return fmt.Sprintf("; row %d holds that name, so if the header is there, give its line in the file with HeaderLine (--header-line)", f[i].RowNumber(row))
			}
		}
	}
	return ""
}

// Fold makes equal the texts that differ only in letter case, in spaces, or in how accents are encoded.
func Fold(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return strings.ToLower(norm.NFC.String(strings.Join(strings.Fields(text), " ")))
		}
	}
	return strings.ToLower(strings.TrimSpace(text))
}

// SameName reports whether two names fold alike. T, often a temperature, is never the time t.
func SameName(a, b string) bool { return a == b || a != "t" && b != "t" && Fold(a) == Fold(b) }

// Len returns the number of cells.
func (c *Column) Len() int { return len(c.Floats) + len(c.Ints) + len(c.Strings) + len(c.Bools) }

// FloatCell marks NaN as missing, as Gota does.
func FloatCell(x float64) Cell[float64] { return Cell[float64]{x, math.IsNaN(x)} }

// Floats returns a column with the given values.
func Floats(name string, values []float64) Column {
	c := NewFloats(name, len(values))
	for i, x := range values {
		c.Floats[i] = FloatCell(x)
	}
	return c
}

// Ints returns a column with the given values.
func Ints(name string, values []int) Column {
	c := NewInts(name, len(values))
	for i, x := range values {
		c.Ints[i].Value = x
	}
	return c
}

// Strings returns a column with the given values.
func Strings(name string, values []string) Column {
	c := NewStrings(name, len(values))
	for i, x := range values {
		c.Strings[i].Value = x
	}
	return c
}

// NewFloats returns a column of n zeros.
func NewFloats(name string, n int) Column {
	return Column{Name: name, Kind: series.Float, Floats: simd.Allocate[Cell[float64]](n)}
}

// NewInts returns a column of n zeros.
func NewInts(name string, n int) Column {
	return Column{Name: name, Kind: series.Int, Ints: simd.Allocate[Cell[int]](n)}
}

// NewStrings returns a column of n empty strings.
func NewStrings(name string, n int) Column {
	return Column{Name: name, Kind: series.String, Strings: simd.Allocate[Cell[string]](n)}
}

// Take returns a copy of the given rows, or of all if rows is nil.
func (c *Column) Take(rows []int) Column {
	return Column{c.Name, c.Kind, take(c.Floats, rows), take(c.Ints, rows), take(c.Strings, rows), take(c.Bools, rows), nil}
}

func take[T any](cells []T, rows []int) []T {
	if len(cells) == 0 {
		return nil
	}
	if rows == nil {
		taken := simd.Allocate[T](len(cells))
		copy(taken, cells)
		return taken
	}
	taken := simd.Allocate[T](len(rows))
	for i, row := range rows {
		taken[i] = cells[row]
	}
	return taken
}

// Text returns a cell as a file would hold it: numbers in their shortest exact
// form, and missing values empty or as their file spelled them.
func (c *Column) Text(row int) string {
	if c.Kind == series.String && !c.Strings[row].NA {
		return c.Strings[row].Value
	}
	return string(c.AppendText(nil, row))
}

// AppendText appends Text(row) to dst.
func (c *Column) AppendText(dst []byte, row int) []byte {
	switch c.Kind {
	case series.Float:
		if cell := c.Floats[row]; !cell.NA && !math.IsNaN(cell.Value) {
			return appendFloat(dst, cell.Value)
		} else if spelling := math.Float64bits(cell.Value) - spelledFloat; spelling < uint64(len(missingSpellings)) {
			return append(dst, missingSpellings[spelling]...)
		}
	case series.Int:
		if cell := c.Ints[row]; !cell.NA {
			return strconv.AppendInt(dst, int64(cell.Value), 10)
		} else if cell.Value < spelledInt+len(missingSpellings) {
			return append(dst, missingSpellings[cell.Value-spelledInt]...)
		}
	case series.String:
		if cell := c.Strings[row]; !cell.NA {
			return append(dst, cell.Value...)
		}
	case series.Bool:
		if cell := c.Bools[row]; !cell.NA {
			return strconv.AppendBool(dst, cell.Value)
		}
	}
	return dst
}

// Fault returns an error about one cell.
func (c *Column) Fault(row int, format string, args ...any) error {
	return fmt.Errorf("column %q, row %d: %w", c.Name, c.RowNumber(row), fmt.Errorf(format, args...))
}

// RowNumber returns the number, from 1, by which messages know a row.
func (c *Column) RowNumber(row int) int {
	if c.Numbering != nil {
		row = c.Numbering(row)
	}
	return row + 1
}

// RunEnd returns the first row after row whose cell differs from it.
func (c *Column) RunEnd(row int) int {
	switch c.Kind {
	case series.Int:
		return runEnd(c.Ints, row)
	case series.String:
		return runEnd(c.Strings, row)
	}
	return max(runEnd(c.Floats, row), runEnd(c.Bools, row))
}

func runEnd[T comparable](cells []Cell[T], row int) int {
	end := row + 1
	for end < len(cells) && cells[end] == cells[row] {
		end++
	}
	return end
}

// SetMissing empties a cell of a column that the caller owns.
func (c *Column) SetMissing(row int) {
	switch c.Kind {
	case series.Float:
		c.Floats[row] = FloatCell(math.NaN())
	case series.Int:
		c.Ints[row] = Cell[int]{NA: true}
	case series.String:
		c.Strings[row] = Cell[string]{NA: true}
	case series.Bool:
		c.Bools[row] = Cell[bool]{NA: true}
	}
}

// Take returns a copy of the given rows, or of all if rows is nil.
func (f Frame) Take(rows []int) Frame {
	taken := make(Frame, len(f))
	for i := range f {
		taken[i] = f[i].Take(rows)
	}
	return taken
}

// CompareLabels puts numbers in order of value, and then the rest alphabetically.
func CompareLabels(a, b string) int {
	x, aIsNumber := ParseNumber(a)
	y, bIsNumber := ParseNumber(b)
	switch {
	case aIsNumber && !bIsNumber:
		return -1
	case bIsNumber && !aIsNumber:
		return 1
	}
	return cmp.Or(cmp.Compare(x, y), strings.Compare(a, b))
}
