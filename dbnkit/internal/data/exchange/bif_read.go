package exchange

import (
	"errors"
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

// bifRole is the node that a variable stands for, and in which slice.
type bifRole struct {
	node    string
	later   bool         // in the second slice
	partner *bifVariable // in the other slice; nil if the node is static
}

// roles pairs the variables of the two slices. Only a pair carries time, so a lone "weight" is static.
func (p *bifParser) roles() (map[string]bifRole, error) {
	roles := map[string]bifRole{}
	for _, suffixes := range [][2]string{{"_0", "_t"}, {"_0", "_1"}, {"0", "t"}} {
		for _, first := range p.variables {
			stem, ok := strings.CutSuffix(first.name, suffixes[0])
			second := p.byName[stem+suffixes[1]]
			if !ok || stem == "" || second == nil || roles[first.name].partner != nil {
				continue
			}
			if !slices.Equal(first.states, second.states) {
				return nil, fmt.Errorf("variables %q and %q are one node in two slices, but their states differ", first.name, second.name)
			}
			roles[first.name], roles[second.name] = bifRole{stem, false, second}, bifRole{stem, true, first}
		}
	}
	if len(roles) == 0 {
		return nil, errors.New("no variable is in two slices, as X0 and Xt or X_0 and X_1, so the network is not dynamic")
	}
	for _, v := range p.variables {
		if stem, ok := strings.CutSuffix(v.name, "_2"); ok && roles[stem+"_1"].later {
			return nil, fmt.Errorf("variable %q is in a third slice; an unrolled network is not supported", v.name)
		}
		if roles[v.name].partner == nil {
			roles[v.name] = bifRole{node: v.name}
		}
	}
	return roles, nil
}

func parseBIF(text string) (m model.Declaration, err error) {
	p, err := readBIF(text)
	if err != nil {
		return m, err
	}
	roles, err := p.roles()
	if err != nil {
		return m, err
	}
	var observed []string
	if note := observedPattern.FindStringSubmatch(text); note != nil {
		observed = strings.Fields(note[1])
	}
	for _, v := range p.variables {
		role := roles[v.name]
		if role.later {
			continue
		}
		node := model.Node{Name: role.node, States: v.states, Static: role.partner == nil, Observed: slices.Contains(observed, role.node)}
		if node.CPD, err = p.table(v, roles); err != nil {
			return m, err
		}
		if !node.Static {
			later, err := p.table(role.partner, roles)
			if err != nil {
				return m, err
			}
			if node, err = withLaterSlices(node, later); err != nil {
				return m, err
			}
		}
		m.Nodes = append(m.Nodes, node)
	}
	return m, nil
}

// withLaterSlices takes a node that has the table of its first slice.
func withLaterSlices(node model.Node, later model.CPD) (model.Node, error) {
	first := node.CPD
	if slices.Equal(first.Parents, later.Parents) && slices.EqualFunc(first.Probs, later.Probs, slices.Equal) {
		return node, nil
	}
	if !slices.ContainsFunc(later.Parents, func(parent string) bool { return strings.HasSuffix(parent, "]") }) {
		// Only a node with a past has a first slice of its own, so it gets an arc that changes nothing.
		if k := float64(len(node.States)); float64(len(later.Probs))*k*k > maxBIFCells {
			return node, fmt.Errorf("node %q needs more than %d probabilities, which is the limit", node.Name, maxBIFCells)
		}
		later.Parents = append([]string{phrase.Lagged(node.Name, 1)}, later.Parents...)
		later.Probs = slices.Repeat(later.Probs, len(node.States))
	}
	return node.Starts(first).Follows(later), nil
}

// table places each row by its labels, since tools list rows in different orders.
func (p *bifParser) table(v *bifVariable, roles map[string]bifRole) (model.CPD, error) {
	table, own, rows := model.CPD{Kind: model.KindTable}, roles[v.name], 1
	for _, name := range v.parents {
		parent := roles[name]
		switch {
		case own.partner == nil && parent.partner != nil:
			return table, fmt.Errorf("variable %q is in no pair such as X0 and Xt, so it is static, and cannot depend on %q", v.name, name)
		case !own.later && parent.later:
			return table, fmt.Errorf("variable %q is in the first slice, and cannot depend on %q in the second", v.name, name)
		case own.later && !parent.later && parent.partner != nil:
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
