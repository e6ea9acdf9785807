package law

import "github.com/dbnkit/dbn/dbnkit/internal/num/formula"

// LogDensityAt is LogDensity at one point.
func (l *Law) LogDensityAt(y float64, values []float64) float64 {
	result, _ := l.LogDensity(formula.Number(y), numbers(values)).Constant()
	return result
}
