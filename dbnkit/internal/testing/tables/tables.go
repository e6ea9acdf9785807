// Package tables compares result frames in tests.
package tables

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

// Table is a frame as lines of CSV, with every bit of its numbers.
type Table []string

// Of returns the table of a frame, and panics on a frame that holds an error.
func Of(df dataframe.DataFrame) Table {
	var text strings.Builder
	dbnkit.Check(dbnkit.PrintCSV(&text, df))
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
}

// Rows returns the rows of a frame from first up to end.
func Rows(df dataframe.DataFrame, first, end int) dataframe.DataFrame {
	var indexes []int
	for i := first; i < end; i++ {
		indexes = append(indexes, i)
	}
	return df.Subset(indexes)
}

// Match names the first cell of want that got lacks. Numbers may differ by
// tolerance × (1 + |want|), and got may have further columns.
func Match(got, want Table, tolerance float64) error {
	if len(got) != len(want) {
		return fmt.Errorf("got %d rows, want %d", len(got)-1, len(want)-1)
	}
	gotNames := cells(got[0])
	wantNames := cells(want[0])
	for row := 1; row < len(want); row++ {
		gotCells := cells(got[row])
		for i, wantCell := range cells(want[row]) {
			column := slices.Index(gotNames, wantNames[i])
			if column < 0 {
				return fmt.Errorf("column %q is not among %q", wantNames[i], gotNames)
			}
			if !sameCell(gotCells[column], wantCell, tolerance) {
				return fmt.Errorf("row %d, column %q: got %q, want %q", row, wantNames[i], gotCells[column], wantCell)
			}
		}
	}
	return nil
}

func cells(line string) []string {
	record, err := csv.NewReader(strings.NewReader(line)).Read()
	dbnkit.Check(err)
	return record
}

func sameCell(got, want string, tolerance float64) bool {
	if got == want {
		return true
	}
	x, gotErr := strconv.ParseFloat(got, 64)
	y, wantErr := strconv.ParseFloat(want, 64)
	return gotErr == nil && wantErr == nil && Near(x, y, tolerance)
}

// Near reports whether got is within tolerance × (1 + |want|) of want. NaN is near nothing.
func Near(got, want, tolerance float64) bool {
	if math.IsInf(want, 0) {
		return got == want
	}
	return math.Abs(got-want) <= tolerance*(1+math.Abs(want))
}
