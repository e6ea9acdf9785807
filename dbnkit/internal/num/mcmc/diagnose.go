package mcmc

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Diagnosis says how far the draws of one number can be trusted. Each chain is
// split in two, and ranks stand for values, so drift and heavy tails both show.
type Diagnosis struct {
	// RHat compares the chains' locations and spreads; it is near 1 if they agree.
	RHat float64
	// Bulk and Tail are effective numbers of draws: for the centre, and for the 5% and 95% points.
	Bulk, Tail float64
}

// Diagnose takes chains of one length, at least 4, and follows Vehtari and others (2021).
// Draws that never move have an infinite RHat.
func Diagnose(chains [][]float64) Diagnosis {
	var all []float64
	half := len(chains[0]) / 2
	for _, c := range chains {
		all = append(append(all, c[:half]...), c[len(c)-half:]...)
	}
	sorted := make([]ranked, len(all))
	for i, x := range all {
		sorted[i] = ranked{x, i}
	}
	slices.SortFunc(sorted, func(a, b ranked) int { return cmp.Compare(a.value, b.value) })
	scores := rankScores(len(all))
	location := newSplit(normalScores(sorted, scores), half)
	spread := newSplit(normalScores(folded(sorted), scores), half)
	d := Diagnosis{RHat: max(location.rHat(), spread.rHat()), Bulk: location.effectiveSize(), Tail: math.Inf(1)}
	for _, level := range []float64{0.05, 0.95} {
		cut := sorted[int(math.Ceil(level*float64(len(all))))-1].value
		below := make([]float64, len(all))
		for i, x := range all {
			below[i] = math.Copysign(1, cut-x)
		}
		d.Tail = min(d.Tail, newSplit(below, half).effectiveSize())
	}
	return d
}

// ranked is a value and the place that it had before sorting.
type ranked struct {
	value float64
	place int
}

// folded returns the distances of sorted values from their median, sorted too.
func folded(sorted []ranked) []ranked {
	below := (len(sorted) - 1) / 2
	above, median := below+1, sorted[below].value
	distances := make([]ranked, 0, len(sorted))
	for len(distances) < len(sorted) {
		if above == len(sorted) || below >= 0 && median-sorted[below].value <= sorted[above].value-median {
			distances = append(distances, ranked{median - sorted[below].value, sorted[below].place})
			below--
		} else {
			distances = append(distances, ranked{sorted[above].value - median, sorted[above].place})
			above++
		}
	}
	return distances
}

// rankScores returns the normal quantile of each of n ranks.
func rankScores(n int) []float64 {
	scores := make([]float64, n)
	for i := range n / 2 {
		scores[i] = distuv.UnitNormal.Quantile((float64(i) + 0.625) / (float64(n) + 0.25))
		scores[n-1-i] = -scores[i]
	}
	return scores
}

// normalScores puts the score of each value's rank in its place. Ties take their middle rank.
func normalScores(sorted []ranked, scores []float64) []float64 {
	placed := make([]float64, len(sorted))
	for first, end := 0, 1; first < len(sorted); first, end = end, end+1 {
		for end < len(sorted) && sorted[end].value == sorted[first].value {
			end++
		}
		for _, tied := range sorted[first:end] {
			placed[tied.place] = (scores[(first+end-1)/2] + scores[(first+end)/2]) / 2
		}
	}
	return placed
}

// split is half chains of one length, laid end to end, each less its mean.
type split struct {
	centred []float64
	length  int
	// The variance within the halves, and that of all of them together.
	within, pooled float64
	// spectral has every autocovariance, once a long lag has been asked for.
	spectral []float64
}

// newSplit overwrites all.
func newSplit(all []float64, length int) *split {
	var means []float64
	for half := range slices.Chunk(all, length) {
		mean := stat.Mean(half, nil)
		means = append(means, mean)
		floats.AddConst(-mean, half)
	}
	s := &split{centred: all, length: length}
	variance := s.autocovariance(0)
	s.within = variance * float64(length) / float64(length-1)
	s.pooled = variance + stat.Variance(means, nil)
	return s
}

func (s *split) stuck() bool { return !(s.within > 1e-20) }

func (s *split) rHat() float64 {
	if s.stuck() {
		return math.Inf(1)
	}
	return math.Sqrt(s.pooled / s.within)
}

// effectiveSize sums the autocorrelations by Geyer's rule: sums of neighbours are positive and fall.
func (s *split) effectiveSize() float64 {
	if s.stuck() {
		return 1
	}
	correlation := func(lag int) float64 {
		if lag == 0 {
			return 1
		}
		return 1 - (s.within-s.autocovariance(lag))/s.pooled
	}
	time, last := -1.0, math.Inf(1)
	for lag := 0; lag+1 < s.length && last > 0; lag += 2 {
		last = min(last, correlation(lag)+correlation(lag+1))
		time += 2 * max(last, 0)
	}
	total := float64(len(s.centred))
	return total / max(time, 1/math.Log10(total))
}

// autocovariance sums directly over the few lags that good chains need, and otherwise uses the FFT.
func (s *split) autocovariance(lag int) float64 {
	const few = 256
	if lag >= few {
		if s.spectral == nil {
			s.spectral = s.allAutocovariances()
		}
		return s.spectral[lag]
	}
	sum := 0.0
	for half := range slices.Chunk(s.centred, s.length) {
		sum += floats.Dot(half[lag:], half[:s.length-lag])
	}
	return sum / float64(len(s.centred))
}

func (s *split) allAutocovariances() []float64 {
	fft := fourier.NewFFT(2 << bits.Len(uint(s.length)))
	padded := make([]float64, fft.Len())
	sums := make([]float64, s.length)
	for half := range slices.Chunk(s.centred, s.length) {
		copy(padded, half)
		power := fft.Coefficients(nil, padded)
		for i, z := range power {
			power[i] = complex(real(z)*real(z)+imag(z)*imag(z), 0)
		}
		floats.AddScaled(sums, 1/float64(fft.Len())/float64(len(s.centred)), fft.Sequence(nil, power)[:s.length])
	}
	return sums
}
