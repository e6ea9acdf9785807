package dbnkit

import (
	"github.com/dbnkit/dbn/dbnkit/internal/learn/structure"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

const maxParents = 64

// MaxLag lets learned arcs reach up to k steps back; the default is 1. With 0
// the rows are independent, as in an ordinary Bayesian network.
func MaxLag(k int) Option {
	return option("MaxLag", forStructure, func(s *settings) { s.structure.MaxLag = k }).
		requiring(k >= 0 && k <= network.MaxLag, "the lag must be from 0 to %d, not %d", network.MaxLag, k)
}

// MaxParents limits the parents of each node in a learned structure; the default is 4.
func MaxParents(n int) Option {
	return option("MaxParents", forStructure, func(s *settings) { s.structure.MaxParents = n }).
		requiring(n >= 0 && n <= maxParents, "the number must be from 0 to %d, not %d", maxParents, n)
}

// Require puts an arc in a learned structure. The parent is "name" for the same
// step or "name[t-k]", and "*" in place of a name stands for every node.
func Require(parent, child string) Option {
	return option("Require", forStructure, func(s *settings) { s.structure.Required = append(s.structure.Required, [2]string{parent, child}) })
}

// Forbid keeps an arc, written as for [Require], out of a learned structure. So
// Forbid("*", "*") allows no arc within a step, other than required ones.
func Forbid(parent, child string) Option {
	return option("Forbid", forStructure, func(s *settings) { s.structure.Forbidden = append(s.structure.Forbidden, [2]string{parent, child}) })
}

// Criterion chooses how a structure is learned: by searching for the best "bic"
// or "bdeu" score, or by the independence tests of "pc". The default, "ebic", is
// BIC less the log of the number of possible parents for each arc, which keeps
// false arcs rare however many nodes there are.
func Criterion(name string) Option {
	return option("Criterion", forStructure, func(s *settings) { s.structure.Criterion = name }).among(name, structure.EBIC, structure.BIC, structure.BDeu, structure.PC)
}

// Alpha sets the level of the tests of Criterion("pc"); the default is 0.01. A lower one gives fewer arcs.
func Alpha(level float64) Option {
	return option("Alpha", forStructure, func(s *settings) { s.structure.Alpha = level }).
		requiring(level > 0 && level < 1, "the level must lie between 0 and 1, not %v", level)
}

// Numeric makes structure learning take columns of whole numbers as Gaussian nodes.
func Numeric(columns ...string) Option {
	return option("Numeric", forStructure, func(s *settings) { s.structure.Numeric = append(s.structure.Numeric, columns...) })
}

// Categorical makes structure learning take columns of numbers as discrete nodes.
func Categorical(columns ...string) Option {
	return option("Categorical", forStructure, func(s *settings) { s.structure.Categorical = append(s.structure.Categorical, columns...) })
}
