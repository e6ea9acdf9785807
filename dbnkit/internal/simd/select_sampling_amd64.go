package simd

var (
	avx2Sampling = samplingKernels{uniformsAVX2, boxMullerAVX2, sumAVX2, largestAVX2, weighAVX2, deviationsAVX2,
		lessAVX2, atMostAVX2, equalAVX2, chooseAVX2, sqrtAVX2}
	avx512Sampling = samplingKernels{uniformsAVX512, boxMullerAVX512, sumAVX512, largestAVX512, weighAVX512, deviationsAVX512,
		lessAVX512, atMostAVX512, equalAVX512, chooseAVX512, sqrtAVX512}
)

// This file sorts after select_amd64.go, whose init sets the path.
func init() {
	switch path {
	case "avx2":
		sampling = &avx2Sampling
	case "avx512":
		sampling = &avx512Sampling
	}
}
