package cpd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Mixture is a mixture of Gaussians for each case. Layer k holds every case's
// k-th component, so all the work on components is that of a Gaussian.
type Mixture struct {
	Shape
	Layers []*Gaussian
	// Shares has each case's weights. A case with fewer components than there
	// are layers repeats its first, unused, in the rest.
	Shares [][]float64
	shares *Table // the same, for learning
	rules  *normalRules
	chart  func() *chart
}

func init() {
	kinds[model.KindMixture] = kind{compile: func(s model.CPD, shape Shape) (CPD, error) { return newMixture(s, shape) }}
}

func newMixture(s model.CPD, shape Shape) (*Mixture, error) {
	if shape.States != nil {
		return nil, errors.New("a mixture needs a node without states")
	}
	cases, err := mixtureCases(s, shape)
	if err != nil {
		return nil, err
	}
	m := &Mixture{Shape: shape, Shares: make([][]float64, shape.Cases)}
	components, layers := make([][]Normal, shape.Cases), 0
	for c, list := range cases {
		for k, declared := range list {
			normal, err := newNormal(declared, shape)
			if err != nil {
				return nil, caseError(c, "component %d: %w", k+1, err)
			}
			components[c], m.Shares[c] = append(components[c], normal), append(m.Shares[c], declared.Weight)
		}
		if err := settle(m.Shares[c]); err != nil {
			return nil, caseError(c, "the components' weights: %w", err)
		}
		layers = max(layers, len(list))
	}
	var normals []Normal
	for k := range layers {
		for _, list := range components {
			normals = append(normals, list[0])
			if k < len(list) {
				normals[len(normals)-1] = list[k]
			}
		}
	}
	if s.Blank() && shape.unlisted() {
		s.Learning = model.Learning{}
	}
	return m, m.readRules(s, normals)
}

func mixtureCases(s model.CPD, shape Shape) ([][]model.Normal, error) {
	if !s.Blank() {
		return s.Mixtures, cmp.Or(allowOnly(s, "Mixtures", "Covariance"), checkCases(len(s.Mixtures), shape))
	}
	if s.Components < 1 {
		return nil, fmt.Errorf("a mixture needs its cases, or at least 1 component to learn; it has %d", s.Components)
	}
	standard, err := standardNormal(s.Covariance, shape, s.Components)
	if err = cmp.Or(allowOnly(s, "Covariance", "Components"), err); err != nil {
		return nil, err
	}
	standard.Weight = 1 / float64(s.Components)
	return slices.Repeat([][]model.Normal{slices.Repeat([]model.Normal{standard}, s.Components)}, shape.Cases), nil
}

// Spec implements CPD.
func (m *Mixture) Spec() model.CPD {
	s := model.CPD{Kind: model.KindMixture, Covariance: m.rules.form, Mixtures: make([][]model.Normal, m.Cases)}
	for c, shares := range m.Shares {
		for k, share := range shares {
			component := m.Layers[k].Normals[c].spec()
			component.Weight = share
			s.Mixtures[c] = append(s.Mixtures[c], component)
		}
	}
	return s
}

// Parameters implements CPD.
func (m *Mixture) Parameters(c int) []Parameter {
	var list []Parameter
	for k := range m.Shares[c] {
		for _, p := range m.Component(c, k) {
			list = append(list, Parameter{fmt.Sprintf("component %d %s", k+1, p.Name), p.Value})
		}
	}
	return list
}

// Component lists the numbers of one component of a case.
func (m *Mixture) Component(c, k int) []Parameter {
	return append([]Parameter{{"weight", m.Shares[c][k]}}, m.Layers[k].Parameters(c)...)
}

// Sample implements CPD.
func (m *Mixture) Sample(y []float64, c int, x []float64, rng *rand.Rand) {
	m.Layers[resample.Draw(m.Shares[c], rng.Float64())].Sample(y, c, x, rng)
}

// Complete implements Continuous.
func (m *Mixture) Complete(mean, variance []float64, c int, x, y []float64) {
	dim, n := len(y), len(m.Shares[c])
	means := make([]float64, n*dim)
	variances := make([]float64, n*dim)
	logs := make([]float64, n)
	for k, share := range m.Shares[c] {
		logs[k] = math.Log(share) + m.Layers[k].Normals[c].condition(means[k*dim:][:dim], variances[k*dim:][:dim], 0, x, y)
	}
	total := floats.LogSumExp(logs)
	blend := NewBlend(dim)
	for k, l := range logs {
		blend.Add(math.Exp(l-total), means[k*dim:][:dim], variances[k*dim:][:dim])
	}
	blend.Take(mean, variance)
}
