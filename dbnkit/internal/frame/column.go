package frame

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/phrase"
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

// Need returns the named column, or an error that lists the columns.
func (f Frame) Need(name string) (*Column, error) {
	if c := f.Find(name); c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("the data has no column %q %s", name, phrase.Choices(name, "columns", f.Names()))
}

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
	return Column{Name: name, Kind: series.Float, Floats: allocate[Cell[float64]](n)}
}

// NewInts returns a column of n zeros.
func NewInts(name string, n int) Column {
	return Column{Name: name, Kind: series.Int, Ints: allocate[Cell[int]](n)}
}

// NewStrings returns a column of n empty strings.
func NewStrings(name string, n int) Column {
	return Column{Name: name, Kind: series.String, Strings: allocate[Cell[string]](n)}
}

// Take returns a copy of the given rows, or of all if rows is nil.
func (c *Column) Take(rows []int) Column {
	return Column{c.Name, c.Kind, take(c.Floats, rows), take(c.Ints, rows), take(c.Strings, rows), take(c.Bools, rows)}
}

func take[T any](cells []T, rows []int) []T {
	if rows == nil || len(cells) == 0 {
		return slices.Clone(cells)
	}
	taken := make([]T, len(rows))
	for i, row := range rows {
		taken[i] = cells[row]
	}
	return taken
}

// missingSpellings are the texts that mean "unobserved", unless declared as labels.
var missingSpellings = []string{"", "NA", "NaN"}

// IsMissing reports whether text spells a missing value.
func IsMissing(text string) bool { return slices.Contains(missingSpellings, text) }

// A missing cell of an Int column that was read from a file remembers its
// spelling, as spelled plus its place in missingSpellings, because a model may
// declare "NA" as a label beside "1" and "2".
const spelled = math.MinInt

// Text returns a cell as a file would hold it: numbers in their shortest exact
// form, and missing values empty.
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
		}
	case series.Int:
		if cell := c.Ints[row]; !cell.NA {
			return strconv.AppendInt(dst, int64(cell.Value), 10)
		} else if cell.Value < spelled+len(missingSpellings) {
			return append(dst, missingSpellings[cell.Value-spelled]...)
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

// appendFloat keeps whole numbers, such as ids and times, free of exponents.
func appendFloat(dst []byte, x float64) []byte {
	if size := math.Abs(x); size >= 1 && size < 1e21 {
		return strconv.AppendFloat(dst, x, 'f', -1, 64)
	}
	return strconv.AppendFloat(dst, x, 'g', -1, 64)
}

// ParseNumber reads a decimal number. Unlike strconv, it refuses hexadecimal,
// underscores and words.
func ParseNumber(text string) (float64, bool) {
	for i := range len(text) {
		if b := text[i]; b > '9' && b != 'e' && b != 'E' {
			return 0, false
		}
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil
}

// Number returns a cell as a finite number, or NaN if it is missing.
func (c *Column) Number(row int) (float64, error) {
	switch c.Kind {
	case series.Float:
		if cell := c.Floats[row]; !cell.NA && math.IsInf(cell.Value, 0) {
			return 0, c.Fault(row, "%v is not a finite number", cell.Value)
		} else if !cell.NA {
			return cell.Value, nil
		}
	case series.Int:
		if cell := c.Ints[row]; !cell.NA {
			return float64(cell.Value), nil
		}
	case series.Bool:
		if cell := c.Bools[row]; !cell.NA && cell.Value {
			return 1, nil
		} else if !cell.NA {
			return 0, nil
		}
	case series.String:
		text := strings.TrimSpace(c.Text(row))
		if x, ok := ParseNumber(text); ok {
			return x, nil
		} else if !IsMissing(text) {
			return 0, c.Fault(row, "%.60q is not a finite number; a missing value is empty, NA or NaN", text)
		}
	}
	return math.NaN(), nil
}

// Fault returns an error about one cell.
func (c *Column) Fault(row int, format string, args ...any) error {
	return fmt.Errorf("column %q, row %d: %w", c.Name, row+1, fmt.Errorf(format, args...))
}

// RunEnd returns the first row after row whose cell differs from it.
func (c *Column) RunEnd(row int) int {
	return max(runEnd(c.Floats, row), runEnd(c.Ints, row), runEnd(c.Strings, row), runEnd(c.Bools, row))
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

// SetFloats copies row-major values, one a column, into the rows from first to end.
func (f Frame) SetFloats(first, end int, rows []float64, stride int) {
	for j := range f {
		cells, at := f[j].Floats[first:end], j
		for i := range cells {
			cells[i] = FloatCell(rows[at])
			at += stride
		}
	}
}
