package cpd

import (
	"maps"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/model"
)

// cloneFormulas returns formulas that share nothing with f.
func cloneFormulas(f model.Formulas) model.Formulas {
	f.Args, f.Passed = maps.Clone(f.Args), slices.Clone(f.Passed)
	if f.Functions != nil {
		f.Functions = new(*f.Functions)
	}
	return f
}

// CloneLearning returns a copy that shares nothing with l.
func CloneLearning(l model.Learning) model.Learning {
	l.Fixed, l.Tied = slices.Clone(l.Fixed), slices.Clone(l.Tied)
	p := &l.Prior
	p.Mean = slices.Clone(p.Mean)
	p.Var = slices.Clone(p.Var)
	p.Counts = slices.Clone(p.Counts)
	p.Weights = slices.Clone(p.Weights)
	for _, rows := range [][][]float64{p.Counts, p.Weights} {
		for i, row := range rows {
			rows[i] = slices.Clone(row)
		}
	}
	return l
}

// CloneParam returns a copy that shares nothing with p.
func CloneParam(p model.Param) model.Param {
	if p.Min != nil {
		p = p.Above(*p.Min)
	}
	if p.Max != nil {
		p = p.Below(*p.Max)
	}
	if p.Prior != nil {
		p = p.Follows(*p.Prior)
		p.Prior.Formulas = cloneFormulas(p.Prior.Formulas)
	}
	return p
}
