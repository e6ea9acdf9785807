package simd

import (
	"math"
	"unsafe"
)

// Cell is a number as a frame holds it.
type Cell = struct {
	Value float64
	NA    bool
}

// Transpose sets cells first to end of each column from rows of numbers, flagging NaNs.
func Transpose(columns int, column func(j int) []Cell, first, end int, rows []float64, stride int) {
	// A large result outgrows the cache, so fetching its lines to overwrite them is waste.
	const large = 1 << 18
	set, fence := setCellsPlain, func() {}
	if columns > 0 && columns*len(column(0)) >= large && end-first >= 4 && narrow.streamCells != nil {
		set, fence = streamAligned, narrow.fence
	}
	// Tiles keep the rows in the nearest cache, and end where a line of cells does.
	tile := max(16, 2048/stride) &^ 3
	for from := first; from < end; from = from&^3 + tile {
		to := min(end, from&^3+tile)
		for j := range columns {
			set(column(j)[from:to], rows[(from-first)*stride+j:], stride)
		}
	}
	fence()
}

func streamAligned(cells []Cell, src []float64, stride int) {
	if uintptr(unsafe.Pointer(&cells[0]))%16 != 0 {
		setCellsPlain(cells, src, stride)
		return
	}
	_ = src[(len(cells)-1)*stride]
	narrow.streamCells(&cells[0].Value, &src[0], len(cells), stride)
}

func setCellsPlain(cells []Cell, src []float64, stride int) {
	for i := range cells {
		x := src[i*stride]
		cells[i] = Cell{x, math.IsNaN(x)}
	}
}
