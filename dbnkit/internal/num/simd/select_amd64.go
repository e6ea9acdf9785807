package simd

import "golang.org/x/sys/cpu"

var avx2 = kernels{
	exp: expAVX2, log: logAVX2,
	add: addAVX2, sub: subAVX2, mul: mulAVX2, div: divAVX2, maximum: maximumAVX2, logAdd: logAddAVX2,
	shiftRows: shiftRowsAVX2, normalizeRows: normalizeRowsAVX2, scaleRows: scaleRowsAVX2, mulIndexed: mulIndexedAVX2,
	diagonalNormals: diagonalNormalsAVX2, fullNormals: fullNormalsAVX2, moments: momentsAVX2,
	sumProduct: scanWith(sumProductAVX2), sumProduct4: scanWith(sumProduct4AVX2), sumProduct8: scanWith(sumProduct8AVX2),
	maxSum: scanWith(maxSumAVX2), maxRows: maxRowsAVX2,
	streamCells: streamCellsAVX2, fence: fenceAVX2,
	sparseApply: func(s *Sparse, dst, x []float64) float64 {
		return sparseApplyAVX2(&dst[0], &x[0], &s.groups[0].rows[0], &s.entries[0].values[0], len(s.groups))
	},
}

var avx512 = kernels{
	exp: expAVX512, log: logAVX512,
	add: addAVX512, sub: subAVX512, mul: mulAVX512, div: divAVX512, maximum: maximumAVX512, logAdd: logAddAVX512,
	shiftRows: shiftRowsAVX512, normalizeRows: normalizeRowsAVX512, scaleRows: scaleRowsAVX512, mulIndexed: mulIndexedAVX512,
	diagonalNormals: diagonalNormalsAVX512, fullNormals: fullNormalsAVX512, moments: momentsAVX512,
	sumProduct: scanWith(sumProductAVX512), sumProduct8: scanWith(sumProduct8AVX2),
	maxSum: scanWith(maxSumAVX512), maxRows: maxRowsAVX512,
}

func init() {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return
	}
	narrow, wide, path = &avx2, &avx2, "avx2"
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		wide, path = &avx512, "avx512"
	}
}

type scanKernel func(message, matrix, weights, floor, scratch *float64, index *int32, rows, stride, steps, direction int) int

func scanWith(kernel scanKernel) func(*Scan, []float64, int, int, int) int {
	return func(s *Scan, messages []float64, at, steps, direction int) int {
		return kernel(&messages[at*s.Stride], &s.Matrix[0], &s.Weights[0], &s.Floor[0], &s.Scratch[0],
			&s.Index[at], (s.Size+3)&^3, s.Stride, steps, direction)
	}
}
