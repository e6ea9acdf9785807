package network

import (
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
