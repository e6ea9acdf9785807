package mcmc

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"gonum.org/v1/gonum/dsp/fourier"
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

// Diagnose takes chains of one length, at least 4. Draws that never move have an infinite RHat.
func Diagnose(chains [][]float64) Diagnosis {
	var all []float64
	half := len(chains[0]) / 2
	for _, c := range chains {
		all = append(append(all, c[:half]...), c[len(c)-half:]...)
	}
	sorted := slices.Sorted(slices.Values(all))
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) }
	each := func(f func(float64) float64) []float64 {
		mapped := make([]float64, len(all))
		for i, x := range all {
			mapped[i] = f(x)
		}
		return mapped
	}
	median := quantile(0.5)
	location, bulk := compare(normalScores(all), half)
	spread, _ := compare(normalScores(each(func(x float64) float64 { return math.Abs(x - median) })), half)
	d := Diagnosis{RHat: max(location, spread), Bulk: bulk, Tail: math.Inf(1)}
	for _, cut := range []float64{quantile(0.05), quantile(0.95)} {
		_, size := compare(each(func(x float64) float64 { return math.Copysign(1, cut-x) }), half)
		d.Tail = min(d.Tail, size)
	}
	return d
}

// normalScores replaces each value by the normal quantile of its average rank.
func normalScores(values []float64) []float64 {
	sorted, scores := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, x := range values {
		below := sort.SearchFloat64s(sorted, x)
		upTo := sort.SearchFloat64s(sorted, math.Nextafter(x, math.Inf(1)))
		scores[i] = distuv.UnitNormal.Quantile((float64(below+upTo+1)/2 - 0.375) / (float64(len(values)) + 0.25))
	}
	return scores
}

// compare returns R-hat and the effective size of chains of length n, laid end to end.
func compare(all []float64, n int) (rHat, size float64) {
	fft := fourier.NewFFT(2 << bits.Len(uint(n)))
	padded := make([]float64, fft.Len())
	autocovariances := make([]float64, n)
	length := float64(n)
	var means []float64
	for c := range slices.Chunk(all, n) {
		means = append(means, stat.Mean(c, nil))
		for i, x := range c {
			padded[i] = x - means[len(means)-1]
		}
		power := fft.Coefficients(nil, padded)
		for i, z := range power {
			power[i] = complex(real(z)*real(z)+imag(z)*imag(z), 0)
		}
		for lag, sum := range fft.Sequence(nil, power)[:n] {
			autocovariances[lag] += sum / float64(fft.Len()) / float64(len(all))
		}
	}
	within, pooled := autocovariances[0]*length/(length-1), autocovariances[0]+stat.Variance(means, nil)
	if !(within > 1e-20) {
		return math.Inf(1), 1
	}
	// Geyer's rule: sums of neighbouring correlations are positive and fall.
	autocovariances[0] = within
	time, last := -1.0, math.Inf(1)
	for lag := 0; lag+1 < n && last > 0; lag += 2 {
		last = min(last, 2-(2*within-autocovariances[lag]-autocovariances[lag+1])/pooled)
		time += 2 * max(last, 0)
	}
	total := float64(len(all))
	return math.Sqrt(pooled / within), total / max(time, 1/math.Log10(total))
}
