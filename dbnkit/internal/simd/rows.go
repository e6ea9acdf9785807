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
		largest := Never
		for _, x := range row {
			if x > largest {
				largest = x
			}
		}
		for j := range row {
			row[j] -= largest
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
		for j := range row {
			row[j] /= sum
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
		mulPlain(dst[i*stride:][:stride], rows[i*stride:], table[int(k)*stride:])
	}
}
