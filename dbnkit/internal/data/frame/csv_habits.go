package frame

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file knows the habits of two programs that write tables: Excel and R.

// sepLine is how a file tells Excel its separator.
var sepLine = regexp.MustCompile(`^"?sep=([\t;,|])"?[\t;,| ]*(\r|\n|$)`)

// spacedByR is the start of what write.table gives by default: quoted names, with spaces between the cells.
var spacedByR = regexp.MustCompile(`^"[^"\r\n]*"(( "[^"\r\n]*")+(\r|\n|$)|\r?\n"[^"\r\n]*" [^\s,;|])`)

// candidates returns the separators that a file may have, and the line from which to look for its header.
func candidates(text string, dialect Dialect) (separators []byte, from int) {
	separators = []byte{'\t', ';', ',', '|'}
	from = dialect.HeaderLine
	if match := sepLine.FindStringSubmatch(text); match != nil {
		separators = []byte(match[1])
		from = max(from, 2)
	} else if spacedByR.MatchString(text) {
		separators = []byte{' '}
	}
	if dialect.Separator != 0 {
		separators = []byte{dialect.Separator}
	}
	return separators, from
}

// hasRowNames recognises R's write.table, whose header has no cell above the names of the rows.
// Rows can be too long for other reasons, so the names must be quoted or count from 1.
func hasRowNames(lines []line, separator byte) bool {
	if len(lines) < 2 || lines[0].filled < len(lines[0].cells) {
		return false
	}
	header, rows := lines[0], lines[1:]
	names := map[string]bool{}
	quoted, counted, hasLast, hasPoint := header.quoted, true, false, false
	for i, row := range rows {
		if len(row.cells) != len(header.cells)+1 || names[row.cells[0]] {
			return false
		}
		names[row.cells[0]] = true
		quoted = quoted && row.quoted
		counted = counted && row.cells[0] == strconv.Itoa(i+1)
		hasLast = hasLast || row.cells[len(header.cells)] != ""
		hasPoint = hasPoint || slices.ContainsFunc(row.cells, hasDecimalPoint)
	}
	if !hasLast || couldBeHeader(rows) { // a separator ends each row, or the first line is a title
		return false
	}
	// Without a decimal point, the cell too many may come from a decimal comma.
	return quoted || counted && (separator != ',' || hasPoint)
}

func hasDecimalPoint(cell string) bool {
	_, isNumber := ParseNumber(cell)
	return isNumber && strings.Contains(cell, ".")
}

// withoutEmptyEnd cuts off the last lines while they are blank or hold only separators, as a spreadsheet leaves them.
func withoutEmptyEnd(text string, separator byte) string {
	bare := " " + string(separator)
	for text != "" {
		start := max(0, strings.LastIndexAny(text, "\r\n"))
		last := strings.TrimLeft(text[start:], "\r\n")
		if separator != noSeparator {
			last = strings.ReplaceAll(last, `""`, "") // in a file of one column, this is how pandas writes a missing value
		}
		if strings.Trim(last, bare) != "" {
			break
		}
		text = text[:start]
	}
	return text
}
