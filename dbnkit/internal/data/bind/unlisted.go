package bind

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Labels returns the distinct labels of a column: numbers in order of value, then the rest alphabetically.
// Literal has the texts that are labels although they look like missing values.
func Labels(column *frame.Column, literal []string) ([]string, error) {
	return labelsWith(column, literal, nil)
}

// LabelAt returns a cell's label, or "" if it is missing. Among texts, a mark such as ? may be a label.
func LabelAt(column *frame.Column, row int, literal []string) string {
	text := strings.TrimSpace(column.Text(row))
	if !frame.IsMissing(text) || slices.Contains(literal, text) || column.Strings != nil && frame.CouldBeLabel(text) {
		return text
	}
	return ""
}

func labelsWith(column *frame.Column, literal []string, aliases map[string]string) ([]string, error) {
	texts, byFold := map[string]bool{}, map[string]string{}
	for row := 0; row < column.Len(); row = column.RunEnd(row) {
		text := column.Text(row)
		if texts[text] {
			continue
		}
		texts[text] = true
		alias := aliases[strings.TrimSpace(text)]
		text = cmp.Or(alias, LabelAt(column, row, literal))
		if text == "" {
			continue
		}
		if alias == "" && frame.IsMissing(text) && !slices.Contains(literal, text) {
			return nil, column.Fault(row, "%[1]q may be a missing value or a label; Missing(%[1]q) (--missing), given to the reader or to Clean, says the first, and Literal(%[1]q) (--literal) the second", text)
		}
		if other := cmp.Or(byFold[frame.Fold(text)], text); other != text {
			return nil, column.Fault(row, "%.60q and %.60q differ only in letter case; if they are one state say so with Alias (--alias), and otherwise list the states", other, text)
		}
		byFold[frame.Fold(text)] = text
		if len(byFold) > network.MaxStates {
			return nil, fmt.Errorf("column %q has more than %d labels, which is the limit", column.Name, network.MaxStates)
		}
	}
	if len(byFold) == 0 {
		return nil, fmt.Errorf("column %q has no labels", column.Name)
	}
	return slices.SortedFunc(maps.Values(byFold), frame.CompareLabels), nil
}

// ListStates gives the nodes that were declared without states those in their columns.
func ListStates(net *network.Network, f frame.Frame, rules ...Rules) (*network.Network, error) {
	if !slices.ContainsFunc(net.Variables, func(v network.Variable) bool { return v.Unlisted }) {
		return net, nil
	}
	b := newBinding(net, f, append(rules, Rules{})[0])
	if err := b.claimPlaces(); err != nil {
		return nil, err
	}
	declared := net.Spec()
	for i, v := range net.Nodes() {
		if !v.Unlisted {
			continue
		}
		column := b.claims[place{variable: i}].column
		var err error
		if column == nil {
			err = b.absent(&v, v.Name)
		} else {
			declared.Nodes[i].States, err = labelsWith(column, b.rules.Literal, b.rules.Aliases[v.Name])
		}
		if err != nil {
			return nil, fmt.Errorf("node %q takes its states from the data: %w", v.Name, err)
		}
	}
	return network.Compile(declared)
}
