package plots

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dbnkit/dbn/dbnkit"
	"gonum.org/v1/plot"
)

// Table draws a discrete node's probability table as a heat map: a row for each
// combination of its parents' states and a column for each of its own.
//
// Options: Title, Font.
func Table(m *dbnkit.Model, node string, opts ...Option) (*plot.Plot, error) {
	return build("Table", opts, nil, func(f *figure) error {
		if m == nil {
			return errNoModel
		}
		table, err := m.Table(node)
		if err != nil {
			return err
		}
		from, err := newSource("table", table)
		if err != nil {
			return err
		}
		var parents, states []string
		for _, name := range from.names {
			if state, ok := strings.CutPrefix(name, node+"="); ok {
				states = append(states, state)
			} else {
				parents = append(parents, name)
			}
		}
		if len(states) == 0 {
			return fmt.Errorf("node %q has no probability table; Model.Table gives its numbers", node)
		}
		rows, probs := tableRows(from, len(parents))
		h := probabilityMap(probs, nil)
		h.format = shortProbability
		f.X.Label.Text, f.Y.Label.Text = node, strings.Join(parents, ", ")
		f.addMatrix(h, rows, states)
		return nil
	})
}

// tableRows splits each row into its parents' states, which come first, and its probabilities.
func tableRows(from source, parents int) (names []string, probs [][]float64) {
	for row := range from.frame.Nrow() {
		given, values := make([]string, parents), make([]float64, len(from.names)-parents)
		for col := range given {
			given[col] = from.frame.Elem(row, col).String()
		}
		for col := range values {
			values[col] = from.frame.Elem(row, parents+col).Float()
		}
		names, probs = append(names, strings.Join(given, ", ")), append(probs, values)
	}
	return names, probs
}

// shortProbability never rounds what is possible to 0, nor what is uncertain to 1.
func shortProbability(p float64) string {
	switch {
	case p > 0.995 && p < 1:
		return ">0.99"
	case p > 0 && p < 0.001:
		return strconv.FormatFloat(p, 'e', 0, 64)
	}
	return strconv.FormatFloat(p, 'g', 2, 64)
}
