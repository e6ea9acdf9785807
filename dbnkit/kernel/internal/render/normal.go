package render

import (
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit"
)

// normalTable shows one Gaussian, of numbers or of formulas, with a row for each column of its node.
func normalTable[Entry float64 | dbnkit.Term](columns, regressors []string, mean []Entry, weights [][]Entry, variance []Entry, cov [][]Entry) table {
	names := []string{""}
	cells := []func(row int) any{func(row int) any { return columns[row] }}
	list := func(name string, entries []Entry) {
		if len(entries) > 0 {
			names, cells = append(names, name), append(cells, func(row int) any { return entries[row] })
		}
	}
	matrix := func(prefix string, labels []string, entries [][]Entry) {
		for j := 0; len(entries) > 0 && j < min(len(labels), len(entries[0])); j++ {
			names, cells = append(names, prefix+labels[j]), append(cells, func(row int) any { return entries[row][j] })
		}
	}
	list("mean", mean)
	matrix("× ", regressors, weights)
	list("var", variance)
	matrix("cov ", columns, cov)
	return table{len(columns), names, func(row, column int) any { return cells[column](row) }}
}

func columnsOf(node dbnkit.Node) []string {
	if node.Columns == nil {
		return []string{node.Name}
	}
	return node.Columns
}

// regressors names the columns of the parents that are continuous nodes or inputs.
func regressors(nodes []dbnkit.Node, parents []string) (names []string) {
	for _, parent := range parents {
		name, _, _ := strings.Cut(parent, "[")
		switch i := slices.IndexFunc(nodes, func(node dbnkit.Node) bool { return node.Name == name }); {
		case i < 0:
			names = append(names, parent)
		case nodes[i].States == nil:
			for _, column := range columnsOf(nodes[i]) {
				names = append(names, column+parent[len(name):])
			}
		}
	}
	return names
}
