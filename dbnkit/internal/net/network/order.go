package network

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
)

// sortSlices orders the nodes of each distinct slice, and refuses cycles.
func (n *Network) sortSlices() error {
	n.orders = make([][]int, n.MaxLag+1)
	for slice := range n.orders {
		sorter := sliceSorter{Network: n, slice: slice, placed: make([]bool, len(n.Variables))}
		for node := range n.Nodes() {
			if err := sorter.place(node); err != nil {
				return err
			}
		}
		n.orders[slice] = sorter.order
	}
	return nil
}

// sliceSorter is a depth-first search that keeps its path, to show a cycle.
type sliceSorter struct {
	*Network
	slice       int
	placed      []bool
	path, order []int
}

func (s *sliceSorter) place(node int) error {
	if s.placed[node] || s.Variables[node].Input {
		return nil
	}
	if start := slices.Index(s.path, node); start >= 0 {
		cycle := []string{s.Variables[node].Name}
		for _, child := range slices.Backward(s.path[start:]) {
			cycle = append(cycle, s.Variables[child].Name)
		}
		return fmt.Errorf("the arcs within a slice form a cycle: %s; an arc from the previous step is written %q",
			strings.Join(cycle, " -> "), phrase.Lagged(cycle[0], 1))
	}
	s.path = append(s.path, node)
	for _, p := range s.Families[s.FamilyAt(node, s.slice)].Parents {
		if p.Lag == 0 {
			if err := s.place(p.Variable); err != nil {
				return err
			}
		}
	}
	s.path = s.path[:len(s.path)-1]
	s.placed[node] = true
	s.order = append(s.order, node)
	return nil
}
