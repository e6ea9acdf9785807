package law

import (
	"math"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
)

var legendre = sync.OnceValues(func() (at, weights []float64) {
	at, weights = make([]float64, 40), make([]float64, 40)
	quad.Legendre{}.FixedLocations(at, weights, 0, 1)
	return at, weights
})

// vonMisesSums holds integrals of exp(κ·c), where c is cos x - 1: alone, and times x², c and x²·c.
type vonMisesSums struct{ mass, square, cosine, both float64 }

// vonMisesIntegrals integrates from 0 to end.
func vonMisesIntegrals(kappa, end float64) vonMisesSums {
	end = min(end, math.Pi, 14/math.Sqrt(kappa))
	at, weights := legendre()
	var sums vonMisesSums
	for i, u := range at {
		x := u * end
		sine := math.Sin(x / 2)
		c := -2 * sine * sine
		part := end * weights[i] * math.Exp(kappa*c)
		sums.mass += part
		sums.square += part * x * x
		sums.cosine += part * c
		sums.both += part * x * x * c
	}
	return sums
}

// vonMisesLogTotal is log(2π·I₀(κ)) - κ.
func vonMisesLogTotal(kappa float64) float64 {
	value, _ := besselSeries(kappa)
	return value
}

// vonMisesLogTotalSlope is I₁(κ)/I₀(κ) - 1.
func vonMisesLogTotalSlope(kappa float64) float64 {
	_, slope := besselSeries(kappa)
	return slope
}

// besselSeries returns log(2π·I₀(κ)) - κ and its derivative, by the power series or the asymptotic one.
func besselSeries(kappa float64) (value, slope float64) {
	sum, term := 1.0, 1.0
	if kappa < 20 {
		for k := 1.0; kappa > 0 && term > 1e-17*sum; k++ {
			slope += term * kappa / (2 * k)
			term *= kappa * kappa / (4 * k * k)
			sum += term
		}
		return math.Log(2*math.Pi*sum) - kappa, slope/sum - 1
	}
	for k := 1.0; term > 1e-17; k++ {
		term *= (2*k - 1) * (2*k - 1) / (8 * k * kappa)
		sum += term
		slope -= k * term / kappa
	}
	return math.Log(sum * math.Sqrt(2*math.Pi/kappa)), slope/sum - 0.5/kappa
}

// vonMisesVariance is that of the difference from the mean, taken within ±π.
func vonMisesVariance(kappa float64) float64 {
	sums := vonMisesIntegrals(kappa, math.Pi)
	return sums.square / sums.mass
}

// vonMisesVarianceSlope is the covariance of that difference's square with its cosine.
func vonMisesVarianceSlope(kappa float64) float64 {
	sums := vonMisesIntegrals(kappa, math.Pi)
	return (sums.both - sums.square*sums.cosine/sums.mass) / sums.mass
}

// vonMisesCDF cuts the circle opposite the mean.
func vonMisesCDF(a []float64, y float64) float64 {
	part := vonMisesIntegrals(a[1], math.Abs(y-a[0])).mass
	return 0.5 + math.Copysign(part/vonMisesIntegrals(a[1], math.Pi).mass/2, y-a[0])
}

// drawVonMises is the method of Best and Fisher (1979), and returns an angle within ±π.
func drawVonMises(a []float64, rng *rand.Rand) float64 {
	mean, kappa := a[0], a[1]
	switch {
	case kappa < 1e-8:
		return math.Pi * (2*rng.Float64() - 1)
	case kappa > 1e6:
		return formula.Wrap(mean + rng.NormFloat64()/math.Sqrt(kappa))
	}
	r := (1 + math.Sqrt(1+4*kappa*kappa)) / (2 * kappa)
	for {
		z := math.Cos(math.Pi * rng.Float64())
		cosine := (1 + r*z) / (r + z)
		if c, u := kappa*(r-cosine), rng.Float64(); u < c*(2-c) || u <= c*math.Exp(1-c) {
			return formula.Wrap(mean + math.Copysign(math.Acos(min(1, cosine)), rng.Float64()-0.5))
		}
	}
}
