package laplace

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/points"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// The errors that the draws aim at, which leave room for those of anchors.
const (
	loglikGoal = 0.03
	momentGoal = 0.04 // in posterior sds
	// leastFamilies is the effective number of families under which their spread says too little.
	leastFamilies = 32
)

// The limits on a pass.
const (
	mostDraws      = 1 << 16
	mostDrawStages = 1 << 26
)

// startingDraws returns the user's number of draws, in whole vectors, or else the least that the engine takes.
func (m *model) startingDraws() int {
	if m.Particles > 0 {
		return simd.Pad(max(8, m.Particles))
	}
	return firstDraws
}

// spend makes attempts with ever more draws, until one returns an error that is within its goal, as a share of that.
// It stops at the limits, and makes one attempt if the user has fixed the number.
func (s *sampler) spend(span stretch, attempt func(stretch) (shortfall float64, err error)) error {
	// As one part among many, it may be asked for more effort than it declares. That tightens only its goal.
	most := min(mostDraws, mostDrawStages/(span.end-span.first)) << (2 * min(s.Effort, efforts-1))
	for {
		shortfall, err := attempt(span)
		shortfall *= float64(int(1) << s.Effort)
		if err != nil || shortfall <= 1 || s.Particles > 0 && !s.Checked || 2*span.draws > most {
			return err
		}
		for growth := 1.0; growth < 8 && !(growth > 1.2*shortfall*shortfall) && 2*span.draws <= most; growth *= 2 {
			span.draws *= 2
		}
	}
}

// familySpread returns the sum over the families of (Σ weight·value)². Families are independent,
// so for values whose mean is 0, that estimates the variance of their weighted sum (Chan and Lai 2013).
func (s *sampler) familySpread(weights, values []float64) float64 {
	s.sums = simd.Zeros(s.sums, s.draws/2)
	for i, family := range s.family {
		if weights[i] > 0 {
			s.sums[family] += weights[i] * cpd.Cell(values, i)
		}
	}
	squares := 0.0
	for _, sum := range s.sums {
		squares += sum * sum
	}
	return squares
}

var one = []float64{1}

// families returns their effective number.
func (s *sampler) families(weights []float64) float64 { return 1 / s.familySpread(weights, one) }

// loglikError follows a pass over the whole window.
func (s *sampler) loglikError() float64 {
	return math.Sqrt(max(0, 1/s.families(s.weights)-2/float64(s.draws)))
}

// moments is a number's posterior mean and sd, with the larger of their errors in sds.
type moments struct{ mean, sd, error float64 }

// measure takes a number's value at each draw, or its mean and its variance given each.
func (s *sampler) measure(weights, means, variances []float64) moments {
	mean, variance := points.Moments(weights, means, 1)
	if variances != nil {
		within, _ := simd.Deviations(weights, variances, 0)
		variance += within
	}
	m := moments{mean: mean, sd: math.Sqrt(variance)}
	if !(m.sd > 1e-12*math.Abs(mean) && m.sd <= math.MaxFloat64) {
		return m
	}
	for i, x := range means {
		s.scratch[i] = (x - mean) / m.sd
	}
	ofMean := s.familySpread(weights, s.scratch)
	for i, z := range s.scratch {
		s.scratch[i] = (z*z - 1) / 2
		if variances != nil {
			s.scratch[i] += variances[i] / (2 * variance)
		}
	}
	m.error = math.Sqrt(max(ofMean, s.familySpread(weights, s.scratch)))
	if families := s.families(weights); families < leastFamilies {
		m.error = max(m.error, 1/math.Sqrt(families))
	}
	return m
}

// checkRivals follows a pass. If the engine must check itself, it gives way unless the draws reach each rival that matters.
func (s *sampler) checkRivals(matters func(rival) bool) error {
	rivals := map[int][]rival{}
	for _, r := range s.rivals {
		if s.Checked && s.first <= r.stage && r.stage < s.end && matters(r) {
			rivals[r.stage] = append(rivals[r.stage], r)
		}
	}
	if len(rivals) == 0 {
		return nil
	}
	return s.revisit(func(stage int, weights []float64) error {
		for _, r := range rivals[stage] {
			reached, own := 0.0, s.row(s.states, stage)[r.column]
			for i, x := range s.state.columns[r.column] {
				if math.Abs(x-r.value) < math.Abs(x-own) {
					reached += weights[i]
				}
			}
			if reached < r.share/2 {
				return engine.GiveWay(s.stepOf(stage), "the posterior has several modes")
			}
		}
		return nil
	})
}
