package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const maxDecimals = 4

// decimalsFor returns the decimals that line a column's numbers up: as many as they have, up to maxDecimals.
func decimalsFor(cells []any) int {
	decimals := 0
	for _, cell := range cells {
		if x, ok := cell.(float64); ok {
			_, fraction, _ := strings.Cut(strconv.FormatFloat(x, 'f', -1, 64), ".")
			decimals = max(decimals, min(len(fraction), maxDecimals))
		}
	}
	return decimals
}

// formatNumber gives an exponent to numbers that fixed decimals would round to nothing or spell at length.
func formatNumber(x float64, decimals int) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return missing
	case x != 0 && size < 1e-3, size >= 1e15:
		return strconv.FormatFloat(x, 'e', 2, 64)
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
