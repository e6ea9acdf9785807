// Package frame is the boundary to Gota: it reads and builds frames without
// copying their columns, and reads and writes them as CSV without loss.
package frame

import (
	"errors"
	"reflect"
	"strconv"
	"unsafe"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// This file alone knows Gota's private layout. Gota's constructors copy every
// cell twice through an interface, which costs more than most inference.

// Cell mirrors an element of a Gota series.
type Cell[T any] struct {
	Value T
	NA    bool
}

type gotaSeries struct {
	name     string
	elements series.Elements
	kind     series.Type
	err      error
}

type gotaFrame struct {
	columns      []gotaSeries
	ncols, nrows int
	err          error
}

// storageTypes has Gota's private slice type for each kind of series. It is nil
// if the linked Gota is laid out differently from the mirrors above.
var storageTypes = findStorageTypes()

var errLayout = errors.New("this program is built with a version of Gota that dbnkit does not know; use github.com/go-gota/gota v0.12.0")

func findStorageTypes() map[series.Type]reflect.Type {
	if !sameLayout(reflect.TypeFor[dataframe.DataFrame](), reflect.TypeFor[gotaFrame]()) {
		return nil
	}
	types := map[series.Type]reflect.Type{}
	for kind, mirror := range map[series.Type]any{
		series.Float: []Cell[float64]{}, series.Int: []Cell[int]{}, series.String: []Cell[string]{}, series.Bool: []Cell[bool]{},
	} {
		sample := series.New([]int{}, kind, "")
		types[kind] = reflect.TypeOf((*gotaSeries)(unsafe.Pointer(&sample)).elements)
		if !sameLayout(types[kind], reflect.TypeOf(mirror)) {
			return nil
		}
	}
	return types
}

func sameLayout(a, b reflect.Type) bool {
	switch {
	case a.Kind() != b.Kind() || a.Size() != b.Size():
		return false
	case a.Kind() == reflect.Slice:
		return sameLayout(a.Elem(), b.Elem())
	case a.Kind() != reflect.Struct:
		return a == b
	}
	same := a.NumField() == b.NumField()
	for i := 0; same && i < a.NumField(); i++ {
		same = a.Field(i).Offset == b.Field(i).Offset && sameLayout(a.Field(i).Type, b.Field(i).Type)
	}
	return same
}

// View returns the columns of df, which share its storage and must not be changed.
func View(df dataframe.DataFrame) (Frame, error) {
	if df.Err != nil {
		return nil, df.Err
	}
	if storageTypes == nil {
		return nil, errLayout
	}
	private := (*gotaFrame)(unsafe.Pointer(&df))
	f := make(Frame, len(private.columns))
	for i, s := range private.columns {
		storage := reflect.ValueOf(s.elements)
		data, n := storage.UnsafePointer(), storage.Len()
		f[i] = (Column{Name: s.name, Kind: s.kind})
		switch s.kind {
		case series.Float:
			f[i].Floats = unsafe.Slice((*Cell[float64])(data), n)
		case series.Int:
			f[i].Ints = unsafe.Slice((*Cell[int])(data), n)
		case series.String:
			f[i].Strings = unsafe.Slice((*Cell[string])(data), n)
		case series.Bool:
			f[i].Bools = unsafe.Slice((*Cell[bool])(data), n)
		}
	}
	return f, nil
}

// Gota hands the columns, of one length and with distinct names, to a new Gota frame.
func (f Frame) Gota() dataframe.DataFrame {
	if storageTypes == nil {
		return dataframe.DataFrame{Err: errLayout}
	}
	private := gotaFrame{columns: make([]gotaSeries, len(f)), ncols: len(f), nrows: f.Rows()}
	for i := range f {
		c := &f[i]
		storage := unsafe.Pointer(&c.Floats)
		switch c.Kind {
		case series.Int:
			storage = unsafe.Pointer(&c.Ints)
		case series.String:
			storage = unsafe.Pointer(&c.Strings)
		case series.Bool:
			storage = unsafe.Pointer(&c.Bools)
		}
		elements := reflect.NewAt(storageTypes[c.Kind], storage).Elem().Interface().(series.Elements)
		private.columns[i] = gotaSeries{name: c.Name, elements: elements, kind: c.Kind}
	}
	return *(*dataframe.DataFrame)(unsafe.Pointer(&private))
}

// SetFloats copies row-major values, one a column, into the rows from first to end.
func (f Frame) SetFloats(first, end int, rows []float64, stride int) {
	simd.Transpose(len(f), func(j int) []simd.Cell { return *(*[]simd.Cell)(unsafe.Pointer(&f[j].Floats)) }, first, end, rows, stride)
}

// Bits returns the cells of an Int or Float column as bit patterns, which unlike NaN equal themselves.
func (c *Column) Bits() []Cell[uint64] {
	if c.Kind == series.Float {
		return *(*[]Cell[uint64])(unsafe.Pointer(&c.Floats))
	}
	if strconv.IntSize == 64 {
		return *(*[]Cell[uint64])(unsafe.Pointer(&c.Ints))
	}
	cells := make([]Cell[uint64], len(c.Ints))
	for i, cell := range c.Ints {
		cells[i] = Cell[uint64]{uint64(cell.Value), cell.NA}
	}
	return cells
}
