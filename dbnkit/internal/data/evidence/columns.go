package evidence

import (
	"math"
	"slices"
)

// ColumnMoments returns the mean and standard deviation of the values present in one of dim columns.
func ColumnMoments(values []float64, column, dim int) (mean, sd float64) {
	var n, scatter float64
	for at := column; at < len(values); at += dim {
		if gap := values[at] - mean; !math.IsNaN(gap) {
			n++
			mean += gap / n
			scatter += gap * (values[at] - mean)
		}
	}
	return mean, math.Sqrt(scatter / max(1, n))
}

// LeastDeviation returns the standard deviation under which a Gaussian is a spike on a column that
// is rounded or has ties: its density, times the step between values, would exceed 1. The step is
// the least in an even sample of the column. Without ties, or without a step, the answer is 0.
func LeastDeviation(values []float64, column, dim int) float64 {
	const sampled = 512
	sample := make([]float64, 0, 2*sampled)
	stride := dim * max(1, len(values)/dim/sampled)
	for at := column; at < len(values); at += stride {
		if !math.IsNaN(values[at]) {
			sample = append(sample, values[at])
		}
	}
	slices.Sort(sample)
	step, tied := math.Inf(1), false
	for i := 1; i < len(sample); i++ {
		gap := sample[i] - sample[i-1]
		if gap <= 1e-11*(sample[len(sample)-1]-sample[0]) { // differences of rounded numbers are not quite equal
			tied = true
		} else {
			step = min(step, gap)
		}
	}
	if !tied || math.IsInf(step, 1) {
		return 0
	}
	return step / math.Sqrt(2*math.Pi)
}
