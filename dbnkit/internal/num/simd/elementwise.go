package simd

// Exp sets dst[i] = exp(src[i]) to within 2 ulp. Results outside the range of
// normal numbers may become 0 (below -708) or +Inf (above 709.4).
func Exp(dst, src []float64) { forLength(len(dst)).exp(dst, src[:len(dst)]) }

// Log sets dst[i] = log(src[i]) to within 2 ulp.
func Log(dst, src []float64) { forLength(len(dst)).log(dst, src[:len(dst)]) }

// Add sets dst[i] = a[i] + b[i].
func Add(dst, a, b []float64) { forLength(len(dst)).add(dst, a[:len(dst)], b[:len(dst)]) }

// Sub sets dst[i] = a[i] - b[i].
func Sub(dst, a, b []float64) { forLength(len(dst)).sub(dst, a[:len(dst)], b[:len(dst)]) }

// Mul sets dst[i] = a[i] * b[i].
func Mul(dst, a, b []float64) { forLength(len(dst)).mul(dst, a[:len(dst)], b[:len(dst)]) }

// Div sets dst[i] = a[i] / b[i].
func Div(dst, a, b []float64) { forLength(len(dst)).div(dst, a[:len(dst)], b[:len(dst)]) }

// Max sets dst[i] to the larger of a[i] and b[i], or to b[i] if either is NaN.
func Max(dst, a, b []float64) { forLength(len(dst)).maximum(dst, a[:len(dst)], b[:len(dst)]) }

// LogAdd sets dst to log(exp(a) + exp(b)), or to Never if that is larger.
func LogAdd(dst, a, b []float64) { forLength(len(dst)).logAdd(dst, a[:len(dst)], b[:len(dst)]) }

// Fill sets every element of dst to value.
func Fill(dst []float64, value float64) {
	head := min(len(dst), 16)
	for i := range head {
		dst[i] = value
	}
	for n := head; n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
}

// Resize returns a slice of length n, reusing buffer if it is large enough.
// Its contents are unspecified.
func Resize(buffer []float64, n int) []float64 {
	if cap(buffer) < n {
		return make([]float64, n)
	}
	return buffer[:n]
}

// Zeros is Resize with every element 0.
func Zeros(buffer []float64, n int) []float64 {
	buffer = Resize(buffer, n)
	clear(buffer)
	return buffer
}

// Columns is Resize for count columns of n numbers. Those that it makes are 0.
func Columns(columns [][]float64, count, n int) [][]float64 {
	for len(columns) < count {
		columns = append(columns, nil)
	}
	for i := range columns[:count] {
		columns[i] = Resize(columns[i], n)
	}
	return columns[:count]
}

// forLength avoids the slow tail loop of the wide kernels on short slices.
func forLength(n int) *kernels {
	if n < 8 {
		return narrow
	}
	return wide
}

func addPlain(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

func subPlain(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

func mulPlain(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func divPlain(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

func maximumPlain(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		larger := b[i]
		if a[i] > larger {
			larger = a[i]
		}
		dst[i] = larger
	}
}

func logAddPlain(dst, a, b []float64) {
	const negligible = -40 // below one rounding error
	for i := range dst {
		larger := max(a[i], b[i], Never)
		share := [1]float64{min(a[i], b[i]) - larger}
		dst[i] = larger
		if share[0] > negligible {
			expPlain(share[:], share[:])
			share[0]++
			logPlain(share[:], share[:])
			dst[i] += share[0]
		}
	}
}
