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

// Reader reads what the Append functions wrote. If that is not there, it sets Failed and gives zeros.
type Reader struct {
	Bytes  []byte
	Failed bool
	at     int
}

// Rest returns the bytes that are not yet read.
func (r *Reader) Rest() []byte { return r.Bytes[r.at:] }

// pass moves on by so many bytes. If they are not there, or the reading was not sound, it fails.
func (r *Reader) pass(size int, sound bool) bool {
	if !sound || size > len(r.Bytes)-r.at {
		r.at, r.Failed = len(r.Bytes), true
		return false
	}
	r.at += size
	return true
}

func (r *Reader) take(size int) []byte {
	if r.pass(size, true) {
		return r.Bytes[r.at-size : r.at : r.at]
	}
	return nil
}

// Count undoes AppendCount.
func (r *Reader) Count() int {
	if r.at < len(r.Bytes) && r.Bytes[r.at] < 0x80 {
		r.at++
		return int(r.Bytes[r.at-1])
	}
	if n, size := binary.Uvarint(r.Rest()); r.pass(size, size > 0 && n <= math.MaxInt) {
		return int(n)
	}
	return 0
}

// Int undoes binary.AppendVarint.
func (r *Reader) Int() int {
	n, size := binary.Varint(r.Rest())
	r.pass(size, size > 0)
	return int(n)
}

// Length reads the Count of things that follow, each of a byte at least.
func (r *Reader) Length() int {
	if n := r.Count(); r.pass(0, n <= len(r.Rest())) {
		return n
	}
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
