package exchange

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// maxBIFCells limits a table, which a default row could otherwise blow up from a few bytes.
const maxBIFCells = 1 << 24

// observedNote is a comment that carries what BIF has no word for.
const observedNote = "// observed:"

var observedPattern = regexp.MustCompile(`(?m)^` + observedNote + `(.*)$`)

// staticNote is a comment that tells a model of static nodes alone from a plain network.
const staticNote = "\n// all nodes are static\n"

func parseBIF(text string) (m model.Declaration, err error) {
	p, err := readBIF(text)
	if err != nil {
		return m, err
	}
	plain := everySlice
	if strings.Contains(text, staticNote) {
		plain = static
	}
	roles, err := p.roles(plain)
	if err != nil {
		return m, err
	}
	var observed []string
	if note := observedPattern.FindStringSubmatch(text); note != nil {
		observed = strings.Fields(note[1])
	}
	for _, v := range p.variables {
		role := roles[v.name]
		if role.slot == laterSlice && role.partner != nil {
			continue
		}
		node, err := p.node(v, roles)
		if err != nil {
			return m, err
		}
		node.Observed = slices.Contains(observed, node.Name)
		m.Nodes = append(m.Nodes, node)
	}
	return m, nil
}

// node makes the node of a variable, and of its partner in the second slice.
func (p *bifParser) node(v *bifVariable, roles map[string]bifRole) (model.Node, error) {
	role := roles[v.name]
	table, err := p.table(v, roles)
	node := model.Node{Name: role.node, States: v.states, Static: role.slot == static, CPD: table}
	if err != nil {
		return node, err
	}
	if role.slot == firstSlice {
		later, err := p.table(role.partner, roles)
		if err != nil || slices.Equal(table.Parents, later.Parents) && slices.EqualFunc(table.Probs, later.Probs, slices.Equal) {
			return node, err
		}
		return node.Starts(table).Follows(later), nil
	}
	if slices.ContainsFunc(v.parents, func(name string) bool { return roles[name].slot == firstSlice }) {
		// The first slice lacks this variable, so nothing there depends on how it starts.
		uniform := slices.Repeat([]float64{1 / float64(len(v.states))}, len(v.states))
		return node.Starts(model.CPD{Kind: model.KindTable, Probs: [][]float64{uniform}}), nil
	}
	return node, nil
}

// table places each row by its labels, since tools list rows in different orders.
func (p *bifParser) table(v *bifVariable, roles map[string]bifRole) (model.CPD, error) {
	table, own, rows := model.CPD{Kind: model.KindTable}, roles[v.name], 1
	for _, name := range v.parents {
		parent := roles[name]
		switch {
		case own.slot == static && parent.slot != static:
			return table, fmt.Errorf("variable %q is in no pair such as X0 and Xt, so it is static, and cannot depend on %q", v.name, name)
		case own.slot == firstSlice && parent.slot == laterSlice:
			return table, fmt.Errorf("variable %q is in the first slice, and cannot depend on %q in the second", v.name, name)
		case own.slot == laterSlice && parent.slot == firstSlice:
			parent.node = phrase.Lagged(parent.node, 1)
		}
		table.Parents = append(table.Parents, parent.node)
		rows *= len(p.byName[name].states)
		if rows > maxBIFCells/len(v.states) {
			return table, fmt.Errorf("variable %q needs more than %d probabilities, which is the limit", v.name, maxBIFCells)
		}
	}
	if v.fallback == nil && len(v.rows) < rows {
		return table, fmt.Errorf("variable %q has %d rows of probabilities and needs %d", v.name, len(v.rows), rows)
	}
	table.Probs = make([][]float64, rows)
	for _, row := range v.rows {
		if len(row.given) != len(v.parents) {
			return table, fmt.Errorf("line %d: the row has %d labels for %d parents", row.line, len(row.given), len(v.parents))
		}
		at := 0
		for i, label := range row.given {
			states := p.byName[v.parents[i]].states
			if !slices.Contains(states, label) {
				return table, fmt.Errorf("line %d: %.60q is not a state of %q", row.line, label, v.parents[i])
			}
			at = at*len(states) + slices.Index(states, label)
		}
		if table.Probs[at] != nil {
			return table, fmt.Errorf("line %d: the row is given twice", row.line)
		}
		table.Probs[at] = row.probs
	}
	for i, row := range table.Probs {
		if row == nil {
			table.Probs[i] = v.fallback
		}
	}
	return table, nil
}
