package parquetfile

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-gota/gota/series"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// Frames hold times as text, in these layouts. A stamp with a zone is in RFC 3339.
const (
	plainStamp = "2006-01-02 15:04:05.999999999"
	timeOfDay  = "15:04:05.999999999"
)

const secondsADay = 24 * 60 * 60

// field turns the values of one column into cells.
type field struct {
	// empty returns a column without cells, with room for some.
	empty  func(room int) frame.Column
	append func(*frame.Column, []parquet.Value) error
}

func newField(column *parquet.Column, notes pandasNotes, groups []parquet.RowGroup) (field, error) {
	name := column.Name()
	if !column.Leaf() || column.Repeated() {
		return field{}, errors.New("it holds lists or records, and a frame's cell is one value; save the table without it")
	}
	kind := column.Type().Kind()
	var logical format.LogicalTypeValue
	if annotation := column.Type().LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case nil, *format.StringType, *format.EnumType, *format.JsonType:
		return plainField(name, kind), nil
	case *format.NullType:
		return floats(name, func(parquet.Value) float64 { return math.NaN() }), nil
	case *format.IntType:
		return ints(name, kind, logical.IsSigned), nil
	case *format.DecimalType:
		return floats(name, func(v parquet.Value) float64 { return decimal(v, int(logical.Scale)) }), nil
	case *format.DateType:
		return times(name, time.DateOnly, time.UTC, func(v parquet.Value) time.Time { return time.Unix(int64(v.Int32())*secondsADay, 0) }), nil
	case *format.TimeType:
		return times(name, timeOfDay, time.UTC, sinceEpoch(logical.Unit)), nil
	case *format.TimestampType:
		if !logical.IsAdjustedToUTC && notes.holdsDates(column, logical.Unit, groups) {
			return times(name, time.DateOnly, time.UTC, sinceEpoch(logical.Unit)), nil
		}
		if !logical.IsAdjustedToUTC {
			return times(name, plainStamp, time.UTC, sinceEpoch(logical.Unit)), nil
		}
		zone, err := notes.zone(name)
		return times(name, time.RFC3339Nano, zone, sinceEpoch(logical.Unit)), err
	case *format.UUIDType:
		return texts(name, func(v parquet.Value) (string, error) {
			b := v.ByteArray()
			return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]), nil
		}), nil
	}
	return field{}, fmt.Errorf("its type, %v, is not supported; save it as numbers or text", logical)
}

// plainField reads a column by its physical type.
func plainField(name string, kind parquet.Kind) field {
	switch kind {
	case parquet.Boolean:
		return field{
			func(room int) frame.Column {
				return frame.Column{Name: name, Kind: series.Bool, Bools: make([]frame.Cell[bool], 0, room)}
			},
			func(c *frame.Column, values []parquet.Value) error {
				return appendCells(&c.Bools, values, func(v parquet.Value) (bool, error) { return v.Boolean(), nil })
			},
		}
	case parquet.Int32, parquet.Int64:
		return ints(name, kind, true)
	case parquet.Int96:
		return times(name, plainStamp, time.UTC, julian)
	case parquet.Float:
		return floats(name, func(v parquet.Value) float64 { return float64(v.Float()) })
	case parquet.Double:
		return floats(name, parquet.Value.Double)
	default:
		return texts(name, labels{}.text)
	}
}

func appendCells[T any](cells *[]frame.Cell[T], values []parquet.Value, convert func(parquet.Value) (T, error)) error {
	for _, v := range values {
		if v.IsNull() {
			*cells = append(*cells, frame.Cell[T]{NA: true})
			continue
		}
		value, err := convert(v)
		if err != nil {
			return err
		}
		*cells = append(*cells, frame.Cell[T]{Value: value})
	}
	return nil
}

func floats(name string, convert func(parquet.Value) float64) field {
	return field{
		func(room int) frame.Column { return new(frame.NewFloats(name, room)).Slice(0, 0) },
		func(c *frame.Column, values []parquet.Value) error {
			for _, v := range values {
				x := math.NaN()
				if !v.IsNull() {
					x = convert(v)
				}
				c.Floats = append(c.Floats, frame.FloatCell(x))
			}
			return nil
		},
	}
}

func ints(name string, kind parquet.Kind, signed bool) field {
	convert := func(v parquet.Value) (int, error) {
		x := integer(v)
		if !signed && kind == parquet.Int32 {
			x = int64(v.Uint32())
		}
		if !signed && x < 0 || int64(int(x)) != x {
			return 0, fmt.Errorf("%d is too large for a frame's integers; save the column as text", v.Uint64())
		}
		return int(x), nil
	}
	return field{
		func(room int) frame.Column { return new(frame.NewInts(name, room)).Slice(0, 0) },
		func(c *frame.Column, values []parquet.Value) error { return appendCells(&c.Ints, values, convert) },
	}
}

func texts(name string, convert func(parquet.Value) (string, error)) field {
	return field{
		func(room int) frame.Column { return new(frame.NewStrings(name, room)).Slice(0, 0) },
		func(c *frame.Column, values []parquet.Value) error { return appendCells(&c.Strings, values, convert) },
	}
}

func times(name, layout string, zone *time.Location, convert func(parquet.Value) time.Time) field {
	return texts(name, func(v parquet.Value) (string, error) { return convert(v).In(zone).Format(layout), nil })
}

// labels lets repeated texts share their bytes, up to a number of them.
type labels map[string]string

func (known labels) text(v parquet.Value) (string, error) {
	const most = 1 << 12
	if text, ok := known[string(v.ByteArray())]; ok {
		return text, nil
	}
	text := string(v.ByteArray())
	if !utf8.ValidString(text) {
		return "", errors.New("the cell is not UTF-8 text")
	}
	if len(known) < most {
		known[text] = text
	}
	return text, nil
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func sinceEpoch(unit format.TimeUnit) func(parquet.Value) time.Time {
	tick := int64(unit.Value.Duration())
	perSecond := int64(time.Second) / tick
	return func(v parquet.Value) time.Time {
		ticks := integer(v)
		return time.Unix(ticks/perSecond, ticks%perSecond*tick)
	}
}

// julian reads the time stamps of Spark and Impala: nanoseconds of the day, and the Julian day.
func julian(v parquet.Value) time.Time {
	const epochDay = 2_440_588
	words := v.Int96()
	return time.Unix((int64(words[2])-epochDay)*secondsADay, int64(words[1])<<32|int64(words[0]))
}

// decimal returns the float that is nearest to a scaled integer, as reading its digits would.
func decimal(v parquet.Value, scale int) float64 {
	unscaled := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		unscaled.SetInt64(integer(v))
	} else if b := v.ByteArray(); len(b) > 0 {
		unscaled.SetBytes(b)
		if b[0] >= 0x80 { // two's complement
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	x, _ := strconv.ParseFloat(fmt.Sprintf("%ve%d", unscaled, -scale), 64) // out of range, it is infinite
	return x
}
