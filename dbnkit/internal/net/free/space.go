// Package free lays a network's free parameters out as one vector without
// bounds, for searching, sampling and counting.
package free

import (
	"math"
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Space maps vectors to networks. It never changes, so goroutines may share it.
type Space struct {
	Net *network.Network
	// Start is the vector of Net: the named parameters, then the blocks.
	Start []float64
	// Named has the position in Net.Params of each free named parameter.
	Named  []int
	Blocks []Block
	priors []cpd.Prior
	// bounded is Net.Params, with partial autocorrelations for the coefficients of the polynomials.
	bounded     []model.Param
	polynomials []cpd.Polynomial
	// namedPriors has the compiled prior of each of Named, or nil where it is flat.
	namedPriors func() []func(float64) (float64, float64)
}

// Block is the stretch of the vector that one group of families owns.
type Block struct {
	Group
	First, End int
}

// Named returns the space of the free named parameters alone.
func Named(net *network.Network) *Space { return Over(net, nil, nil) }

// Of returns the space of everything that Fit learns.
func Of(net *network.Network) (*Space, error) {
	groups, err := Groups(net)
	return Over(net, groups, nil), err
}

// Count returns the number of free parameters. Zeros in tables are not free.
func Count(net *network.Network) (int, error) {
	s, err := Of(net)
	return len(s.Start), err
}

// Over returns the space of the free named parameters and the given groups.
// With priors, one per family, variances stay above their floors.
func Over(net *network.Network, groups []Group, priors []cpd.Prior) *Space {
	s := &Space{Net: net, priors: priors}
	s.namedPriors = sync.OnceValue(s.compilePriors)
	if priors == nil {
		s.priors = make([]cpd.Prior, len(net.Families))
	}
	s.findPolynomials()
	for i, p := range s.bounded {
		if !p.Fixed && (p.Min == nil || p.Max == nil || *p.Min < *p.Max) {
			s.Named, s.Start = append(s.Named, i), append(s.Start, unbounded(p))
		}
	}
	for _, g := range groups {
		if tunable, ok := net.Families[g[0]].CPD.(cpd.Tunable); ok {
			first := len(s.Start)
			s.Start = append(s.Start, tunable.Free()...)
			if len(s.Start) > first {
				s.Blocks = append(s.Blocks, Block{g, first, len(s.Start)})
			}
		}
	}
	return s
}

// At returns the network at a vector. It fails where that makes no model.
func (s *Space) At(vector []float64) (*network.Network, error) {
	distributions := Distributions(s.Net)
	for _, b := range s.Blocks {
		leader := &s.Net.Families[b.Group[0]]
		tuned, err := leader.CPD.(cpd.Tunable).WithFree(vector[b.First:b.End], s.priors[b.Group[0]])
		if err == nil {
			err = b.Assign(distributions, s.Net, tuned)
		}
		if err != nil {
			return nil, s.Net.Blame(leader, err)
		}
	}
	net := s.Net.With(distributions)
	if err := net.Fault(); err != nil {
		return nil, err
	}
	if len(s.Named) == 0 {
		return net, nil
	}
	params := slices.Clone(s.Net.Params)
	if err := s.SetNamed(params, vector); err != nil {
		return nil, err
	}
	if err := net.Adopt(params); err != nil {
		return nil, err
	}
	return net, nil
}

// SetNamed gives a copy of the network's named parameters their values at a vector.
func (s *Space) SetNamed(params []model.Param, vector []float64) error {
	for k, i := range s.Named {
		params[i].Value, _ = bounded(s.bounded[i], vector[k])
		if !(math.Abs(params[i].Value) <= math.MaxFloat64) {
			return errOverflow(params[i])
		}
	}
	s.setPolynomials(params, vector)
	return nil
}

// Distributions returns the distribution of each family.
func Distributions(net *network.Network) []cpd.CPD {
	distributions := make([]cpd.CPD, len(net.Families))
	for i := range distributions {
		distributions[i] = net.Families[i].CPD
	}
	return distributions
}
