package model

import (
	"encoding/json"
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/base/strictjson"
)

// The kinds of distribution that are particular to linear models.
const (
	// KindDiffuse is a start about which nothing is known.
	KindDiffuse = "diffuse"
	// KindFlat is a diffuse start whose density counts as 1, so that a reading under it adds nothing to the log-likelihood.
	KindFlat = "flat"
	// KindLinear is a Gaussian whose entries are formulas.
	KindLinear = "linear"
	// KindContinuous is the step over dt of a linear stochastic differential equation.
	KindContinuous = "continuous"
)

// Dynamics is the part of a distribution that the time-varying linear kinds read.
type Dynamics struct {
	// Terms holds the entries of a linear or continuous distribution.
	Terms *Terms `json:"terms,omitempty"`
	// Process names the parameters of an arma distribution.
	Process *Process `json:"process,omitempty"`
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

// Term is a formula, such as "0.5" or "2*dt". It is no type of its own, because
// a notebook's interpreter cannot make one of those from a literal.
type Term = string

// UnmarshalJSON accepts a number or a string for each entry.
func (t *Terms) UnmarshalJSON(text []byte) error {
	var file struct {
		Mean    termList   `json:"mean"`
		Weights []termList `json:"weights"`
		Var     termList   `json:"var"`
		Cov     []termList `json:"cov"`
	}
	if err := strictjson.Decode(text, &file); err != nil {
		return err
	}
	rows := func(lists []termList) (matrix [][]Term) {
		for _, list := range lists {
			matrix = append(matrix, list)
		}
		return matrix
	}
	*t = Terms{file.Mean, rows(file.Weights), file.Var, rows(file.Cov)}
	return nil
}

type termList []Term

func (list *termList) UnmarshalJSON(text []byte) error {
	var entries []json.RawMessage
	if json.Unmarshal(text, &entries) != nil {
		return fmt.Errorf("terms: %.40s is not a list", text)
	}
	for _, entry := range entries {
		var term Term
		var number json.Number
		if json.Unmarshal(entry, &term) != nil {
			if json.Unmarshal(entry, &number) != nil {
				return fmt.Errorf("terms: %.40s is neither a number nor a formula", entry)
			}
			term = number.String()
		}
		*list = append(*list, term)
	}
	return nil
}
