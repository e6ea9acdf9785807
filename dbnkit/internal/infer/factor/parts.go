package factor

import "github.com/dbnkit/dbn/dbnkit/internal/base/partition"

// Parts splits the graph into graphs that share no unknown variable, so that each
// can be answered alone. The nodes that touch no unknown form one part.
func (g *Graph) Parts() []*Graph {
	groups := partition.New(len(g.Net.Variables))
	touches := make([]bool, len(g.Net.Variables))
	for _, f := range g.Net.Families {
		for _, p := range f.Discrete {
			if g.roles[p.Variable] == Hidden {
				groups.Join(f.Node, p.Variable)
				touches[f.Node] = true
			}
		}
	}
	var parts []*Graph
	partOf := map[int]*Graph{}
	for _, node := range g.Nodes {
		group := -1
		if touches[node] || g.roles[node] == Hidden {
			group = groups.Of(node)
		}
		if partOf[group] == nil {
			part := *g
			part.Nodes, part.cache = nil, new(cache)
			partOf[group], parts = &part, append(parts, &part)
		}
		partOf[group].Nodes = append(partOf[group].Nodes, node)
	}
	if len(parts) == 1 {
		return []*Graph{g}
	}
	for _, part := range parts {
		part.findVarying()
	}
	return parts
}
