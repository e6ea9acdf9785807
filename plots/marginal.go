package plots

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// discreteNodes lists the nodes that have node=state columns.
func (s source) discreteNodes() []string {
	var nodes []string
	for _, name := range s.names {
		if node, _, ok := strings.Cut(name, "="); ok && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// marginal is the probability of a node's states, in drawing order.
type marginal struct {
	node   string
	states []string    // all that the frame has
	shown  []string    // those read
	probs  [][]float64 // by shown state
}

// readMarginal reads the given states of a node. Left empty, they mean every
// state and the frame's first node.
func readMarginal(t *timeline, from source, node string, states []string) (marginal, error) {
	nodes := from.discreteNodes()
	if len(nodes) == 0 {
		return marginal{}, fmt.Errorf("the %s frame has no node=state columns, as Filter, Smooth and Predict give; it has %s", from.role, list(from.names))
	}
	m := marginal{node: cmp.Or(node, nodes[0]), shown: states}
	for _, name := range from.names {
		if state, ok := strings.CutPrefix(name, m.node+"="); ok {
			m.states = append(m.states, state)
		}
	}
	if len(m.states) == 0 {
		return m, fmt.Errorf("the %s frame has no discrete node %q; it has %s", from.role, m.node, list(nodes))
	}
	if len(states) == 0 {
		m.shown = m.states
	}
	for _, state := range m.shown {
		probs, err := t.numbers(from, m.node+"="+state)
		if err != nil {
			return m, err
		}
		m.probs = append(m.probs, probs)
	}
	return m, nil
}

// likeliest keeps the n states with the most probability over time, in their order.
func (m marginal) likeliest(n int) marginal {
	mass, order := make([]float64, len(m.shown)), make([]int, len(m.shown))
	for i, probs := range m.probs {
		order[i] = i
		for _, p := range probs {
			if finite(p) {
				mass[i] += p
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(mass[b], mass[a]) })
	slices.Sort(order[:n])
	m.shown, m.probs = arrange(m.shown, order[:n], ""), arrange(m.probs, order[:n], nil)
	return m
}

func (m marginal) first() marginal {
	m.shown, m.probs = m.shown[:1], m.probs[:1]
	return m
}
