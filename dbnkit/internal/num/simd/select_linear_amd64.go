package simd

// This file sorts after select_amd64.go, whose init sets the path.
func init() {
	if path == "plain" {
		return
	}
	narrowLinear = &linearKernels{productAVX2, factorAVX2, substituteAVX2, scaleToAVX2}
	wideLinear = narrowLinear
	if path == "avx512" {
		wideLinear = &linearKernels{productAVX512, factorAVX512, substituteAVX512, scaleToAVX512}
	}
}
