// Command gen writes one group of the AVX2 and AVX-512 kernels of package simd.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"
)

var avx2, avx512 = isa{"AVX2", 4}, isa{"AVX512", 8}

// groups has a generator for each assembly file.
var groups = map[string]func(){"kernels": sharedKernels}

func main() {
	name := flag.String("group", "kernels", "the group of kernels to write")
	flag.Parse()
	generate, ok := groups[*name]
	if !ok {
		log.Fatalf("no group %q", *name)
	}
	build.ConstraintExpr("amd64")
	generate()
	build.Generate()
}

func sharedKernels() {
	for _, v := range []isa{avx2, avx512} {
		v.elementwiseKernels()
		v.rowKernels()
		v.normalKernels()
		v.scan("sumProduct", sumProduct)
		v.scan("maxSum", maxSum)
		v.maxRows()
	}
	avx2.registerScan("sumProduct4", 1)
	avx2.registerScan("sumProduct8", 2)
	avx2.sparseApply()
	avx2.streamCells()
}
