package network

import (
	"errors"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// stationaryFamily compiles the start of a node whose own family is given.
func (c *compiler) stationaryFamily(own *Family, node model.Node, title string) (Family, error) {
	v := &c.Variables[own.Node]
	f := Family{Node: own.Node, Title: title, Stationary: true, Shape: cpd.Shape{States: v.States, Columns: v.Columns, Cases: 1, Params: c.Params}}
	needed := []Parent{{own.Node, 1}}
	if node.CPD.Kind == model.KindRates || node.CPD.Kind == model.KindContinuous {
		needed = append(needed, Parent{c.DT, 0})
	}
	err := cpd.CheckStationary(node.Initial[0])
	if err == nil && !slices.Equal(own.Parents, needed) {
		err = errors.New("a stationary start needs a node whose only parent is itself, one step back")
	}
	if err == nil {
		f.CPD, err = own.dynamics().Stationary()
	}
	if err != nil {
		return f, c.Blame(&f, err)
	}
	return f, nil
}

func (f *Family) dynamics() cpd.Dynamics { return cpd.Dynamics{CPD: f.CPD, Shape: &f.Shape} }

// StartsStationary reports whether a family's numbers also decide its node's start.
func (n *Network) StartsStationary(family int) bool {
	return family > 0 && n.Families[family-1].Stationary
}

// settleStarts finds the stationary starts again: those of dynamics with named numbers, or the others.
func (n *Network) settleStarts(named bool) error {
	for i := range n.Families {
		if !n.StartsStationary(i) {
			continue
		}
		if _, parametric := n.Families[i].CPD.(cpd.Parametric); parametric != named {
			continue
		}
		start, err := n.Families[i].dynamics().Stationary()
		if err != nil {
			return n.Blame(&n.Families[i-1], err)
		}
		n.Families[i-1].CPD = start
	}
	return nil
}

// Fault says why the distributions that With was given leave some node without its stationary start.
func (n *Network) Fault() error { return n.fault }

// PassOnStarts moves the score of each stationary start to the dynamics that decide it.
// If that fails, the score of the dynamics is NaN.
func (s *Score) PassOnStarts(net *Network) {
	for i := range net.Families {
		if !net.StartsStationary(i) {
			continue
		}
		if s.passOnStart(net, i) != nil {
			simd.Fill(s.Families[i], math.NaN())
			simd.Fill(s.Named, math.NaN())
		}
		clear(s.Families[i-1])
	}
}

func (s *Score) passOnStart(net *Network, family int) error {
	dynamics := net.Families[family].dynamics()
	if table, ok := net.Families[family-1].CPD.(*cpd.Table); ok {
		stats, err := dynamics.StatsOfStart(table, s.Families[family-1])
		if err == nil {
			s.AddFamilyStats(net, family, stats)
		}
		return err
	}
	own := s.Own(dynamics.CPD, family, nil)
	err := dynamics.AddScoreOfStart(own, net.Families[family-1].CPD.(*cpd.Gaussian), s.Families[family-1])
	if parametric, ok := dynamics.CPD.(cpd.Parametric); ok {
		s.AddNamed(parametric.Uses(), own)
	}
	return err
}
