package network

import "strings"

// FindLagged returns the node, and the lag, of "name" or "name[t-k]".
func (n *Network) FindLagged(text string) (Parent, error) {
	c := compiler{Network: n, index: map[string]int{}}
	for node, v := range n.Nodes() {
		c.index[v.Name] = node
	}
	name, _, _ := strings.Cut(text, "[")
	if _, err := n.Find(strings.TrimSpace(name)); err != nil {
		return Parent{}, err
	}
	return c.parent(text)
}
