// Package resample draws the ancestors of a new generation of particles, and
// says when weights call for that or have collapsed.
package resample

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// The schemes.
const (
	Systematic  = "systematic"
	Stratified  = "stratified"
	Residual    = "residual"
	Multinomial = "multinomial"
)

// Schemes lists them, the default first.
var Schemes = []string{Systematic, Stratified, Residual, Multinomial}

// Due reports whether n particles with the given effective sample size (Kong, Liu and Wong 1994) need
// resampling. below is the user's share, or nil for a half; 1 means always.
func Due(effective float64, n int, below *float64) bool {
	if below == nil {
		return effective < 0.5*float64(n)
	}
	return *below >= 1 || effective < *below*float64(n)
}

// ErrCollapsed is wrapped by the errors that say that too few particles count.
var ErrCollapsed = errors.New("the particles have collapsed")

// CheckCollapse fails if so few of n particles carry the weight that no summary of them is sound.
func CheckCollapse(effective float64, n int) error {
	if effective >= min(5, max(1.1, float64(n)/100)) {
		return nil
	}
	return fmt.Errorf("%w: their effective number is %.2g of %d, so the evidence lies where almost none of them is; check the data and the model's noise, or use more Particles", ErrCollapsed, effective, n)
}

// Resampler is a scheme with its working space. The zero value is systematic.
type Resampler struct {
	Scheme             string
	positions, remains []float64
	extra              []int32
}

// Ancestors fills dst with indices of weights, in increasing order, each as often
// as its share on average. The weights are finite, not negative and not all 0;
// their sum does not matter. An index of weight 0 is never drawn.
func (r *Resampler) Ancestors(dst []int32, weights []float64, rng *rand.Rand) {
	// Rounding can then favour only the last index that is possible.
	for weights[len(weights)-1] == 0 {
		weights = weights[:len(weights)-1]
	}
	switch r.Scheme {
	case Stratified:
		r.positions = simd.Resize(r.positions, len(dst))
		for i := range r.positions {
			r.positions[i] = float64(i) + rng.Float64()
		}
		locate(dst, weights, r.positions, float64(len(dst)))
	case Multinomial:
		r.multinomial(dst, weights, rng)
	case Residual:
		r.residual(dst, weights, rng)
	default:
		systematic(dst, weights, rng.Float64())
	}
}

// systematic marks where each index starts and then fills the gaps, which avoids unpredictable branches.
func systematic(dst []int32, weights []float64, offset float64) {
	clear(dst)
	scale := float64(len(dst)) / simd.Sum(weights)
	for i, weight := range weights {
		at := int(offset)
		if at >= len(dst) {
			break
		}
		dst[at], offset = int32(i), offset+weight*scale
	}
	var last int32
	for i, start := range dst {
		last = max(last, start)
		dst[i] = last
	}
}

// locate finds the index under each of the increasing positions, with the weights laid end to end over span.
func locate(dst []int32, weights, positions []float64, span float64) {
	scale := span / simd.Sum(weights)
	index, reached := 0, weights[0]*scale
	for i, position := range positions {
		for reached <= position && index < len(weights)-1 {
			index++
			reached += weights[index] * scale
		}
		dst[i] = int32(index)
	}
}

// multinomial makes sorted uniforms from sums of exponentials.
func (r *Resampler) multinomial(dst []int32, weights []float64, rng *rand.Rand) {
	r.positions = simd.Resize(r.positions, len(dst))
	sum := 0.0
	for i := range r.positions {
		sum += rng.ExpFloat64()
		r.positions[i] = sum
	}
	locate(dst, weights, r.positions, sum+rng.ExpFloat64())
}

func (r *Resampler) residual(dst []int32, weights []float64, rng *rand.Rand) {
	scale, free := float64(len(dst))/simd.Sum(weights), len(dst)
	r.remains = simd.Resize(r.remains, len(weights))
	for i, weight := range weights {
		whole := int(weight * scale)
		r.remains[i], free = weight*scale-float64(whole), free-whole
	}
	if cap(r.extra) < len(dst) {
		r.extra = make([]int32, len(dst))
	}
	extra := r.extra[:max(0, free)]
	r.multinomial(extra, r.remains, rng)
	for i, weight := range weights {
		copies := int(weight * scale)
		for ; len(extra) > 0 && extra[0] == int32(i); extra = extra[1:] {
			copies++
		}
		for ; copies > 0 && len(dst) > 0; copies-- {
			dst[0], dst = int32(i), dst[1:]
		}
	}
}

// Draw returns an index with the given probabilities, for u uniform in [0, 1).
// Rounding never yields an index of probability 0.
func Draw(probs []float64, u float64) int {
	last := 0
	for i, p := range probs {
		if p > 0 {
			u -= p
			if u < 0 {
				return i
			}
			last = i
		}
	}
	return last
}
