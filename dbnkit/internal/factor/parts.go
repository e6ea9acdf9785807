package factor

// Parts splits the graph into graphs that share no unknown variable, so that each
// can be answered alone. The nodes that touch no unknown form one part.
func (g *Graph) Parts() []*Graph {
	groups := newGroups(len(g.Net.Variables))
	touches := make([]bool, len(g.Net.Variables))
	for _, f := range g.Net.Families {
		for _, p := range f.Discrete {
			if g.roles[p.Variable] == Hidden {
				groups.join(f.Node, p.Variable)
				touches[f.Node] = true
			}
		}
	}
	var parts []*Graph
	partOf := map[int]*Graph{}
	for _, node := range g.Nodes {
		group := -1
		if touches[node] || g.roles[node] == Hidden {
			group = groups.find(node)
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

// groups is a union-find forest.
type groups []int32

func newGroups(n int) groups {
	g := make(groups, n)
	for i := range g {
		g[i] = int32(i)
	}
	return g
}

func (g groups) find(i int) int {
	for ; int(g[i]) != i; i = int(g[i]) {
		g[i] = g[g[i]]
	}
	return i
}

func (g groups) join(i, j int) { g[g.find(i)] = int32(g.find(j)) }
