// Package arma has the algebra of autoregressive moving-average processes. A lag
// polynomial 1 - c₁B - c₂B² - ... is held as its coefficients c.
package arma

import (
	"math"
	"slices"
)

// Product returns the coefficients of a polynomial in B times one in B to the power of period.
func Product(plain, seasonal []float64, period int) []float64 {
	product := make([]float64, len(plain)+period*len(seasonal))
	copy(product, plain)
	for k, s := range seasonal {
		lag := (k + 1) * period
		product[lag-1] += s
		for i, c := range plain {
			product[lag+i] -= s * c
		}
	}
	return product
}

// BackProduct turns the derivatives by a Product into those by its two factors.
func BackProduct(by, plain, seasonal []float64, period int) (byPlain, bySeasonal []float64) {
	byPlain = slices.Clone(by[:len(plain)])
	bySeasonal = make([]float64, len(seasonal))
	for k, s := range seasonal {
		lag := (k + 1) * period
		bySeasonal[k] = by[lag-1]
		for i, c := range plain {
			byPlain[i] -= s * by[lag+i]
			bySeasonal[k] -= c * by[lag+i]
		}
	}
	return byPlain, bySeasonal
}

// Differences returns the coefficients of some differences and some seasonal ones.
func Differences(plain, seasonal, period int) []float64 {
	var coefficients []float64
	for range plain {
		coefficients = Product(coefficients, []float64{1}, 1)
	}
	for range seasonal {
		coefficients = Product(coefficients, []float64{1}, period)
	}
	return coefficients
}

// FromPartials is the Durbin-Levinson recursion. It maps partial autocorrelations between
// -1 and 1 onto the polynomials whose roots lie outside the unit circle (Monahan 1984).
func FromPartials(partials []float64) []float64 {
	var coefficients []float64
	for _, partial := range partials {
		coefficients = extend(coefficients, partial)
	}
	return coefficients
}

func extend(shorter []float64, partial float64) []float64 {
	longer := make([]float64, len(shorter), len(shorter)+1)
	for i, c := range shorter {
		longer[i] = c - partial*shorter[len(shorter)-1-i]
	}
	return append(longer, partial)
}

// BackPartials turns the derivatives by the result of FromPartials into those by its argument.
func BackPartials(by, partials []float64) []float64 {
	stages := make([][]float64, len(partials))
	for k := 1; k < len(partials); k++ {
		stages[k] = extend(stages[k-1], partials[k-1])
	}
	byPartials := make([]float64, len(partials))
	for k, partial := range slices.Backward(partials) {
		byPartials[k] = by[k]
		for i := range k {
			byPartials[k] -= by[i] * stages[k][k-1-i]
		}
		by = extend(by[:k], partial) // the step is its own transpose
	}
	return byPartials
}

// Partials undoes FromPartials. It reports false if a root lies on or within the unit circle.
func Partials(coefficients []float64) ([]float64, bool) {
	partials := make([]float64, len(coefficients))
	for k := range slices.Backward(partials) {
		partial := coefficients[k]
		if !(math.Abs(partial) < 1) {
			return nil, false
		}
		partials[k] = partial
		coefficients = extend(coefficients[:k], -partial)
		for i := range k {
			coefficients[i] /= (1 - partial) * (1 + partial)
		}
	}
	return partials, true
}

// LogJacobian returns the part of the log determinant of FromPartials that is owed
// to the partial autocorrelation at a lag, and its derivative (Jones 1987).
func LogJacobian(partial float64, lag int) (value, derivative float64) {
	if lag == 1 {
		return 0, 0
	}
	below := float64(lag / 2)
	above := float64((lag - 1) / 2)
	return below*math.Log1p(-partial) + above*math.Log1p(partial), above/(1+partial) - below/(1-partial)
}
