package render

import (
	"fmt"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/plots"
)

const (
	maxNodes      = 12 // whose tables are shown
	maxGraphNodes = 60 // a larger graph is a tangle, metres long
)

// model shows the two-slice graph, then each node with its distributions.
func model(m *dbnkit.Model) ([]Data, error) {
	var outputs []Data
	nodes := m.Nodes()
	if len(nodes) <= maxGraphNodes {
		graph, err := plots.Graph(m)
		if err != nil {
			return nil, err
		}
		width, height := plots.GraphSize(m)
		if outputs, err = picture(graph, width, height); err != nil {
			return nil, err
		}
	}
	var tables page
	for _, node := range nodes[:min(len(nodes), maxNodes)] {
		for i, cpd := range node.Initial {
			frame, err := m.InitialTable(node.Name, i)
			tables = append(tables, distribution(fmt.Sprintf("%s at step %d", node.Name, i+1), cpd, frame, err)...)
		}
		frame, err := m.Table(node.Name)
		tables = append(tables, distribution(node.Name, node.CPD, frame, err)...)
	}
	if rest := len(nodes) - maxNodes; rest > 0 {
		tables = append(tables, paragraph(fmt.Sprintf("… and %s; the method Table shows any of them", count(rest, "more node"))))
	}
	return append(outputs, tables.outputs()...), nil
}

// distribution shows one table under its title, or why there is none.
func distribution(title string, cpd dbnkit.CPD, frame dataframe.DataFrame, err error) page {
	if len(cpd.Parents) > 0 {
		title += " given " + strings.Join(cpd.Parents, ", ")
	}
	switch {
	case cpd.Blank():
		return page{paragraph(fmt.Sprintf("%s: a %s, blank until Fit", title, cpd.Kind))}
	case err != nil:
		return page{heading(title), paragraph(err.Error())}
	}
	return page{heading(title), frameTable(frame)}
}

// fitResult says how the fit ended, and shows its trace.
func fitResult(fit dbnkit.FitResult) ([]Data, error) {
	if fit.Err != nil {
		return nil, fmt.Errorf("the fit holds an error: %w", fit.Err)
	}
	summary, notes, _ := strings.Cut(fit.String(), "\n")
	parts := page{heading(summary)}
	for note := range strings.Lines(notes) {
		parts = append(parts, paragraph(strings.TrimSpace(note)))
	}
	return append(parts, frameTable(fit.Trace)).outputs(), nil
}
