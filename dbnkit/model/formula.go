package model

import "math/rand/v2"

// The kinds of distribution whose arguments are formulas.
const (
	KindFormula = "formula"
	// KindCustom is a distribution given as Go functions.
	KindCustom = "custom"
)

// Formulas is the part of a distribution that the formula and custom kinds read.
type Formulas struct {
	// Dist names the distribution, and Args gives a formula for each of its arguments.
	Dist string            `json:"dist,omitempty"`
	Args map[string]string `json:"args,omitempty"`
	// Functions take the values of the formulas in Passed. No file holds them.
	Functions *Functions `json:"-"`
	Passed    []string   `json:"-"`
}

// Functions is the distribution of one number, given the values of some formulas.
// No two calls overlap, and args lasts only for the call.
type Functions struct {
	// Draw returns a random value. All its randomness must come from rng.
	Draw func(args []float64, rng *rand.Rand) float64
	// LogDensity is needed where the node has evidence, and to smooth a hidden node.
	LogDensity func(y float64, args []float64) float64
	// CDF is needed only for quantiles of the node's forecasts.
	CDF func(y float64, args []float64) float64
}
