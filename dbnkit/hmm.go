package dbnkit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// HMM returns a blank hidden Markov model that emits a label in each of the
// columns. [Fit] finds the labels and the starting values in the data.
//
// The hidden node is "state", with states s1, s2, …, unless [Hidden] says
// otherwise. Any state may follow any other, unless [LeftToRight] is given.
func HMM(states int, columns []string, options ...Option) (*Model, error) {
	return hiddenMarkov("HMM", forHMM, states, columns, options, func(s *settings) []Part {
		var parts []Part
		for _, column := range columns {
			parts = append(parts, Discrete(column).Observe().Follows(Table(nil, s.hidden)))
		}
		return parts
	})
}

// GaussianHMM is [HMM] with a Gaussian over the columns in each state. They form
// the node "observation". [Covariance] chooses the form of the covariances.
func GaussianHMM(states int, columns []string, options ...Option) (*Model, error) {
	return hiddenMarkov("GaussianHMM", forHMM|forGaussianHMM, states, columns, options, func(s *settings) []Part {
		return []Part{observation(columns, Gaussian(nil, s.hidden), s)}
	})
}

// GMMHMM is [GaussianHMM] with a mixture of Gaussians in each state.
func GMMHMM(states, components int, columns []string, options ...Option) (*Model, error) {
	return hiddenMarkov("GMMHMM", forHMM|forGaussianHMM, states, columns, options, func(s *settings) []Part {
		mixture := Mixture(nil, s.hidden)
		mixture.Components = components
		return []Part{observation(columns, mixture, s)}
	})
}

func observation(columns []string, distribution CPD, s *settings) Node {
	name := "observation"
	for slices.Contains(columns, name) || name == s.hidden {
		name += "_"
	}
	distribution.Covariance = s.covariance
	return Vector(name, columns...).Observe().Follows(distribution)
}

func hiddenMarkov(name string, kind callKind, states int, columns []string, options []Option, emissions func(*settings) []Part) (*Model, error) {
	s, err := settle(name, kind, options)
	switch {
	case err != nil:
	case states < 1 || states > network.MaxStates:
		err = fmt.Errorf("the number of states must be from 1 to %d, not %d", network.MaxStates, states)
	case len(columns) == 0:
		err = errors.New("name at least one column")
	case len(s.hiddenStates) > 0 && len(s.hiddenStates) != states:
		err = fmt.Errorf("option Hidden has %d labels for %d states", len(s.hiddenStates), states)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	labels := slices.Clone(s.hiddenStates)
	for len(labels) < states {
		labels = append(labels, fmt.Sprintf("s%d", len(labels)+1))
	}
	previous := s.hidden + "[t-1]"
	hidden := Discrete(s.hidden, labels...).Starts(Table(nil)).Follows(Table(nil, previous))
	if s.leftToRight {
		var moves []Entry
		for i := range states - 1 {
			moves = append(moves, Entry{Row: i, State: i, P: 0.5}, Entry{Row: i, State: i + 1, P: 0.5})
		}
		moves = append(moves, Entry{Row: states - 1, State: states - 1, P: 1})
		hidden = hidden.Starts(SparseTable([]Entry{{P: 1}})).Follows(SparseTable(moves, previous))
	}
	return NewModel(append([]Part{hidden}, emissions(s)...)...)
}

// Hidden names the hidden node of an HMM, and if labels are given, its states.
func Hidden(name string, labels ...string) Option {
	return option("Hidden", forHMM, func(s *settings) { s.hidden, s.hiddenStates = name, labels })
}

// LeftToRight makes an HMM start in its first state, and at each step stay or move to the next.
func LeftToRight() Option {
	return option("LeftToRight", forHMM, func(s *settings) { s.leftToRight = true })
}

// Covariance sets the form of an HMM's Gaussians: "diagonal" (the default),
// "full", "spherical" (one variance for all columns) or "tied" (one full
// covariance for all states and components).
func Covariance(form string) Option {
	return option("Covariance", forGaussianHMM, func(s *settings) { s.covariance = form })
}
