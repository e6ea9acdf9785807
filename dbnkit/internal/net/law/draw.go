package law

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// drawGamma is the method of Marsaglia and Tsang (2000), with rate 1. gonum's allocates at every draw.
func drawGamma(shape float64, rng *rand.Rand) float64 {
	if shape < 1 {
		return drawGamma(shape+1, rng) * math.Exp(-rng.ExpFloat64()/shape)
	}
	d := shape - 1.0/3
	c := 1 / math.Sqrt(9*d)
	for {
		z := rng.NormFloat64()
		v, u := 1+c*z, rng.Float64()
		v *= v * v
		if v > 0 && (u < 1-0.0331*z*z*z*z || math.Log(u) < z*z/2+d*(1-v+math.Log(v))) {
			return d * v
		}
	}
}

// drawBeta works on logs, since gamma draws of a small shape underflow, and stays inside (0, 1).
func drawBeta(a []float64, rng *rand.Rand) float64 {
	odds := math.Log(drawGamma(a[0]+1, rng)/drawGamma(a[1]+1, rng)) - rng.ExpFloat64()/a[0] + rng.ExpFloat64()/a[1]
	return min(max(1/(1+math.Exp(-odds)), 0x1p-1022), 1-0x1p-53)
}

func drawPoisson(rate float64, rng *rand.Rand) float64 {
	switch {
	case rate > 1e12: // the rejection test loses its digits, and the skew is nil
		return math.Round(rate + math.Sqrt(rate)*rng.NormFloat64())
	case rate > 30:
		return distuv.Poisson{Lambda: rate, Src: rng}.Rand()
	}
	k, p := 0.0, math.Exp(-rate)
	for u := rng.Float64(); u >= p && p > 0; p *= rate / k {
		u, k = u-p, k+1
	}
	return k
}

// drawBinomial halves the trials at their median, which is a beta draw, until few
// successes or few failures are to be expected, and then walks up the CDF.
func drawBinomial(n, p float64, rng *rand.Rand) (k float64) {
	for n*min(p, 1-p) > 30 {
		half := math.Floor(n/2) + 1
		below := drawGamma(half, rng)
		if median := below / (below + drawGamma(n-half+1, rng)); median < p {
			k, n, p = k+half, n-half, (p-median)/(1-median)
		} else {
			n, p = half-1, p/median
		}
	}
	rare := min(p, 1-p)
	count, mass, odds := 0.0, math.Exp(n*math.Log1p(-rare)), rare/(1-rare)
	for u := rng.Float64(); u >= mass && mass > 0 && count < n; count++ {
		u, mass = u-mass, mass*odds*(n-count)/(count+1)
	}
	if p > 0.5 {
		count = n - count
	}
	return k + count
}
