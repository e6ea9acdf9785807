package spec

// Formula is the kind of distribution whose arguments are formulas.
const Formula = "formula"

// Formulas is the part of a distribution that the formula kind reads.
type Formulas struct {
	// Dist names the distribution, and Args gives a formula for each of its arguments.
	Dist string            `json:"dist,omitempty"`
	Args map[string]string `json:"args,omitempty"`
}
