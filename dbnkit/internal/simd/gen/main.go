// Command gen writes the AVX2 and AVX-512 kernels of package simd.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	build.ConstraintExpr("amd64")
	avx2, avx512 := isa{"AVX2", 4}, isa{"AVX512", 8}
	for _, v := range []isa{avx2, avx512} {
		v.elementwiseKernels()
		v.rowKernels()
		v.matMul()
		v.normalKernels()
		v.scan("sumProduct", sumProduct)
		v.scan("maxSum", maxSum)
	}
	avx2.registerScan("sumProduct4", 1)
	avx2.registerScan("sumProduct8", 2)
	avx2.sparseApply()
	build.Generate()
}
