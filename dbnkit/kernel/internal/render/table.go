package render

import (
	"fmt"
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"
)

// A table beyond these sizes shows only its ends.
const (
	maxRows, endRows           = 20, 5
	maxEstimates, endEstimates = 200, 50
	maxColumns, endColumns     = 20, 8
	maxCellLength              = 200
	maxUnbrokenLength          = 40 // longer text wraps
)

const (
	ellipsis = "…"
	missing  = "NA"
)

// table reads only the cells that it shows, so its size costs nothing.
type table struct {
	rows  int
	names []string
	// cell returns a float64, an int, a string, or nil for a missing value.
	cell func(row, column int) any
}

func frameTable(frame dataframe.DataFrame) table {
	return table{frame.Nrow(), frame.Names(), func(row, column int) any { return frame.Elem(row, column).Val() }}
}

// filledColumns is frameTable without the columns that have only empty text.
func filledColumns(frame dataframe.DataFrame) table {
	var kept []int
	var names []string
	for column, name := range frame.Names() {
		for row := range frame.Nrow() {
			if frame.Elem(row, column).Val() != "" {
				kept, names = append(kept, column), append(names, name)
				break
			}
		}
	}
	return table{frame.Nrow(), names, func(row, column int) any { return frame.Elem(row, kept[column]).Val() }}
}

func seriesTable(s series.Series) table {
	return table{s.Len(), []string{s.Name}, func(row, _ int) any { return s.Val(row) }}
}

func matrixTable(m mat.Matrix) table {
	rows, columns := m.Dims()
	names := make([]string, columns)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return table{rows, names, func(row, column int) any { return m.At(row, column) }}
}

// rowsTable shows cells that are at hand.
func rowsTable(names []string, rows [][]any) table {
	return table{len(rows), names, func(row, column int) any { return rows[row][column] }}
}

// column is the text of a shown column: its name, then its cells.
type column struct {
	texts []string
	words bool // aligned left
}

func (t table) part() part { return t.upTo(maxRows, endRows) }

// estimates is part for a table whose every row matters.
func (t table) estimates() part { return t.upTo(maxEstimates, endEstimates) }

func (t table) upTo(limit, end int) part {
	rows := shown(t.rows, limit, end)
	var columns []column
	for _, c := range shown(len(t.names), maxColumns, endColumns) {
		columns = append(columns, t.column(c, rows))
	}
	result := part{html: tableHTML(columns, len(rows)), text: tableText(columns, len(rows))}
	if t.rows == 0 || t.rows > limit || len(t.names) > maxColumns {
		size := paragraph(count(t.rows, "row") + " × " + count(len(t.names), "column"))
		result = part{html: result.html + "\n" + size.html, text: result.text + "\n" + size.text}
	}
	return result
}

// gap stands, among the shown indices, for those left out.
const gap = -1

func shown(n, limit, end int) []int {
	var indices []int
	for i := 0; i < n; i++ {
		if n > limit && i == end {
			indices, i = append(indices, gap), n-end
		}
		indices = append(indices, i)
	}
	return indices
}

func (t table) column(c int, rows []int) column {
	if c == gap {
		return column{texts: strings.Split(strings.Repeat(ellipsis, len(rows)+1), "")}
	}
	cells := make([]any, len(rows))
	for i, row := range rows {
		if row != gap {
			cells[i] = t.cell(row, c)
		}
	}
	decimals := decimalsFor(cells)
	shown := column{texts: []string{oneLine(t.names[c])}}
	for i, cell := range cells {
		text := ellipsis
		if rows[i] != gap {
			text = formatCell(cell, decimals)
		}
		_, isWord := cell.(string)
		shown.texts, shown.words = append(shown.texts, text), shown.words || isWord
	}
	return shown
}

func formatCell(cell any, decimals int) string {
	switch cell := cell.(type) {
	case nil:
		return missing
	case float64:
		return formatNumber(cell, decimals)
	}
	return oneLine(fmt.Sprint(cell))
}

// oneLine makes control characters visible and cuts long text.
func oneLine(text string) string {
	var line strings.Builder
	length := 0
	for _, r := range text {
		length++
		if length > maxCellLength {
			return line.String() + ellipsis
		}
		if unicode.IsControl(r) {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}

func tableHTML(columns []column, rows int) string {
	line := func(row int, tag string) string {
		cells := ""
		for _, column := range columns {
			style := ""
			if utf8.RuneCountInString(column.texts[row]) > maxUnbrokenLength && column.words {
				style = ` style="text-align:left;white-space:normal;min-width:20em"`
			} else if column.words {
				style = ` style="text-align:left"`
			}
			cells += fmt.Sprintf("<%s%s>%s</%[1]s>", tag, style, html.EscapeString(column.texts[row]))
		}
		return `<tr style="text-align:right">` + cells + "</tr>"
	}
	lines := []string{`<table class="dataframe">`, "<thead>" + line(0, "th") + "</thead>", "<tbody>"}
	for row := 1; row <= rows; row++ {
		lines = append(lines, line(row, "td"))
	}
	return strings.Join(lines, "\n") + "\n</tbody></table>"
}

func tableText(columns []column, rows int) string {
	lines := make([]string, rows+1)
	for _, column := range columns {
		width := 0
		for _, text := range column.texts {
			width = max(width, utf8.RuneCountInString(text))
		}
		if column.words {
			width = -width
		}
		for row, text := range column.texts {
			lines[row] += fmt.Sprintf("%*s  ", width, text)
		}
	}
	for row := range lines {
		lines[row] = strings.TrimRight(lines[row], " ")
	}
	return strings.Join(lines, "\n")
}
