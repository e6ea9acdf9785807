package cpd

import (
	"errors"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/law"
	"github.com/dbnkit/dbn/dbnkit/model"
)

func init() { kinds[model.KindLaw] = kind{compile: compileBlankLaw} }

// compileBlankLaw gives a formula with constant arguments. It holds the place of the one that Fit writes.
func compileBlankLaw(s model.CPD, shape Shape) (CPD, error) {
	if err := allowOnly(s, "Dist"); err != nil {
		return nil, err
	}
	recipe, err := law.FindRecipe(s.Dist)
	switch {
	case err != nil:
		return nil, err
	case len(shape.Columns) != 1:
		return nil, errors.New("a law needs a scalar node")
	case len(s.Fixed) > 0 || s.Shared != "":
		return nil, errors.New("a law has no numbers yet to fix or share; write it as a formula")
	case recipe.Trials != "" && len(shape.Regressors) == 0:
		return nil, errors.New("a binomial law needs its number of trials as its first continuous parent")
	case shape.Cases*(len(recipe.Parameters)+len(shape.Regressors)) > mostLawParameters:
		return nil, errors.New("a law with so many cases would need more than 10,000 named parameters")
	}
	args := recipe.Formulas(slices.Repeat([]string{"0.5"}, len(recipe.Parameters)), "1e15")
	return compileFormula(model.CPD{Kind: model.KindFormula, Formulas: model.Formulas{Dist: s.Dist, Args: args}}, shape)
}

const mostLawParameters = 10_000
