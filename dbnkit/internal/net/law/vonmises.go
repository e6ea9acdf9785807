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

// vonMisesIntegrals integrates exp(κ(cos x - 1)), and x² times that, from 0 to end.
func vonMisesIntegrals(kappa, end float64) (mass, second float64) {
	end = min(end, math.Pi, 14/math.Sqrt(kappa))
	at, weights := legendre()
	for i, u := range at {
		s := math.Sin(u * end / 2)
		part := end * weights[i] * math.Exp(-2*kappa*s*s)
		mass, second = mass+part, second+part*u*end*u*end
	}
	return mass, second
}

// vonMisesLogTotal is log(2π·I₀(κ)) - κ, by the power series or the asymptotic one.
func vonMisesLogTotal(kappa float64) float64 {
	sum, term := 1.0, 1.0
	if kappa < 20 {
		for k := 1.0; kappa > 0 && term > 1e-17*sum; k++ {
			term *= kappa * kappa / (4 * k * k)
			sum += term
		}
		return math.Log(2*math.Pi*sum) - kappa
	}
	for k := 1.0; term > 1e-17; k++ {
		term *= (2*k - 1) * (2*k - 1) / (8 * k * kappa)
		sum += term
	}
	return math.Log(sum * math.Sqrt(2*math.Pi/kappa))
}

// vonMisesVariance is that of the difference from the mean, taken within ±π.
func vonMisesVariance(kappa float64) float64 {
	mass, second := vonMisesIntegrals(kappa, math.Pi)
	return second / mass
}

// vonMisesCDF cuts the circle opposite the mean.
func vonMisesCDF(a []float64, y float64) float64 {
	part, _ := vonMisesIntegrals(a[1], math.Abs(y-a[0]))
	half, _ := vonMisesIntegrals(a[1], math.Pi)
	return 0.5 + math.Copysign(part/half/2, y-a[0])
}

// drawVonMises is Best and Fisher's method, and returns an angle within ±π.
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
