package dbnkit

import (
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/net/catalog"
)

// HMM returns a blank hidden Markov model that emits a label in each of the
// columns. [Fit] finds the labels and the starting values in the data.
//
// The hidden node is "state", with states s1, s2, …, unless [Hidden] says
// otherwise. Any state may follow any other, unless [LeftToRight] is given.
//
// Options: [Hidden], [LeftToRight], [Seed].
func HMM(states int, columns []string, options ...Option) (*Model, error) {
	return hiddenMarkov("HMM", forHMM, options, func(h catalog.HMM) ([]Part, error) { return h.Categorical(states, columns) })
}

// GaussianHMM is [HMM] with a Gaussian over the columns in each state. They form
// the node "observation". [Covariance] chooses the form of the covariances.
//
// Options: [Covariance], [Hidden], [LeftToRight], [Seed].
func GaussianHMM(states int, columns []string, options ...Option) (*Model, error) {
	return hiddenMarkov("GaussianHMM", forHMM|forGaussianHMM, options, func(h catalog.HMM) ([]Part, error) {
		return h.Continuous(states, columns, Gaussian(nil))
	})
}

// GMMHMM is [GaussianHMM] with a mixture of Gaussians in each state.
//
// Options: [Covariance], [Hidden], [LeftToRight], [Seed].
func GMMHMM(states, components int, columns []string, options ...Option) (*Model, error) {
	return hiddenMarkov("GMMHMM", forHMM|forGaussianHMM, options, func(h catalog.HMM) ([]Part, error) {
		return h.Continuous(states, columns, Mixture(nil).WithComponents(components))
	})
}

func hiddenMarkov(name string, kind callKind, options []Option, declare func(catalog.HMM) ([]Part, error)) (*Model, error) {
	var parts []Part
	s, err := settle(name, kind, options)
	if err == nil {
		parts, err = declare(s.hmm)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return NewModel(parts...)
}

// Hidden names the hidden node of an HMM, and if labels are given, its states.
func Hidden(name string, labels ...string) Option {
	return option("Hidden", forHMM, func(s *settings) { s.hmm.Hidden, s.hmm.Labels = name, labels })
}

// LeftToRight makes an HMM start in its first state, and at each step stay or move to the next.
func LeftToRight() Option {
	return option("LeftToRight", forHMM, func(s *settings) { s.hmm.LeftToRight = true })
}

// Covariance sets the form of an HMM's Gaussians: "diagonal" (the default),
// "full", "spherical" (one variance for all columns) or "tied" (one full
// covariance for all states and components).
func Covariance(form string) Option {
	return option("Covariance", forGaussianHMM, func(s *settings) { s.hmm.Covariance = form })
}
