package model

// The kinds of distribution that serve chains of regimes.
const (
	// KindStationary is a start in the stationary distribution of the node's own dynamics.
	KindStationary = "stationary"
	// KindRates is a discrete chain in continuous time.
	KindRates = "rates"
	// KindLaw is a named distribution that is always blank. Fit makes a formula of it.
	KindLaw = "law"
)

// Jumps is the part of a distribution that the rates kind reads.
type Jumps struct {
	// Rates has a row for each state that is left, and a column for each that is entered. The diagonal is 0.
	Rates [][]float64 `json:"rates,omitzero"`
	// Effects has a matrix like Rates for each covariate: what a unit of it adds to the log of each rate.
	Effects [][][]float64 `json:"effects,omitzero"`
	// Exact names an input that is 1 in the rows whose time is the very moment of a jump, and otherwise 0.
	Exact string `json:"exact,omitempty"`
}

// WithEffects sets the log hazard ratios of a chain in continuous time: a matrix like
// its rates for each continuous parent. Without them they start at 0.
func (c CPD) WithEffects(effects ...[][]float64) CPD {
	c.Effects = effects
	return c
}

// ExactWhen names an input that is 1 in the rows whose time is the very moment at which
// a chain in continuous time entered the row's state, as with a date of death, and otherwise 0.
func (c CPD) ExactWhen(input string) CPD {
	c.Exact = input
	return c
}
