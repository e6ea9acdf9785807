package parquetfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // Windows and small containers have no zones of their own

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// pandasNotes is what pandas keeps in a file's metadata because Parquet has no place for it.
type pandasNotes struct {
	Indexes []json.RawMessage `json:"index_columns"`
	Columns []struct {
		Name     string `json:"field_name"`
		Metadata struct{ Timezone string }
	}
}

// readPandasNotes returns no notes for a file that another program wrote.
func readPandasNotes(file *parquet.File) (notes pandasNotes) {
	text, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &notes)
	return notes
}

// zone returns the time zone of a column, in which local midnights stay a day apart.
func (n pandasNotes) zone(column string) (*time.Location, error) {
	for _, c := range n.Columns {
		if c.Name != column {
			continue
		}
		if fixed, err := time.ParseInLocation("Z07:00", c.Metadata.Timezone, time.UTC); err == nil {
			return fixed.Location(), nil
		}
		zone, err := time.LoadLocation(c.Metadata.Timezone)
		if err != nil {
			return nil, fmt.Errorf("%w; save the times in UTC", err)
		}
		return zone, nil
	}
	return time.UTC, nil
}

// holdsDates reports whether pandas wrote a column of time stamps that are all at midnight. That is how
// it holds dates, and its CSV shows them as dates. As time stamps they would put dt in seconds.
func (n pandasNotes) holdsDates(column *parquet.Column, unit format.TimeUnit, groups []parquet.RowGroup) bool {
	if n.Columns == nil {
		return false
	}
	ticksADay := int64(24 * time.Hour / unit.Value.Duration())
	hasTimeOfDay := func(v parquet.Value) bool { return !v.IsNull() && v.Int64()%ticksADay != 0 }
	for _, group := range groups {
		err := eachBatch(group.ColumnChunks()[column.Index()], func(values []parquet.Value) error {
			if slices.ContainsFunc(values, hasTimeOfDay) {
				return errors.New("it holds time stamps")
			}
			return nil
		})
		if err != nil { // reading the column reports any damage
			return false
		}
	}
	return true
}

// rangeIndex is an index of evenly spaced integers, which pandas does not store as a column.
type rangeIndex struct {
	Name        string
	Start, Step int
}

// namedRange returns nil unless the index is a range with a name of its own, such as a column of years.
func (n pandasNotes) namedRange() *rangeIndex {
	var index rangeIndex
	if len(n.Indexes) != 1 || json.Unmarshal(n.Indexes[0], &index) != nil || index.Name == "" {
		return nil
	}
	for _, c := range n.Columns {
		if c.Name == index.Name {
			return nil
		}
	}
	return &index
}

func (r *rangeIndex) column(first, rows int) frame.Column {
	column := frame.NewInts(r.Name, rows)
	for i := range column.Ints {
		column.Ints[i].Value = r.Start + (first+i)*r.Step
	}
	return column
}
