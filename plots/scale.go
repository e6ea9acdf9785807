package plots

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/plot"
)

// extent is the range of the finite values above floor. It is empty, with low
// above high, if there are none.
func extent(floor float64, values ...[]float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, column := range values {
		for _, v := range column {
			if v > floor && v <= math.MaxFloat64 {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	return low, high
}

// fitAxis sets a range that holds the values with a little room, and is never empty.
func fitAxis(axis *plot.Axis, logarithmic bool, values ...[]float64) error {
	const room = 0.04
	if logarithmic {
		low, high := extent(0, values...)
		if low > high {
			return errors.New("option LogY needs a value above zero")
		}
		factor := max(math.Exp(room*(math.Log(high)-math.Log(low))), 1.01)
		axis.Min, axis.Max = max(low/factor, math.SmallestNonzeroFloat64), min(high*factor, math.MaxFloat64)
		axis.Scale, axis.Tick.Marker = logScale{}, logTicks{}
		return nil
	}
	low, high := extent(math.Inf(-1), values...)
	if low > high {
		return errors.New("nothing to draw: every value is missing or infinite")
	}
	pad := room * (high - low)
	if size := max(math.Abs(low), math.Abs(high)); size == 0 {
		pad = 1
	} else if high-low <= size*1e-14 {
		pad = size / 10
	}
	axis.Min, axis.Max = low-pad, high+pad
	if !finite(axis.Max - axis.Min) {
		return fmt.Errorf("values from %g to %g are too far apart for an axis", low, high)
	}
	return nil
}

// logScale puts zero far below the axis, where plot.LogScale would panic.
type logScale struct{}

func (logScale) Normalize(low, high, x float64) float64 {
	if x <= 0 {
		return -100
	}
	bottom := math.Log(max(low, math.SmallestNonzeroFloat64))
	return (math.Log(x) - bottom) / (math.Log(high) - bottom)
}
