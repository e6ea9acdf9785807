package frame

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	sampleLines = 200 // that show how a file is laid out
	titleLines  = 50  // that may stand above the header
)

// layout is what the first lines tell about a file.
type layout struct {
	separator byte
	names     []string
	end       int  // of the header in the text
	keyed     bool // some column, such as the time, is filled in every true row
}

// line is one of the first lines, cut at one separator.
type line struct {
	cells       []string
	number, end int
	filled      int  // cells that are not empty
	quoted      bool // its first cell
}

// reading is one way to see the first lines as a table.
type reading struct {
	separator byte
	lines     []line // from the header on
	fit       int    // lines of the table's width, less a penalty for the others
}

// findLayout works on whole lines. It reports false until they include a row below the header.
func findLayout(text string, dialect Dialect) (layout, bool, error) {
	separators, from := candidates(text, dialect)
	best := reading{separator: noSeparator, lines: sample(text, noSeparator, from)}
	var fallback *reading
	for _, separator := range separators {
		lines := sample(text, separator, from)
		if hasRowNames(lines, separator) {
			lines[0].cells = slices.Insert(lines[0].cells, 0, "")
		}
		if r := readAsTable(lines, separator, dialect.HeaderLine > 0); r.fit > best.fit {
			best = r
		}
		if len(lines) > 0 && len(lines[0].cells) > 1 && (fallback == nil || len(lines[0].cells) > len(fallback.lines[0].cells)) {
			fallback = &reading{separator: separator, lines: lines}
		}
	}
	if best.fit == 0 && fallback != nil {
		best = *fallback // a ragged table: the first bad row will say so
	}
	full := len(best.lines) == sampleLines // so that more text would change nothing
	for best.separator == noSeparator && dialect.HeaderLine == 0 && len(best.lines) > 0 && strings.HasPrefix(best.lines[0].cells[0], "# ") {
		best.lines = best.lines[1:]
	}
	if len(best.lines) == 0 {
		return layout{}, full, errors.New("the file has no header; it is empty or cut short")
	}
	names, err := columnNames(best.lines)
	found := layout{separator: best.separator, names: names, end: best.lines[0].end}
	found.keyed = slices.ContainsFunc(names, dialect.isKey) || len(names) > 1 && hasDates(best.lines[1:])
	return found, len(best.lines) > 1, err
}

// sample returns the first lines that hold something.
func sample(text string, separator byte, from int) []line {
	var lines []line
	var spans []span
	for at, number := 0, 1; at < len(text) && len(lines) < sampleLines && (len(lines) < 3 || at-lines[0].end < 1<<16); {
		var err error
		l := line{number: number, quoted: text[at] == '"'}
		if spans, l.end, err = splitLine(spans[:0], text, at, separator); err != nil {
			break
		}
		for _, s := range spans[:min(len(spans), MaxColumns+1)] {
			cell := content(text[s.start:s.end])
			l.cells = append(l.cells, cell)
			if cell != "" {
				l.filled++
			}
		}
		if l.filled > 0 && number >= from {
			lines = append(lines, l)
		}
		next := pastBreak(text, l.end)
		at, number = next, number+countBreaks(text[at:next])
	}
	return lines
}

// readAsTable takes the table's shape from the later lines, and as its header
// the first line that could name so many columns.
func readAsTable(lines []line, separator byte, headerFirst bool) reading {
	if len(lines) == 0 {
		return reading{}
	}
	later := lines[len(lines)/2:]
	width := median(later, func(l line) int { return len(l.cells) })
	filled := median(later, func(l line) int { return l.filled })
	if width < 2 {
		return reading{}
	}
	if slices.ContainsFunc(later, func(l line) bool { return l.filled > 1 }) {
		filled = max(filled, 2)
	}
	fullest := slices.MaxFunc(later, func(a, b line) int { return a.filled - b.filled }).filled
	for i, l := range lines[:min(len(lines), titleLines)] {
		named := l.filled
		if l.cells[0] == "" && len(l.cells) > 1 && l.cells[1] != "" {
			named++ // an index column has no name
		}
		if !headerFirst && (named < filled || len(l.cells) < min(width, fullest) || len(l.cells) > width && l.cells[width] != "" || i > 0 && !couldBeHeader(lines[i:])) {
			continue
		}
		r := reading{separator: separator, lines: lines[i:]}
		for _, l := range r.lines {
			r.fit++
			if len(l.cells) < min(width, len(r.lines[0].cells)) || len(l.cells) < 2 || slices.ContainsFunc(l.cells, hasOddQuotes) {
				r.fit -= 2
			}
		}
		return r
	}
	return reading{}
}

func hasOddQuotes(cell string) bool { return strings.Count(cell, `"`)%2 == 1 }

func median(lines []line, measure func(line) int) int {
	values := make([]int, len(lines))
	for i, l := range lines {
		values[i] = measure(l)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// couldBeHeader reports whether the first line differs from a row of data: it
// has no number, and no cell that comes again below it.
func couldBeHeader(lines []line) bool {
	for i, cell := range lines[0].cells {
		if _, isNumber := ParseNumber(strings.Replace(cell, ",", ".", 1)); isNumber || datePattern.MatchString(cell) {
			return false
		}
		if cell != "" && slices.ContainsFunc(lines[1:], func(l line) bool { return i < len(l.cells) && l.cells[i] == cell }) {
			return false
		}
	}
	return true
}

var datePattern = regexp.MustCompile(`^(\d{4}[-/年]\d|\d{1,4}[-/.]\d\d?[-/.]\d|\d\d?[- ][A-Z][a-z]+[- ]\d\d|\d{4}[- ]?[QqMmW]\d|Q\d[- ]\d{4}|(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[- ]\d\d)`)

// hasDates reports whether some column has a date in every row.
func hasDates(rows []line) bool {
	for i := 0; len(rows) > 0 && i < len(rows[0].cells); i++ {
		if !slices.ContainsFunc(rows, func(l line) bool { return i >= len(l.cells) || !datePattern.MatchString(l.cells[i]) }) {
			return true
		}
	}
	return false
}

// columnNames reads the header, without the empty columns that a spreadsheet leaves at its end.
func columnNames(lines []line) ([]string, error) {
	header := lines[0].cells
	if len(header) > MaxColumns {
		return nil, fmt.Errorf("the header has more than %d columns, which is the limit", MaxColumns)
	}
	for last := len(header) - 1; !slices.ContainsFunc(lines, func(l line) bool { return last < len(l.cells) && l.cells[last] != "" }); last-- {
		header = header[:last]
	}
	names, seen := make([]string, len(header)), map[string]bool{}
	for i, name := range header {
		if !utf8.ValidString(name) || strings.Contains(name, "\x00") {
			return nil, errors.New("the header " + encodingAdvice)
		}
		if name == "" {
			name = fmt.Sprintf("column %d", i+1)
		}
		if seen[name] {
			return nil, fmt.Errorf("the header, on line %d, has two columns named %.60q", lines[0].number, name)
		}
		names[i], seen[name] = strings.Clone(name), true
	}
	return names, nil
}
