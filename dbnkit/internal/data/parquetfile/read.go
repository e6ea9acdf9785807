// Package parquetfile reads and writes frames as flat Parquet tables.
package parquetfile

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// Reader reads a file by row groups.
type Reader struct {
	groups []parquet.RowGroup // that are still to come
	fields []field
	index  *rangeIndex
	rows   int // already returned
}

// Open reads a file's footer.
func Open(source io.ReaderAt, size int64) (_ *Reader, err error) {
	defer blameFile(&err)
	file, err := parquet.OpenFile(source, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("it is no Parquet file, or is cut short: %w", err)
	}
	notes := readPandasNotes(file)
	r := &Reader{groups: file.RowGroups(), index: notes.namedRange()}
	for _, column := range file.Root().Columns() {
		f, err := newField(column, notes, r.groups)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", column.Name(), err)
		}
		r.fields = append(r.fields, f)
	}
	header, err := r.read(nil)
	if err != nil {
		return nil, err
	}
	if len(header) == 0 || len(slices.Compact(slices.Sorted(slices.Values(header.Names())))) < len(header) {
		return nil, errors.New("the table has no columns, or two of one name")
	}
	return r, nil
}

// blameFile turns the library's panic at a damaged file into an error.
func blameFile(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	}
}

// Next returns the next row group that has rows, and then io.EOF.
func (r *Reader) Next() (frame.Frame, error) {
	for len(r.groups) > 0 {
		f, err := r.read(r.groups[:1])
		r.groups = r.groups[1:]
		if err != nil || f.Rows() > 0 {
			return f, err
		}
	}
	return nil, io.EOF
}

// Rest returns all the rows that Next has not.
func (r *Reader) Rest() (frame.Frame, error) {
	groups := r.groups
	r.groups = nil
	return r.read(groups)
}

func (r *Reader) read(groups []parquet.RowGroup) (frame.Frame, error) {
	rows := 0.0
	for _, group := range groups {
		rows += float64(group.NumRows())
	}
	if cells := rows * float64(len(r.fields)); cells > frame.MaxCells || cells < 0 {
		return nil, fmt.Errorf("the table has %.3g cells, and the limit for one frame is %d; read it in pieces", cells, frame.MaxCells)
	}
	f := make(frame.Frame, len(r.fields))
	err := task.Parallel(len(f), func(i int) (err error) {
		f[i], err = r.readColumn(groups, i, int(rows))
		if err != nil {
			return fmt.Errorf("column %q, row %d: %w", f[i].Name, r.rows+f[i].Len()+1, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if r.index != nil {
		f = append(f, r.index.column(r.rows, int(rows)))
	}
	r.rows += int(rows)
	return f, nil
}

// trustedRows is the most room that is made on the footer's word alone.
const trustedRows = 1 << 22

// readColumn returns the cells before any error.
func (r *Reader) readColumn(groups []parquet.RowGroup, i, rows int) (column frame.Column, err error) {
	defer blameFile(&err)
	field := r.fields[i]
	column = field.empty(min(rows, trustedRows))
	appendValues := func(values []parquet.Value) error { return field.append(&column, values) }
	for _, group := range groups {
		if err := eachBatch(group.ColumnChunks()[i], appendValues); err != nil {
			return column, err
		}
	}
	if column.Len() != rows {
		return column, fmt.Errorf("the file is damaged: it should have %d rows", rows)
	}
	return column, nil
}

// eachBatch gives use the values of a chunk in turn, until it fails.
func eachBatch(chunk parquet.ColumnChunk, use func([]parquet.Value) error) error {
	source := parquet.NewColumnChunkValueReader(chunk)
	defer source.Close()
	values := make([]parquet.Value, 1024)
	for {
		n, err := source.ReadValues(values)
		if err := use(values[:n]); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
