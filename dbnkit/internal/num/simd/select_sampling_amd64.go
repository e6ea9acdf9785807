package simd

var (
	avx2Sampling = samplingKernels{uniformsAVX2, boxMullerAVX2, sumAVX2, largestAVX2, weighAVX2, deviationsAVX2,
		lessAVX2, atMostAVX2, equalAVX2, chooseAVX2, sqrtAVX2}
	avx512Sampling = samplingKernels{uniformsAVX512, boxMullerAVX512, sumAVX512, largestAVX512, weighAVX512, deviationsAVX512,
		lessAVX512, atMostAVX512, equalAVX512, chooseAVX512, sqrtAVX512}
	avx2Functions   = functionKernels{sinAVX2, cosAVX2, log1pAVX2, atan2AVX2, hypotAVX2, powAVX2}
	avx512Functions = functionKernels{sinAVX512, cosAVX512, log1pAVX512, atan2AVX512, hypotAVX512, powAVX512}
)

// This file sorts after select_amd64.go, whose init sets the path.
func init() {
	switch path {
	case "avx2":
		sampling, functions = &avx2Sampling, avx2Functions
	case "avx512":
		sampling, functions = &avx512Sampling, avx512Functions
	}
}
