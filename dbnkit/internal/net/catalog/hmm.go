package catalog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// HMM is the shape of a blank hidden Markov model (Rabiner 1989).
type HMM struct {
	Hidden      string
	Labels      []string
	LeftToRight bool
	Covariance  string
}

// Categorical emits a label in each column.
func (h HMM) Categorical(states int, columns []string) ([]model.Part, error) {
	chain, err := h.chain(states, columns)
	parts := []model.Part{chain}
	for _, column := range columns {
		parts = append(parts, model.Node{Name: column, States: []string{}}.Observe().Follows(table(nil, h.Hidden)))
	}
	return parts, err
}

// Continuous emits the columns as one vector, from a blank distribution in each state.
func (h HMM) Continuous(states int, columns []string, emission model.CPD) ([]model.Part, error) {
	chain, err := h.chain(states, columns)
	emission.Parents = []string{h.Hidden}
	name := unusedName("observation", append([]string{h.Hidden}, columns...))
	return []model.Part{chain, vector(name, columns...).Observe().Follows(emission.WithCovariance(h.Covariance))}, err
}

func (h HMM) chain(states int, columns []string) (chain model.Node, err error) {
	switch {
	case states < 1 || states > network.MaxStates:
		return chain, fmt.Errorf("the number of states must be from 1 to %d, not %d", network.MaxStates, states)
	case len(columns) == 0:
		return chain, errors.New("name at least one column")
	case len(h.Labels) > 0 && len(h.Labels) != states:
		return chain, fmt.Errorf("option Hidden has %d labels for %d states", len(h.Labels), states)
	}
	chain = model.Node{Name: h.Hidden, States: slices.Clone(h.Labels)}
	for i := len(h.Labels); i < states; i++ {
		chain.States = append(chain.States, fmt.Sprintf("s%d", i+1))
	}
	var start, moves []model.Entry // nil leaves a table blank
	if h.LeftToRight {
		start = []model.Entry{{P: 1}}
		for i := range states - 1 {
			moves = append(moves, model.Entry{Row: i, State: i, P: 0.5}, model.Entry{Row: i, State: i + 1, P: 0.5})
		}
		moves = append(moves, model.Entry{Row: states - 1, State: states - 1, P: 1})
	}
	return chain.Starts(table(start)).Follows(table(moves, h.Hidden+"[t-1]")), nil
}
