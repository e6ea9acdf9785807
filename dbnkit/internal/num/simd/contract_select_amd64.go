package simd

import "golang.org/x/sys/cpu"

type contractKernel func(c, x, y *float64, tiles, terms []int32, run int, mask *int64, more bool)

// contractKernels has the kernels of one instruction set: for sums, then for maxima.
type contractKernels struct {
	lanes  int
	scaled [2][MaxHeight]contractKernel
	paired [2]contractKernel
	dotted contractKernel
	survey func(xs []float64) (sum, least, leastPositive float64)
}

var contractAVX2 = contractKernels{4,
	[2][MaxHeight]contractKernel{
		{scaledSum1AVX2, scaledSum2AVX2, scaledSum3AVX2, scaledSum4AVX2, scaledSum5AVX2},
		{scaledMax1AVX2, scaledMax2AVX2, scaledMax3AVX2, scaledMax4AVX2, scaledMax5AVX2}},
	[2]contractKernel{pairedSumAVX2, pairedMaxAVX2}, dottedAVX2, surveyAVX2}

var contractAVX512 = contractKernels{8,
	[2][MaxHeight]contractKernel{
		{scaledSum1AVX512, scaledSum2AVX512, scaledSum3AVX512, scaledSum4AVX512, scaledSum5AVX512},
		{scaledMax1AVX512, scaledMax2AVX512, scaledMax3AVX512, scaledMax4AVX512, scaledMax5AVX512}},
	[2]contractKernel{pairedSumAVX512, pairedMaxAVX512}, dottedAVX512, surveyAVX512}

func init() {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return
	}
	long := &contractAVX2
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		long = &contractAVX512
	}
	contract, survey = long.contract, long.surveyAll
}

// laneMasks, read from the right place, switches on the first lanes of a vector.
var laneMasks = [16]int64{-1, -1, -1, -1, -1, -1, -1, -1}

func (set *contractKernels) contract(k *Contraction, c, x, y []float64, more, maxSum bool) {
	ring, kernel := 0, set.dotted
	if maxSum {
		ring = 1
	}
	switch k.Form {
	case Scaled:
		kernel = set.scaled[ring][k.Height-1]
	case Paired:
		kernel = set.paired[ring]
	}
	kernel(&c[0], &x[0], &y[0], k.Tiles, k.Terms, k.Run, &laneMasks[7-(k.Run-1)&(set.lanes-1)], more)
}

func (set *contractKernels) surveyAll(xs []float64) (sum, least, leastPositive float64) {
	whole := len(xs) &^ (4*set.lanes - 1)
	sum, least, leastPositive = surveyPlain(xs[whole:])
	if whole == 0 {
		return sum, least, leastPositive
	}
	s, l, p := set.survey(xs[:whole])
	return sum + s, min(least, l), min(leastPositive, p)
}
