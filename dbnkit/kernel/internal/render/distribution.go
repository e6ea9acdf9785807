package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/spec"
)

// maxCells bounds the probability tables that are made into frames only to show their corners.
const maxCells = 100_000

// distribution shows a node's cpd under a title: as it was written if that is
// shorter, and otherwise as the frame that numbers returns for the node.
func distribution(title string, node dbnkit.Node, cpd dbnkit.CPD, numbers func(node string) (dataframe.DataFrame, error)) page {
	if len(cpd.Parents) > 0 {
		title += " given " + strings.Join(cpd.Parents, ", ")
	}
	switch {
	case cpd.Blank():
		return page{paragraph(fmt.Sprintf("%s: a %s, blank until Fit", title, cpd.Kind))}
	case cpd.Kind == spec.Diffuse:
		return page{paragraph(title + ": diffuse")}
	case cpd.Kind == spec.Formula:
		return page{heading(title), code(formula(cpd))}
	case cpd.Kind == spec.Custom:
		return page{heading(title), code("Go functions of (" + strings.Join(cpd.Passed, ", ") + ")")}
	case cpd.Kind == spec.Continuous:
		return page{heading(title + ", per unit of time"), termsTable(node, *cpd.Terms).part()}
	case cpd.Terms != nil:
		return page{heading(title), termsTable(node, *cpd.Terms).part()}
	case cpd.Kind == spec.NoisyOR:
		return page{heading(title + ": a noisy-OR for " + cpd.Effect), causesTable(cpd).part()}
	case cpd.Kind == spec.Table && max(len(cpd.Probs), len(cpd.Entries))*len(node.States) > maxCells:
		return page{heading(title), largeTable(node, cpd).part()}
	}
	frame, err := numbers(node.Name)
	if err != nil {
		return page{heading(title), paragraph(err.Error())}
	}
	if cpd.Kind == spec.Deterministic {
		return page{heading(title), outcomesTable(node, cpd, frame).part()}
	}
	return page{heading(title), frameTable(frame).part()}
}

// outcomesTable puts the node's state beside its parents' columns of frame.
func outcomesTable(node dbnkit.Node, cpd dbnkit.CPD, frame dataframe.DataFrame) table {
	parents := len(cpd.Parents)
	return table{frame.Nrow(), append(frame.Names()[:parents], node.Name), func(row, column int) any {
		if column == parents {
			return cpd.Outcomes[row]
		}
		return frame.Elem(row, column).Val()
	}}
}

func formula(cpd dbnkit.CPD) string {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(cpd.Args)) {
		args = append(args, name+" = "+cpd.Args[name])
	}
	return cpd.Dist + "(" + strings.Join(args, ", ") + ")"
}

// termsTable has a row for each column of the node.
func termsTable(node dbnkit.Node, terms dbnkit.Terms) table {
	labels := node.Columns
	if labels == nil {
		labels = []string{node.Name}
	}
	names, rows := []string{""}, make([][]any, len(labels))
	for i, label := range labels {
		rows[i] = []any{label}
	}
	add := func(name string, term func(row int) dbnkit.Term) {
		names = append(names, name)
		for i := range rows {
			rows[i] = append(rows[i], cmp.Or(term(i), "0"))
		}
	}
	if len(terms.Mean) > 0 {
		add("mean", func(row int) dbnkit.Term { return terms.Mean[row] })
	}
	for j := 0; len(terms.Weights) > 0 && j < len(terms.Weights[0]); j++ {
		add(fmt.Sprint("weight ", j+1), func(row int) dbnkit.Term { return terms.Weights[row][j] })
	}
	if len(terms.Var) > 0 {
		add("var", func(row int) dbnkit.Term { return terms.Var[row] })
	}
	for j := range terms.Cov {
		add("cov "+labels[j], func(row int) dbnkit.Term { return terms.Cov[row][j] })
	}
	return rowsTable(names, rows)
}

func causesTable(cpd dbnkit.CPD) table {
	rows := [][]any{{"none (the leak)", cpd.Leak}}
	for i, cause := range cpd.Causes {
		rows = append(rows, []any{cause, cpd.Strengths[i]})
	}
	return rowsTable([]string{"cause", "strength"}, rows)
}

// largeTable reads a probability table in place. Its rows go by number, from 0 as in a file.
func largeTable(node dbnkit.Node, cpd dbnkit.CPD) table {
	if cpd.Entries != nil {
		return table{len(cpd.Entries), []string{"row", node.Name, "p"}, func(row, column int) any {
			entry := cpd.Entries[row]
			return []any{entry.Row, node.States[entry.State], entry.P}[column]
		}}
	}
	names := []string{"row"}
	for _, state := range node.States {
		names = append(names, node.Name+"="+state)
	}
	return table{len(cpd.Probs), names, func(row, column int) any {
		if column == 0 {
			return row
		}
		return cpd.Probs[row][column-1]
	}}
}
