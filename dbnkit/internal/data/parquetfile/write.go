package parquetfile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-gota/gota/series"
	"github.com/parquet-go/parquet-go"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// groupCells bounds a row group, and so the memory of whoever reads by groups.
const groupCells = 1 << 21

// Writer writes frames with the same columns as one table. The first frame settles the types.
type Writer struct {
	output  io.Writer
	file    *parquet.GenericWriter[any]
	names   []string
	types   []columnType
	rows    int
	inGroup int
}

// NewWriter writes nothing until it is given a frame.
func NewWriter(output io.Writer) *Writer { return &Writer{output: output} }

// columnType is a Parquet type, with a function that reports whether it can hold a cell that is not missing.
type columnType struct {
	node  parquet.Node
	value func(c *frame.Column, row int) (parquet.Value, bool)
}

var (
	boolType = columnType{parquet.Leaf(parquet.BooleanType), func(c *frame.Column, row int) (parquet.Value, bool) {
		return parquet.BooleanValue(c.Kind == series.Bool && c.Bools[row].Value), c.Kind == series.Bool
	}}
	intType = columnType{parquet.Int(64), func(c *frame.Column, row int) (parquet.Value, bool) {
		if c.Kind == series.Int {
			return parquet.Int64Value(int64(c.Ints[row].Value)), true
		}
		x, err := c.Number(row)
		return parquet.Int64Value(int64(x)), err == nil && c.Kind == series.Float && float64(int64(x)) == x
	}}
	floatType = columnType{parquet.Leaf(parquet.DoubleType), func(c *frame.Column, row int) (parquet.Value, bool) {
		if c.Kind == series.Float {
			return parquet.DoubleValue(c.Floats[row].Value), true
		}
		x, err := c.Number(row)
		return parquet.DoubleValue(x), err == nil && c.Kind == series.Int && int(x) == c.Ints[row].Value
	}}
	textType = columnType{parquet.String(), func(c *frame.Column, row int) (parquet.Value, bool) {
		return parquet.ByteArrayValue([]byte(c.Text(row))), true
	}}
)

// timeTypes hold the texts that Reader gives for them, and no others, so nothing is lost.
var timeTypes = []columnType{
	{parquet.Date(), func(c *frame.Column, row int) (parquet.Value, bool) {
		when, ok := exactTime(time.DateOnly, c.Text(row))
		return parquet.Int32Value(int32(when.Unix() / secondsADay)), ok
	}},
	stampType(plainStamp, false),
	stampType(time.RFC3339Nano, true),
}

func stampType(layout string, inUTC bool) columnType {
	return columnType{parquet.TimestampAdjusted(parquet.Nanosecond, inUTC), func(c *frame.Column, row int) (parquet.Value, bool) {
		when, ok := exactTime(layout, c.Text(row))
		return parquet.Int64Value(when.UnixNano()), ok && time.Unix(0, when.UnixNano()).Equal(when)
	}}
}

func exactTime(layout, text string) (time.Time, bool) {
	when, err := time.Parse(layout, text)
	return when, err == nil && when.UTC().Format(layout) == text
}

func isNull(c *frame.Column, row int) bool {
	switch c.Kind {
	case series.Float:
		return c.Floats[row].NA || math.IsNaN(c.Floats[row].Value)
	case series.Int:
		return c.Ints[row].NA
	case series.Bool:
		return c.Bools[row].NA
	}
	return c.Strings[row].NA || strings.TrimSpace(c.Strings[row].Value) == ""
}

// holds reports whether a type suits every cell of a column that has some.
func (t columnType) holds(c *frame.Column) bool {
	some := false
	for row := range c.Len() {
		if isNull(c, row) {
			continue
		}
		if _, ok := t.value(c, row); !ok {
			return false
		}
		some = true
	}
	return some
}

func typeOf(c *frame.Column) columnType {
	switch c.Kind {
	case series.Float:
		return floatType
	case series.Int:
		return intType
	case series.Bool:
		return boolType
	}
	if i := slices.IndexFunc(timeTypes, func(t columnType) bool { return t.holds(c) }); i >= 0 {
		return timeTypes[i]
	}
	return textType
}

// orderedGroup keeps the order of the columns, which parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (w *Writer) start(f frame.Frame) {
	root := orderedGroup{Group: parquet.Group{}}
	for i := range f {
		w.types = append(w.types, typeOf(&f[i]))
		node := parquet.Optional(w.types[i].node)
		root.Group[f[i].Name] = node
		root.fields = append(root.fields, parquet.Group{f[i].Name: node}.Fields()...)
	}
	w.names = f.Names()
	w.file = parquet.NewGenericWriter[any](w.output, parquet.NewSchema("table", root), parquet.Compression(&parquet.Snappy))
}

// Write appends the rows of a frame.
func (w *Writer) Write(f frame.Frame) error {
	if len(f) == 0 {
		return errors.New("the frame has no columns")
	}
	if w.file == nil {
		w.start(f)
	}
	if !slices.Equal(f.Names(), w.names) {
		return fmt.Errorf("the frame has the columns %q, and the table has %q", f.Names(), w.names)
	}
	groupRows := max(1, groupCells/len(f))
	for first := 0; first < f.Rows(); {
		end := min(f.Rows(), first+groupRows-w.inGroup)
		if err := task.Parallel(len(f), func(i int) error { return w.writeCells(&f[i], i, first, end) }); err != nil {
			return err
		}
		w.inGroup = (w.inGroup + end - first) % groupRows
		first = end
		if w.inGroup > 0 {
			break
		}
		if err := w.file.Flush(); err != nil {
			return err
		}
	}
	w.rows += f.Rows()
	return nil
}

func (w *Writer) writeCells(c *frame.Column, index, first, end int) error {
	values := make([]parquet.Value, 0, min(end-first, 1024))
	for row := first; row < end; row++ {
		value := parquet.NullValue().Level(0, 0, index)
		if !isNull(c, row) {
			held, ok := w.types[index].value(c, row)
			if !ok {
				return fmt.Errorf("column %q, row %d: %.60q does not fit the type %v of the first rows; write CSV, or hold the column as text with AsText (--as-text)",
					c.Name, w.rows+row+1, c.Text(row), w.types[index].node.Type())
			}
			value = held.Level(0, 1, index)
		}
		values = append(values, value)
		if len(values) < cap(values) && row < end-1 {
			continue
		}
		if _, err := w.file.ColumnWriters()[index].WriteRowValues(values); err != nil {
			return err
		}
		values = values[:0]
	}
	return nil
}

// Close writes the footer, without which the file cannot be read.
func (w *Writer) Close() error {
	if w.file == nil {
		return errors.New("no frame was written, so the table has no columns")
	}
	return w.file.Close()
}
