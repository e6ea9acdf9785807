package simd

// MatMul adds a·b to c, where a is m×k with rows aStride apart, b is k×n and c
// is m×n. n is a multiple of 4.
func MatMul(c, a, b []float64, m, k, n, aStride int) {
	if m > 0 && k > 0 {
		forStride(n).matMul(c[:m*n], a[:(m-1)*aStride+k], b[:k*n], m, k, n, aStride, 1)
	}
}

// MatMulTransposed is MatMul with a stored transposed: k×m, rows aStride apart.
func MatMulTransposed(c, a, b []float64, m, k, n, aStride int) {
	if m > 0 && k > 0 {
		forStride(n).matMul(c[:m*n], a[:(k-1)*aStride+m], b[:k*n], m, k, n, 1, aStride)
	}
}

func matMulPlain(c, a, b []float64, m, k, n, aRow, aCol int) {
	for i := range m {
		addCombination(c[i*n:][:n], a[i*aRow:], aCol, b, k, n)
	}
}

// addCombination adds to dst the first k rows of b, row p weighted by a[p*aStep].
func addCombination(dst, a []float64, aStep int, b []float64, k, stride int) {
	n, p := len(dst), 0
	for ; p+4 <= k; p += 4 {
		a0, a1, a2, a3 := a[p*aStep], a[(p+1)*aStep], a[(p+2)*aStep], a[(p+3)*aStep]
		b0, b1, b2, b3 := b[p*stride:][:n], b[(p+1)*stride:][:n], b[(p+2)*stride:][:n], b[(p+3)*stride:][:n]
		for j := range dst {
			dst[j] += (a0*b0[j] + a1*b1[j]) + (a2*b2[j] + a3*b3[j])
		}
	}
	for ; p < k; p++ {
		a0, b0 := a[p*aStep], b[p*stride:][:n]
		for j := range dst {
			dst[j] += a0 * b0[j]
		}
	}
}
