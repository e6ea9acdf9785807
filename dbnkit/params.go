package dbnkit

import (
	"fmt"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
)

// Params lists every number of the model, one a row: node, distribution ("cpd"
// or "initial"), parents (their states), parameter and value. A model for
// each sequence has "sequence" before those.
func (m *Model) Params() dataframe.DataFrame {
	if m.several() {
		return m.each.Parameters().Gota()
	}
	if !m.valid() {
		return dataframe.DataFrame{Err: m.invalid()}
	}
	return result.Parameters(m.net).Gota()
}

// FreeParameters returns the number of values that [Fit] is free to choose.
// Fixed numbers and zeros in tables do not count, tied numbers count once, and
// a row of probabilities has one fewer than its entries.
func (m *Model) FreeParameters() int {
	if !m.valid() {
		return 0
	}
	count, _ := free.Count(m.net) // Fit reports distributions that are shared and unlike
	return count
}

// Table shows a node's distribution with a row for each combination of its
// discrete parents: a column for each of those, then "node=state" columns for a
// probability table, or a column for each parameter. A mixture has a row for each
// component.
func (m *Model) Table(node string) (dataframe.DataFrame, error) {
	return m.distribution(node, func(initial int) (int, error) { return initial, nil })
}

// InitialTable is [Model.Table] for a node's i-th initial distribution, counted from 0.
func (m *Model) InitialTable(node string, i int) (dataframe.DataFrame, error) {
	return m.distribution(node, func(initial int) (int, error) {
		if i < 0 || i >= initial {
			return 0, fmt.Errorf("node %q has %d initial distributions, so none is number %d", node, initial, i)
		}
		return i, nil
	})
}

func (m *Model) distribution(name string, pick func(initial int) (int, error)) (dataframe.DataFrame, error) {
	if !m.valid() {
		return deliver(nil, m.invalid())
	}
	node, err := m.net.Find(name)
	if err != nil {
		return deliver(nil, err)
	}
	families := m.net.Variables[node].Declared()
	i, err := pick(len(families) - 1)
	if err != nil {
		return deliver(nil, err)
	}
	return deliver(result.Distribution(m.net, &m.net.Families[families[i]]))
}
