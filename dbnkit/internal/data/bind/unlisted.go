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
	return labelsWith(column, literal, nil, false)
}

// LabelAt returns a cell's label, or "" if it is missing. Among texts, a mark such as ? may be a label.
func LabelAt(column *frame.Column, row int, literal []string) string {
	text := strings.TrimSpace(column.Text(row))
	if !frame.IsMissing(text) || slices.Contains(literal, text) || column.Strings != nil && frame.CouldBeLabel(text) {
		return text
	}
	return ""
}

func labelsWith(column *frame.Column, literal []string, aliases map[string]string, cased bool) ([]string, error) {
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
		key := frame.Fold(text)
		if cased {
			key = text
		}
		if other := cmp.Or(byFold[key], text); other != text {
			return nil, column.Fault(row, "%.60q and %.60q differ only in letter case; if they are one state say so with Alias (--alias), and otherwise list the states or use MatchCase (--match-case)", other, text)
		}
		byFold[key] = text
		if len(byFold) > network.MaxStates {
			return nil, fmt.Errorf("column %q has more than %d labels, which is the limit", column.Name, network.MaxStates)
		}
	}
	if len(byFold) == 0 {
		return nil, fmt.Errorf("column %q has no labels", column.Name)
	}
	return slices.SortedFunc(maps.Values(byFold), frame.CompareLabels), nil
}

// recurring drops the labels that occur only once. Their share of the rows estimates that of
// the labels yet to be seen (Good 1953), so they train the state for those.
func recurring(labels []string, column *frame.Column, aliases map[string]string) []string {
	counts := map[string]int{}
	for row := range column.Len() {
		text := strings.TrimSpace(column.Text(row))
		counts[cmp.Or(aliases[text], text)]++
	}
	return slices.DeleteFunc(labels, func(label string) bool { return counts[label] < 2 })
}

// withUnseen puts the state for unseen labels last.
func withUnseen(labels []string, unseen string) []string {
	return append(slices.DeleteFunc(labels, func(label string) bool { return label == unseen }), unseen)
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
			declared.Nodes[i].States, err = labelsWith(column, b.rules.Literal, b.rules.Aliases[v.Name], v.Cased)
		}
		if err == nil && v.Unseen != "" {
			declared.Nodes[i].States = withUnseen(recurring(declared.Nodes[i].States, column, b.rules.Aliases[v.Name]), v.Unseen)
		}
		if err != nil {
			return nil, fmt.Errorf("node %q takes its states from the data: %w", v.Name, err)
		}
	}
	return network.Compile(declared)
}
