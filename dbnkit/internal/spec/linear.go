package spec

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// The kinds of distribution that are particular to linear models.
const (
	// Diffuse is a start about which nothing is known.
	Diffuse = "diffuse"
	// Linear is a Gaussian whose entries are formulas.
	Linear = "linear"
	// Continuous is the step over dt of a linear stochastic differential equation.
	Continuous = "continuous"
)

// Dynamics is the part of a distribution that the time-varying linear kinds read.
type Dynamics struct {
	// Terms holds the entries of a linear or continuous distribution.
	Terms *Terms `json:"terms,omitempty"`
}

// Terms is a [Normal] whose entries are formulas of inputs, dt, named parameters
// and other nodes. A nil Mean is 0.
type Terms struct {
	Mean []Term `json:"mean,omitempty"`
	// Weights has a row per column of the node, and a column per column of the listed continuous parents.
	Weights [][]Term `json:"weights,omitempty"`
	Var     []Term   `json:"var,omitempty"`
	Cov     [][]Term `json:"cov,omitempty"`
}

// Term is a formula, such as "0.5" or "2*dt". A file may give a plain number.
type Term string

// Number returns the term that is exactly x.
func Number(x float64) Term { return Term(strconv.FormatFloat(x, 'g', -1, 64)) }

// UnmarshalJSON accepts a number or a string.
func (t *Term) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, (*string)(t))
	}
	var number json.Number
	if json.Unmarshal(text, &number) != nil {
		return fmt.Errorf("terms: %.40s is neither a number nor a formula", text)
	}
	*t = Term(number)
	return nil
}
