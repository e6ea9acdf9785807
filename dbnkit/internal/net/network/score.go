package network

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Score holds the derivatives of a log-likelihood by a network's numbers.
type Score struct {
	// Named has the derivative by each of Params. That of a fixed one may be left out.
	Named []float64
	// Families has the score of each cpd.Tunable, and is nil for the others.
	Families [][]float64
}

// Reset makes it a score of 0 for a network.
func (s *Score) Reset(net *Network) {
	s.Named = simd.Zeros(s.Named, len(net.Params))
	if len(s.Families) != len(net.Families) {
		s.Families = make([][]float64, len(net.Families))
	}
	for i := range net.Families {
		if tunable, ok := net.Families[i].CPD.(cpd.Tunable); ok && !net.Families[i].Carried {
			s.Families[i] = simd.Zeros(s.Families[i], tunable.ScoreSize())
		}
	}
}

// Sum is finite only if every derivative is.
func (s *Score) Sum() float64 {
	sum := floats.Sum(s.Named)
	for _, own := range s.Families {
		sum += floats.Sum(own)
	}
	return sum
}

// AddNamed adds derivatives by some of the named numbers.
func (s *Score) AddNamed(uses []int, derivatives []float64) {
	for k, derivative := range derivatives {
		s.Named[uses[k]] += derivative
	}
}

// AddStats adds the score of the data behind an exact E-step under net. By Fisher's
// identity, that is the expected score of the complete data.
func (s *Score) AddStats(net *Network, stats Stats) {
	for family := range stats {
		s.AddFamilyStats(net, family, stats[family])
	}
}

// AddFamilyStats is AddStats for one family.
func (s *Score) AddFamilyStats(net *Network, family int, stats cpd.Stats) {
	switch d := net.Families[family].CPD.(type) {
	case cpd.Parametric:
		s.AddNamed(d.Uses(), stats.Score)
	case cpd.Tunable:
		if s.Families[family] != nil {
			d.AddScore(s.Families[family], stats)
		}
	}
}

// SubtractStats undoes AddStats.
func (s *Score) SubtractStats(net *Network, stats Stats) {
	negate := func() {
		floats.Scale(-1, s.Named)
		for _, own := range s.Families {
			floats.Scale(-1, own)
		}
	}
	negate()
	s.AddStats(net, stats)
	negate()
}

// Own returns where a cpd.Reversible adds a family's score. For a cpd.Parametric that is
// zeros in the storage of spare, which AddNamed must then be given.
func (s *Score) Own(d cpd.CPD, family int, spare []float64) []float64 {
	if parametric, ok := d.(cpd.Parametric); ok {
		return simd.Zeros(spare, len(parametric.Uses()))
	}
	return s.Families[family]
}

// Differentiable reports whether the distributions have derivatives by all the free numbers. Go functions have none.
func (n *Network) Differentiable() bool {
	return !slices.ContainsFunc(n.Families, func(f Family) bool {
		custom, ok := f.CPD.(*cpd.Formula)
		return ok && slices.ContainsFunc(custom.Uses(), func(i int) bool { return !n.Params[i].Fixed })
	})
}
