package law

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// Zeros, after the name of a law, gives exact zeros a probability of their own: the argument "zero".
const Zeros = "+zeros"

// withZeros returns the law that is 0 with some probability, and otherwise follows l.
// A law of counts keeps its own zeros too, as in Lambert's (1992) zero-inflated Poisson.
func (l *Law) withZeros() (*Law, error) {
	if l.Support != Positive && l.Support != UnitInterval && l.Support != Counts {
		return nil, fmt.Errorf("a %s distribution takes no mass at zero; that is for counts and positive numbers", l.Name)
	}
	atZero := "log(zero)"
	if l.Support == Counts {
		atZero = "log(zero + (1 - zero)*exp(" + l.logDensity + "))"
	}
	last := len(l.Args)
	return &Law{
		Name: l.Name + Zeros, Support: l.Support, Plain: l,
		Args:       append(slices.Clone(l.Args), Arg{Name: "zero", domain: probability}),
		within:     "y == 0 || (" + l.within + ")",
		logDensity: "if(y == 0, " + atZero + ", log1p(-zero) + (" + l.logDensity + "))",
		mean:       "(1 - zero)*(" + l.mean + ")",
		variance:   "(1 - zero)*((" + l.variance + ") + zero*pow(" + l.mean + ", 2))",
		Draw: func(a []float64, rng *rand.Rand) float64 {
			if rng.Float64() < a[last] {
				return 0
			}
			return l.Draw(a, rng)
		},
		CDF: func(a []float64, y float64) float64 { return a[last]*step(y >= 0) + (1-a[last])*l.CDF(a, y) },
	}, nil
}
