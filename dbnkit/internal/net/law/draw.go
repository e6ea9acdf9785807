package law

import (
	"math"
	"math/rand/v2"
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
