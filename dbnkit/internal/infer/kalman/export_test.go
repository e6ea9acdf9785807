package kalman

import "testing"

// ShrinkMemory makes even a short backward pass keep checkpoints and share its backward kernels among the cores.
func ShrinkMemory(t *testing.T) {
	tape, block := tapeCells, blockCells
	tapeCells, blockCells = 1, 1
	t.Cleanup(func() { tapeCells, blockCells = tape, block })
}
