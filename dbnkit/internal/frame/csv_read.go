package frame

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dbnkit/dbn/dbnkit/internal/task"
)

// ReadCSV reads a header and rows. A column is Int or Float if that loses
// nothing, and otherwise String.
func ReadCSV(r io.Reader) (Frame, error) {
	reader := csv.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	reader.ReuseRecord = true
	header, err := reader.Read()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the file is empty")
	} else if err != nil {
		return nil, err
	}
	names, err := columnNames(header)
	if err != nil {
		return nil, err
	}
	texts := make([][]string, len(names))
	previous, _ := reader.FieldPos(0)
	for row := 1; ; row++ {
		record, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF):
			return typed(names, texts)
		case errors.Is(err, csv.ErrFieldCount):
			return nil, fmt.Errorf("row %d has %d cells, and the header has %d", row, len(record), len(names))
		case err != nil:
			return nil, fmt.Errorf("row %d: %w", row, err)
		}
		line, _ := reader.FieldPos(0)
		if len(names) == 1 && line > previous+1 {
			return nil, fmt.Errorf("row %d is a blank line, which in a file of one column may be a missing value or only spacing; write NA there, or delete the line", row)
		}
		previous = line + strings.Count(record[0], "\n")
		for i, text := range record {
			texts[i] = append(texts[i], strings.TrimSpace(text))
		}
	}
}

func columnNames(header []string) ([]string, error) {
	var names []string
	for i, name := range header {
		if !utf8.ValidString(name) {
			return nil, errors.New("the header is not UTF-8 text; save the file as UTF-8")
		}
		if name = strings.TrimSpace(name); name == "" {
			name = fmt.Sprintf("column %d", i+1)
		}
		if slices.Contains(names, name) {
			return nil, fmt.Errorf("the header has two columns named %q", name)
		}
		names = append(names, name)
	}
	return names, nil
}

func typed(names []string, texts [][]string) (Frame, error) {
	f := make(Frame, len(names))
	return f, task.Parallel(len(names), func(i int) error {
		var ok bool
		if f[i], ok = asInts(names[i], texts[i]); ok {
			return nil
		}
		if f[i], ok = asFloats(names[i], texts[i]); ok {
			return nil
		}
		f[i] = Strings(names[i], texts[i])
		for row, text := range texts[i] {
			if f[i].Strings[row].NA = text == ""; !utf8.ValidString(text) {
				return f[i].Fault(row, "the cell is not UTF-8 text; save the file as UTF-8")
			}
		}
		return nil
	})
}

// isCode reports whether digits are an id such as 007, which a number would change.
func isCode(text string) bool {
	return len(text) > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9'
}

func asInts(name string, texts []string) (Column, bool) {
	c := NewInts(name, len(texts))
	for row, text := range texts {
		if x, err := strconv.Atoi(text); err == nil && !isCode(text) && text != "-0" {
			c.Ints[row].Value = x
		} else if spelling := slices.Index(missingSpellings, text); spelling >= 0 {
			c.Ints[row] = Cell[int]{spelled + spelling, true}
		} else {
			return c, false
		}
	}
	return c, true
}

func asFloats(name string, texts []string) (Column, bool) {
	c := NewFloats(name, len(texts))
	for row, text := range texts {
		x, ok := ParseNumber(text)
		switch {
		case ok && math.Abs(x) >= 1<<53 && !strings.ContainsAny(text, ".eE") && text != string(appendFloat(nil, x)):
			return c, false // a long id
		case ok && !isCode(text):
		case IsMissing(text):
			x = math.NaN()
		case text == "+Inf" || text == "-Inf":
			x, _ = strconv.ParseFloat(text, 64)
		default:
			return c, false
		}
		c.Floats[row] = FloatCell(x)
	}
	return c, true
}
