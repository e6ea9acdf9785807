package points

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Estimate returns the Monte Carlo error of the last summary, of points that fall into
// independent groups at the given bounds. The variance of a weighted mean is the sum over
// the groups of the square of their weighted deviations (Chan and Lai 2013).
func (s *Summary) Estimate(weights []float64, bounds []int32) (e engine.Estimate) {
	if s.discrete {
		e.Probability = s.probabilityError(weights, bounds)
		return e
	}
	for j := range s.means {
		e.Moment = max(e.Moment, s.momentError(j, weights, bounds))
	}
	return e
}

func (s *Summary) probabilityError(weights []float64, bounds []int32) float64 {
	if len(s.states) == 1 {
		return 0
	}
	size := len(s.Row)
	s.tallies = simd.Zeros(s.tallies, 2*size)
	own, variances := s.tallies[:size], s.tallies[size:]
	for g, end := range bounds[1:] {
		first := bounds[g]
		if first == end {
			continue
		}
		clear(own)
		if s.states != nil {
			for i := first; i < end; i++ {
				own[int(s.states[i])] += weights[i]
			}
		} else {
			for state, probs := range s.ownMeans {
				own[state], _ = simd.Deviations(s.scratch[first:end], probs[first:end], 0)
			}
		}
		total := simd.Sum(own)
		for state, weight := range own {
			deviation := weight - total*s.Row[state]
			variances[state] += deviation * deviation
		}
	}
	return math.Sqrt(slices.Max(variances))
}

// momentError returns the larger error of a column's mean and sd, in sds.
func (s *Summary) momentError(j int, weights []float64, bounds []int32) float64 {
	column, mean, sd := s.means[j], s.Row[2*j], s.Row[2*j+1]
	if len(column) == 1 || !(sd > 1e-12*math.Abs(mean)) || math.IsInf(sd, 1) {
		return 0
	}
	var ofMean, ofVariance float64
	for g, end := range bounds[1:] {
		first := bounds[g]
		if first == end {
			continue
		}
		own := weights[first:end]
		shift, squares := simd.Deviations(own, column[first:end], mean)
		if s.variances != nil {
			within, _ := simd.Deviations(own, s.variances[j][first:end], 0)
			squares += within
		}
		squares -= simd.Sum(own) * sd * sd
		ofMean += shift * shift
		ofVariance += squares * squares
	}
	worst := max(math.Sqrt(ofMean), math.Sqrt(ofVariance)/(2*sd))
	// A count that is all but certain is held to the tolerance of a probability.
	const leastSD = engine.ProbabilityTolerance / engine.MomentTolerance
	if sd < leastSD && !slices.ContainsFunc(column, func(x float64) bool { return x != math.Floor(x) }) {
		return worst / leastSD
	}
	return worst / sd
}
