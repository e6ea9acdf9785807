package render

import (
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/model"
	"github.com/dbnkit/dbn/plots"
)

const (
	maxNodes      = 12 // whose distributions are shown
	maxGraphNodes = 60 // a larger graph is a tangle, metres long
)

// model shows the two-slice graph, the named parameters, and each node with its distributions.
func modelPage(m *dbnkit.Model) (page, error) {
	nodes := m.Nodes()
	if len(nodes) == 0 && m.Params().Err == nil { // a model for each sequence
		return summary(m.String()), nil
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("cannot show this model: %v", m)
	}
	parts, err := graph(m)
	if err != nil {
		return nil, err
	}
	// Params lists every number, which is slow for a large table; only formulas can name a parameter.
	if slices.ContainsFunc(nodes, usesFormulas) {
		parts = append(parts, namedParameters(m)...)
	}
	for _, node := range nodes[:min(len(nodes), maxNodes)] {
		for i, cpd := range node.Initial {
			numbers := func(name string) (dataframe.DataFrame, error) { return m.InitialTable(name, i) }
			parts = append(parts, distribution(fmt.Sprintf("%s at step %d", node.Name, i+1), nodes, node, cpd, numbers)...)
		}
		parts = append(parts, distribution(node.Name, nodes, node, node.CPD, m.Table)...)
	}
	if rest := len(nodes) - maxNodes; rest > 0 {
		parts = append(parts, paragraph(fmt.Sprintf("… and %s; the method Table shows any of them", count(rest, "more node"))))
	}
	return parts, nil
}

// graph draws the model, or gives its size if it is too large for that.
func graph(m *dbnkit.Model) (page, error) {
	if n := len(m.Nodes()); n > maxGraphNodes {
		return page{paragraph(fmt.Sprintf("a model of %s and %s; plots.Graph draws it", count(n, "node"), count(len(m.Arcs()), "arc")))}, nil
	}
	drawn, err := plots.Graph(m)
	if err != nil {
		return nil, err
	}
	width, height := plots.GraphSize(m)
	return picture(drawn, width, height)
}

func usesFormulas(node dbnkit.Node) bool {
	return slices.ContainsFunc(append([]dbnkit.CPD{node.CPD}, node.Initial...), func(cpd dbnkit.CPD) bool {
		return cpd.Kind == model.KindFormula || cpd.Kind == model.KindCustom || cpd.Terms != nil
	})
}

// namedParameters shows the rows of Params that belong to no node, which come first.
func namedParameters(m *dbnkit.Model) page {
	params := m.Params()
	named := slices.IndexFunc(params.Col("node").Records(), func(node string) bool { return node != "" })
	if named < 0 {
		named = params.Nrow()
	}
	if named == 0 {
		return nil
	}
	values := frameTable(params.Select([]string{"parameter", "value"}))
	values.rows = named
	return page{values.estimates()}
}
