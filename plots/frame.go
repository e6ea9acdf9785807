package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

// source reads the columns of a caller's frame without copying or changing it.
type source struct {
	frame dataframe.DataFrame
	role  string // what errors call the frame
	names []string
	types []series.Type
}

func newSource(role string, frame dataframe.DataFrame) (source, error) {
	if frame.Err != nil {
		return source{}, fmt.Errorf("the %s frame holds an error: %w", role, frame.Err)
	}
	if frame.Nrow() == 0 {
		return source{}, fmt.Errorf("the %s frame has no rows", role)
	}
	return source{frame, role, frame.Names(), frame.Types()}, nil
}

func (s source) has(name string) bool { return slices.Contains(s.names, name) }

func (s source) index(name string) (int, error) {
	i := slices.Index(s.names, name)
	if i < 0 {
		return 0, fmt.Errorf("the %s frame has no column %q; it has %s", s.role, name, list(s.names))
	}
	return i, nil
}

func (s source) cellError(row, col int, cause string) error {
	return fmt.Errorf("the %s frame, column %q, row %d: %q %s", s.role, s.names[col], row+1, label(s.frame.Elem(row, col)), cause)
}

// numbers reads a column, with NaN where a cell is missing.
func (s source) numbers(name string) ([]float64, error) {
	col, err := s.index(name)
	if err != nil {
		return nil, err
	}
	values := make([]float64, s.frame.Nrow())
	for row := range values {
		cell := s.frame.Elem(row, col)
		if s.types[col] != series.String {
			values[row] = cell.Float()
		} else if missing(cell) {
			values[row] = math.NaN()
		} else if values[row], err = strconv.ParseFloat(cell.String(), 64); err != nil {
			return nil, s.cellError(row, col, "is not a number")
		}
	}
	return values, nil
}

// firstText is the first cell of a column that is not missing.
func (s source) firstText(col int) string {
	for row := range s.frame.Nrow() {
		if cell := s.frame.Elem(row, col); !missing(cell) {
			return label(cell)
		}
	}
	return ""
}

// looksNumeric also holds for a column that one stray cell has turned to text,
// so that reading it names that cell.
func (s source) looksNumeric(col int) bool {
	if s.types[col] == series.Float {
		return true
	}
	_, err := strconv.ParseFloat(s.firstText(col), 64)
	return err == nil
}

// categories is a column of labels: a code a row, which is noLabel where the
// cell is missing and otherwise an index into labels.
type categories struct {
	labels []string
	codes  []int
}

const noLabel = -1

// categories reads a column, listing its labels in order of first appearance.
func (s source) categories(name string) (categories, error) {
	col, err := s.index(name)
	if err != nil {
		return categories{}, err
	}
	c := categories{codes: make([]int, s.frame.Nrow())}
	seen := map[string]int{}
	for row := range c.codes {
		cell := s.frame.Elem(row, col)
		if missing(cell) {
			c.codes[row] = noLabel
			continue
		}
		txt := label(cell)
		code, ok := seen[txt]
		if !ok {
			code = len(c.labels)
			seen[txt] = code
			c.labels = append(c.labels, txt)
		}
		c.codes[row] = code
	}
	return c, nil
}

// inUse drops the labels that no row has.
func (c categories) inUse() categories {
	used := make([]bool, len(c.labels))
	var labels []string
	for _, code := range c.codes {
		if code != noLabel && !used[code] {
			used[code], labels = true, append(labels, c.labels[code])
		}
	}
	return c.recode(labels)
}

// recode renumbers the rows for a new list of labels, which must hold those in use.
func (c categories) recode(labels []string) categories {
	position := positions(labels)
	renumber := make([]int, len(c.labels))
	for i, name := range c.labels {
		renumber[i] = position[name]
	}
	codes := slices.Clone(c.codes)
	for row, code := range codes {
		if code != noLabel {
			codes[row] = renumber[code]
		}
	}
	return categories{labels, codes}
}

func positions(names []string) map[string]int {
	position := make(map[string]int, len(names))
	for i, name := range names {
		position[name] = i
	}
	return position
}

// ordered lists first, then the other labels sorted with s2 before s10.
func ordered(first, labels []string) []string {
	rest := slices.SortedFunc(slices.Values(labels), func(a, b string) int {
		stemA, stemB := strings.TrimRight(a, "0123456789"), strings.TrimRight(b, "0123456789")
		return cmp.Or(cmp.Compare(stemA, stemB), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(first, rest), func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

func missing(cell series.Element) bool {
	if cell.IsNA() {
		return true
	}
	return cell.Type() == series.String && slices.Contains([]string{"", "NA", "NaN"}, cell.String())
}

// label is a cell as text. Gota's own would write the label 1.0 as 1.000000.
func label(cell series.Element) string {
	if cell.Type() == series.Float {
		return strconv.FormatFloat(cell.Float(), 'f', -1, 64)
	}
	return cell.String()
}

// list quotes names for an error message.
func list(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%q", names)
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
