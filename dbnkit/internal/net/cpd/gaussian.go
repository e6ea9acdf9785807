package cpd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Gaussian is a linear-Gaussian distribution with a Normal for each case.
type Gaussian struct {
	Shape
	Normals []Normal
	bank    func() (*bank, error)
	chart   func() *chart
	rules   *normalRules // nil in a mixture's layers, which do not learn on their own
}

func gaussianOf(shape Shape, normals []Normal, rules *normalRules) *Gaussian {
	g := &Gaussian{Shape: shape, Normals: normals, rules: rules}
	g.bank = sync.OnceValues(g.newBank)
	g.chart = sync.OnceValue(func() *chart { return rules.layout().chartAt(normals) })
	return g
}

func init() {
	kinds[model.KindGaussian] = kind{compile: func(s model.CPD, shape Shape) (CPD, error) { return newGaussian(s, shape) }}
}

func newGaussian(s model.CPD, shape Shape) (*Gaussian, error) {
	if shape.States != nil {
		return nil, errors.New("a Gaussian needs a node without states")
	}
	if len(s.Prior.Counts) > 0 {
		return nil, errors.New("a Gaussian's prior takes no counts")
	}
	if s.Blank() && shape.unlisted() {
		s.Learning = model.Learning{}
	}
	if err := allowOnly(s, "Cases", "Covariance"); err != nil {
		return nil, err
	}
	if s.Blank() {
		standard, err := standardNormal(s.Covariance, shape, 1)
		if err != nil {
			return nil, err
		}
		s.Cases = slices.Repeat([]model.Normal{standard}, shape.Cases)
	}
	if err := checkCases(len(s.Cases), shape); err != nil {
		return nil, err
	}
	normals := make([]Normal, shape.Cases)
	for c, declared := range s.Cases {
		var err error
		if declared.Weight != 0 {
			return nil, caseError(c, "only a mixture's components have a weight; regression coefficients are \"weights\"")
		}
		if normals[c], err = newNormal(declared, shape); err != nil {
			return nil, &CaseError{c, err}
		}
	}
	fixed, tied, err := selections(s.Learning, shape)
	if err != nil {
		return nil, err
	}
	rules, err := newNormalRules(s, shape, normals, func(int) int { return 0 }, fixed, tied)
	if err == nil && len(s.Fixed)+len(s.Tied) > 0 {
		known := normals[0].parameters(shape)
		err = cmp.Or(fixed.Check(known), tied.Check(known))
	}
	return gaussianOf(shape, normals, rules), err
}

func checkCases(n int, shape Shape) error {
	if n != shape.Cases {
		return fmt.Errorf("there are %d cases and %d are needed, one for each combination of the discrete parents' states", n, shape.Cases)
	}
	return nil
}

// standardNormal is the placeholder of a blank distribution with the given number of components.
func standardNormal(covariance string, shape Shape, components int) (model.Normal, error) {
	dim, width := len(shape.Columns), 1
	full := covariance == model.Full || covariance == model.Tied
	if full {
		width = dim
	}
	if err := checkSize(shape.Cases, components, dim, width+len(shape.Regressors)); err != nil {
		return model.Normal{}, err
	}
	s := model.Normal{Mean: make([]float64, dim), Weights: unflatten(make([]float64, dim*len(shape.Regressors)), len(shape.Regressors))}
	if !full {
		s.Var = slices.Repeat([]float64{1}, dim)
		return s, nil
	}
	s.Cov = unflatten(make([]float64, dim*dim), dim)
	for i := range dim {
		s.Cov[i][i] = 1
	}
	return s, nil
}

func checkFormName(form string) error {
	forms := []string{model.Diagonal, model.Full, model.Spherical, model.Tied}
	if form != "" && !slices.Contains(forms, form) {
		return fmt.Errorf("unknown covariance %q %s", form, phrase.Choices(form, "forms", forms))
	}
	return nil
}

// Spec implements CPD.
func (g *Gaussian) Spec() model.CPD {
	s := model.CPD{Kind: model.KindGaussian}
	if g.rules != nil {
		s.Covariance = g.rules.form
	}
	for c := range g.Normals {
		s.Cases = append(s.Cases, g.Normals[c].spec())
	}
	return s
}

// Parameters implements CPD.
func (g *Gaussian) Parameters(c int) []Parameter { return g.Normals[c].parameters(g.Shape) }

// Sample implements CPD.
func (g *Gaussian) Sample(y []float64, c int, x []float64, rng *rand.Rand) {
	n := &g.Normals[c]
	n.MeanAt(y, x)
	for j, variance := range n.Var {
		z := rng.NormFloat64()
		if n.Cov == nil {
			y[j] += math.Sqrt(variance) * z
			continue
		}
		for i := range n.Var {
			y[i] += n.Root[i*len(n.Var)+j] * z
		}
	}
}

// Complete implements Continuous.
func (g *Gaussian) Complete(mean, variance []float64, c int, x, y []float64) {
	g.Normals[c].condition(mean, variance[:len(y)], 0, x, y)
}
