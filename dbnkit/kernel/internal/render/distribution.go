package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// maxCells bounds the probability tables that are made into frames only to show their corners.
const maxCells = 100_000

// distribution shows a node's cpd under a title: as it was written if that is
// shorter, and otherwise as the frame that numbers returns for the node.
func distribution(title string, nodes []dbnkit.Node, node dbnkit.Node, cpd dbnkit.CPD, numbers func(node string) (dataframe.DataFrame, error)) page {
	if len(cpd.Parents) > 0 {
		title += " given " + strings.Join(cpd.Parents, ", ")
	}
	switch {
	case cpd.Kind == model.KindLaw:
		return page{paragraph(fmt.Sprintf("%s: %s, blank until Fit", title, cpd.Dist))}
	case cpd.Kind == model.KindStationary:
		return page{paragraph(title + ": stationary")}
	case cpd.Blank():
		return page{paragraph(fmt.Sprintf("%s: a %s, blank until Fit", title, cpd.Kind))}
	case cpd.Kind == model.KindDiffuse || cpd.Kind == model.KindFlat || cpd.Kind == model.KindARMA:
		return page{paragraph(title + ": " + cpd.Kind)}
	case cpd.Kind == model.KindFormula:
		return page{heading(title), code(formula(cpd))}
	case cpd.Kind == model.KindCustom:
		return page{heading(title), code("Go functions of (" + strings.Join(cpd.Passed, ", ") + ")")}
	case cpd.Terms != nil:
		if cpd.Kind == model.KindContinuous {
			title += ", change per unit of time"
		}
		t := cpd.Terms
		return page{heading(title), normalTable(columnsOf(node), regressors(nodes, cpd.Parents), t.Mean, t.Weights, t.Var, t.Cov).part()}
	case cpd.Kind == model.KindGaussian && len(cpd.Cases) == 1:
		n := cpd.Cases[0]
		return page{heading(title), normalTable(columnsOf(node), regressors(nodes, cpd.Parents), n.Mean, n.Weights, n.Var, n.Cov).part()}
	case cpd.Kind == model.KindNoisyOR:
		return page{heading(title + ": a noisy-OR for " + cpd.Effect), causesTable(cpd).part()}
	case cpd.Kind == model.KindTable && max(len(cpd.Probs), len(cpd.Entries))*len(node.States) > maxCells:
		return page{heading(title), largeTable(node, cpd).part()}
	}
	frame, err := numbers(node.Name)
	if err != nil {
		return page{heading(title), paragraph(err.Error())}
	}
	if cpd.Kind == model.KindDeterministic {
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
