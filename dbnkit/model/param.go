package model

import (
	"encoding/json"
	"errors"

	"github.com/dbnkit/dbn/dbnkit/internal/base/strictjson"
)

// Param is a named number that formulas use and Fit learns.
type Param struct {
	Name  string  `json:"-"`
	Value float64 `json:"value"`
	// Min and Max, where set, bound the value in learning.
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
	// Fixed keeps the value out of learning.
	Fixed bool `json:"fixed,omitempty"`
	// Prior, where set, is a formula distribution with constant arguments.
	Prior *CPD `json:"prior,omitempty"`
}

// Above sets the lower bound.
func (p Param) Above(least float64) Param {
	p.Min = &least
	return p
}

// Below sets the upper bound.
func (p Param) Below(most float64) Param {
	p.Max = &most
	return p
}

// Between sets both bounds.
func (p Param) Between(least, most float64) Param { return p.Above(least).Below(most) }

// Follows sets the prior, which the bounds cut off. A beta prior is stretched
// from one bound to the other.
func (p Param) Follows(prior CPD) Param {
	p.Prior = &prior
	return p
}

// Fix keeps the value out of learning.
func (p Param) Fix() Param {
	p.Fixed = true
	return p
}

func (p Param) addTo(m *Declaration) {
	if _, seen := m.Params[p.Name]; seen {
		m.Repeated = p.Name
	} else if m.Params == nil {
		m.Params = map[string]Param{}
	}
	m.Params[p.Name] = p
}

// UnmarshalJSON accepts a bare number or an object.
func (p *Param) UnmarshalJSON(text []byte) error {
	type fields Param
	if text[0] != '{' {
		return strictjson.Decode(text, &p.Value)
	}
	var given struct{ Value *float64 }
	if json.Unmarshal(text, &given) == nil && given.Value == nil {
		return errors.New(`params: a parameter has no "value"`)
	}
	return strictjson.Decode(text, (*fields)(p))
}
