package simd

import "math"

// The plain exp and log reduce their argument by a table, which leaves a short
// polynomial. That is about three times as fast as package math.
const (
	tableBits = 7
	tableSize = 1 << tableBits
	// ln 2 in two parts; the first has trailing zeros, so its integer multiples are exact.
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
	// The log's table covers one octave around 1, and has 1 in the middle of a cell.
	logTableStart = 0x3fe6_0000_0000_0000 - 1<<(51-tableBits)
)

type logCell struct{ centre, inverse, log float64 }

var powersOfTwo, logTable = func() (powers [tableSize]uint64, logs [tableSize]logCell) {
	for i := range uint64(tableSize) {
		powers[i] = math.Float64bits(math.Exp2(float64(i) / tableSize))
		centre := math.Float64frombits(logTableStart + (2*i+1)<<(51-tableBits))
		logs[i] = logCell{centre, 1 / centre, math.Log(centre)}
	}
	return powers, logs
}()

func expPlain(dst, src []float64) {
	const rounder = 0x1.8p52 // adding it leaves the nearest integer in the low bits
	for i, x := range src[:len(dst)] {
		if !(x > -708 && x < 709) {
			dst[i] = 0
			if !(x <= -708) {
				dst[i] = math.Exp(x)
			}
			continue
		}
		rounded := x*(tableSize/math.Ln2) + rounder
		bits, k := math.Float64bits(rounded), rounded-rounder
		r := x - k*(ln2High/tableSize) - k*(ln2Low/tableSize)
		scale := math.Float64frombits(powersOfTwo[bits%tableSize] + bits>>tableBits<<52)
		r2 := r * r
		dst[i] = scale + scale*(r+r2*((1.0/2+r*(1.0/6))+r2*(1.0/24+r*(1.0/120))))
	}
}

func logPlain(dst, src []float64) {
	for i, x := range src[:len(dst)] {
		if !(x >= 0x1p-1022 && x <= math.MaxFloat64) {
			// Scaled, because math.Log is wrong for denormal numbers on amd64.
			dst[i] = math.Log(x*0x1p64) - 64*math.Ln2
			continue
		}
		bits := math.Float64bits(x)
		offset := bits - logTableStart
		cell, k := &logTable[offset>>(52-tableBits)%tableSize], float64(int64(offset)>>52)
		r := (math.Float64frombits(bits-offset>>52<<52) - cell.centre) * cell.inverse
		r2 := r * r
		tail := r2 * ((-1.0/2 + r*(1.0/3)) + r2*((-1.0/4+r*(1.0/5))+r2*(-1.0/6+r*(1.0/7))))
		dst[i] = (k*ln2High + cell.log) + (r + (tail + k*ln2Low))
	}
}
