package simd

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTransposeWritesItsCellsAndNoOthers(t *testing.T) {
	const columns, stride, first, end = 3, 72, 5, 301
	rows := uniforms(rand.New(rand.NewPCG(1, 2)), (end-first)*stride)
	rows[stride+1] = math.NaN()
	for _, length := range []int{end + 1, 1 << 17} {
		cells := [columns][]Cell{make([]Cell, length), make([]Cell, length), make([]Cell, length)}
		Transpose(columns, func(j int) []Cell { return cells[j] }, first, end, rows, stride)
		for j, column := range cells {
			for i, cell := range column[:end+1] {
				want := 0.0
				if i >= first && i < end {
					want = rows[(i-first)*stride+j]
				}
				if math.Float64bits(cell.Value) != math.Float64bits(want) || cell.NA != math.IsNaN(want) {
					t.Fatalf("column %d of %d cells, row %d: %v, want %v", j, length, i, cell, want)
				}
			}
		}
	}
}
