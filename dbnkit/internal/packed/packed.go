// Package packed keeps many small records as plain bytes, which cost the garbage collector nothing.
package packed

import (
	"encoding/binary"
	"math"
	"slices"
)

// AppendCount appends a number that is not negative.
func AppendCount(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

// AppendText appends text after its length.
func AppendText[T string | []byte](dst []byte, text T) []byte {
	return append(AppendCount(dst, len(text)), text...)
}

// AppendFloats appends every bit of the values, but not their number.
func AppendFloats(dst []byte, values ...float64) []byte {
	for _, x := range values {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
	}
	return dst
}

// Reader takes from the front of Rest what the Append functions wrote. If that
// is not there, it sets Failed and gives zeros.
type Reader struct {
	Rest   []byte
	Failed bool
}

func (r *Reader) take(n int) (taken []byte) {
	if n > len(r.Rest) {
		r.Rest, r.Failed = nil, true
		return nil
	}
	taken, r.Rest = r.Rest[:n:n], r.Rest[n:]
	return taken
}

// Count undoes AppendCount.
func (r *Reader) Count() int {
	if len(r.Rest) > 0 && r.Rest[0] < 0x80 {
		n := r.Rest[0]
		r.Rest = r.Rest[1:]
		return int(n)
	}
	n, size := binary.Uvarint(r.Rest)
	if size <= 0 || n > math.MaxInt {
		r.Rest, r.Failed = nil, true
		return 0
	}
	r.Rest = r.Rest[size:]
	return int(n)
}

// Int undoes binary.AppendVarint.
func (r *Reader) Int() int {
	n, size := binary.Varint(r.Rest)
	if size <= 0 {
		r.Rest, r.Failed = nil, true
		return 0
	}
	r.Rest = r.Rest[size:]
	return int(n)
}

// Length reads the Count of things that follow, each of a byte at least.
func (r *Reader) Length() int {
	if n := r.Count(); n <= len(r.Rest) {
		return n
	}
	r.Rest, r.Failed = nil, true
	return 0
}

// Text undoes AppendText, without a copy.
func (r *Reader) Text() []byte { return r.take(r.Count()) }

// Float reads one value of AppendFloats.
func (r *Reader) Float() float64 {
	if raw := r.take(8); raw != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(raw))
	}
	return 0
}

// Floats appends n values of AppendFloats to dst.
func (r *Reader) Floats(dst []float64, n int) []float64 {
	raw := r.take(8 * n)
	for dst = slices.Grow(dst, len(raw)/8); len(raw) >= 8; raw = raw[8:] {
		dst = append(dst, math.Float64frombits(binary.LittleEndian.Uint64(raw)))
	}
	return dst
}
