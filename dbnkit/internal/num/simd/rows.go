package simd

// ShiftRows subtracts from each row its maximum, or Never if that is larger,
// and stores what it subtracted. There are len(maxima) rows.
func ShiftRows(rows, maxima []float64, stride int) {
	forStride(stride).shiftRows(rows[:len(maxima)*stride], maxima, stride)
}

// NormalizeRows divides each row by its sum, and stores the sums.
func NormalizeRows(rows, sums []float64, stride int) {
	forStride(stride).normalizeRows(rows[:len(sums)*stride], sums, stride)
}

// ScaleRows multiplies each row by its factor.
func ScaleRows(rows, factors []float64, stride int) {
	forStride(stride).scaleRows(rows[:len(factors)*stride], factors, stride)
}

// MulIndexed sets row i of dst to row i of rows times row index[i] of table.
// The indices are trusted.
func MulIndexed(dst, rows, table []float64, index []int32, stride int) {
	n := len(index) * stride
	forStride(stride).mulIndexed(dst[:n], rows[:n], table, index, stride)
}

func shiftRowsPlain(rows, maxima []float64, stride int) {
	for i := range maxima {
		row := rows[i*stride:][:stride]
		even, odd := Never, Never
		for r := row; len(r) >= 4; r = r[4:] {
			even, odd = max(even, max(r[0], r[1])), max(odd, max(r[2], r[3]))
		}
		largest := max(even, odd)
		for r := row; len(r) >= 4; r = r[4:] {
			r[0], r[1], r[2], r[3] = r[0]-largest, r[1]-largest, r[2]-largest, r[3]-largest
		}
		maxima[i] = largest
	}
}

func normalizeRowsPlain(rows, sums []float64, stride int) {
	for i := range sums {
		row := rows[i*stride:][:stride]
		sum := 0.0
		for r := row; len(r) >= 4; r = r[4:] {
			sum += (r[0] + r[1]) + (r[2] + r[3])
		}
		sums[i] = sum
		// Division, unlike a reciprocal, leaves a certain state at exactly 1.
		for r := row; len(r) >= 4; r = r[4:] {
			r[0], r[1], r[2], r[3] = r[0]/sum, r[1]/sum, r[2]/sum, r[3]/sum
		}
	}
}

func scaleRowsPlain(rows, factors []float64, stride int) {
	for i, factor := range factors {
		row := rows[i*stride:][:stride]
		for j := range row {
			row[j] *= factor
		}
	}
}

func mulIndexedPlain(dst, rows, table []float64, index []int32, stride int) {
	for i, k := range index {
		for at, from := i*stride, int(k)*stride; at < (i+1)*stride; at, from = at+4, from+4 {
			d := dst[at : at+4 : at+4]
			r := rows[at : at+4 : at+4]
			w := table[from : from+4 : from+4]
			d[0], d[1], d[2], d[3] = r[0]*w[0], r[1]*w[1], r[2]*w[2], r[3]*w[3]
		}
	}
}
