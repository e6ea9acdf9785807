package simd

// MatMul adds a·b to c. It is Product with c as its base.
func MatMul(c, a, b []float64, m, k, n, aStride int) { product(c, c, a, b, m, k, n, aStride, 1) }

// MatMulTransposed is MatMul with a stored transposed: k×m, rows aStride apart.
func MatMulTransposed(c, a, b []float64, m, k, n, aStride int) {
	product(c, c, a, b, m, k, n, 1, aStride)
}

func matMulPlain(c, a, b []float64, m, k, n, aRow, aCol int) {
	for i := 0; i+1 < m; i += 2 {
		addTwoCombinations(c[i*n:], a[i*aRow:], aRow, aCol, b, k, n, 0, n)
	}
	if last := m - 1; m%2 == 1 {
		addCombination(c[last*n:][:n], a[last*aRow:], aCol, b, k, n)
	}
}

// addTwoCombinations is addCombination for the columns from first to end of two rows
// of n numbers, whose weights lie aRow apart. Eight weights stay in registers, and
// the inner loop checks no bounds.
func addTwoCombinations(c, a []float64, aRow, aStep int, b []float64, k, n, first, end int) {
	upper := c[first:end]
	if n <= 8 && k > 0 {
		addCombination(upper, a, aStep, b[first:], k, n)
		addCombination(c[n+first:n+end], a[aRow:], aStep, b[first:], k, n)
		return
	}
	lower, p := c[n+first:][:len(upper)], 0
	for ; p+4 <= k; p += 4 {
		x, y, r := a[p*aStep:], a[aRow+p*aStep:], b[p*n+first:]
		x0 := x[0]
		x1 := x[aStep]
		x2 := x[2*aStep]
		x3 := x[3*aStep]
		y0 := y[0]
		y1 := y[aStep]
		y2 := y[2*aStep]
		y3 := y[3*aStep]
		r0 := r[:len(upper)]
		r1 := r[n:][:len(upper)]
		r2 := r[2*n:][:len(upper)]
		r3 := r[3*n:][:len(upper)]
		for j := range upper {
			b0, b1, b2, b3 := r0[j], r1[j], r2[j], r3[j]
			upper[j] = upper[j] + x0*b0 + x1*b1 + x2*b2 + x3*b3
			lower[j] = lower[j] + y0*b0 + y1*b1 + y2*b2 + y3*b3
		}
	}
	for ; p < k; p++ {
		x, y := a[p*aStep], a[aRow+p*aStep]
		for j, value := range b[p*n+first:][:len(upper)] {
			upper[j] += x * value
			lower[j] += y * value
		}
	}
}

// addCombination adds to dst the first k rows of b, row p weighted by
// a[p*aStep]. The sums of a tile stay in registers.
func addCombination(dst, a []float64, aStep int, b []float64, k, stride int) {
	j := 0
	for ; j+8 <= len(dst); j += 8 {
		d := (*[8]float64)(dst[j:])
		s0 := d[0]
		s1 := d[1]
		s2 := d[2]
		s3 := d[3]
		s4 := d[4]
		s5 := d[5]
		s6 := d[6]
		s7 := d[7]
		for p, at := 0, j; p < k; p, at = p+1, at+stride {
			x, r := a[p*aStep], b[at:at+8:at+8]
			s0, s1, s2, s3 = s0+x*r[0], s1+x*r[1], s2+x*r[2], s3+x*r[3]
			s4, s5, s6, s7 = s4+x*r[4], s5+x*r[5], s6+x*r[6], s7+x*r[7]
		}
		d[0] = s0
		d[1] = s1
		d[2] = s2
		d[3] = s3
		d[4] = s4
		d[5] = s5
		d[6] = s6
		d[7] = s7
	}
	if j+4 <= len(dst) {
		d := (*[4]float64)(dst[j:])
		s0, s1, s2, s3 := d[0], d[1], d[2], d[3]
		for p, at := 0, j; p < k; p, at = p+1, at+stride {
			x, r := a[p*aStep], b[at:at+4:at+4]
			s0, s1, s2, s3 = s0+x*r[0], s1+x*r[1], s2+x*r[2], s3+x*r[3]
		}
		d[0], d[1], d[2], d[3] = s0, s1, s2, s3
		j += 4
	}
	for ; j < len(dst); j++ {
		sum := dst[j]
		for p := range k {
			sum += a[p*aStep] * b[p*stride+j]
		}
		dst[j] = sum
	}
}
