// Package bind ties the columns of a frame to the variables of a network, and
// reads them as evidence.
package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
	"github.com/dbnkit/dbn/dbnkit/internal/phrase"
)

// Rules are the user's choices about columns.
type Rules struct {
	Labels []string // hidden nodes whose columns are evidence
	Ignore []string // columns, or whole nodes, to leave unread
	Keep   []string // columns for the result; unread unless the model needs them
}

// Binding holds the columns of each variable.
type Binding struct {
	net     *model.Network
	frame   frame.Frame
	rules   Rules
	sources []source
	read    map[string]bool
}

// source is where one variable's evidence lies. Entries are nil where there is no column.
type source struct {
	label  *frame.Column
	soft   []*frame.Column
	values []*frame.Column
}

// Match finds the columns of every variable.
func Match(net *model.Network, f frame.Frame, rules Rules) (*Binding, error) {
	b := &Binding{net: net, frame: f, rules: rules, sources: make([]source, len(net.Variables)), read: map[string]bool{}}
	if err := b.checkRules(); err != nil {
		return nil, err
	}
	for i := range net.Variables {
		if i == net.DT {
			continue // it comes from the time column
		}
		if err := b.match(&net.Variables[i], &b.sources[i]); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// Used reports whether a column is evidence, or was set aside by the user.
func (b *Binding) Used(column string) bool {
	return b.read[column] || slices.Contains(b.rules.Ignore, column) || slices.Contains(b.rules.Keep, column)
}

func (b *Binding) checkRules() error {
	for _, name := range b.rules.Labels {
		node, err := b.net.Find(name)
		switch {
		case err != nil:
			return fmt.Errorf("option Labels: %w", err)
		case b.net.Variables[node].Observed:
			return fmt.Errorf("option Labels: node %q is observed, so its column is evidence already", name)
		case slices.Contains(b.rules.Ignore, name):
			return fmt.Errorf("%q is in both Labels and Ignore", name)
		}
	}
	for _, name := range b.rules.Ignore {
		if _, err := b.frame.Need(name); err != nil && !slices.ContainsFunc(b.net.Nodes(), func(v model.Variable) bool {
			return v.Name == name || slices.Contains(v.Columns, name)
		}) {
			return fmt.Errorf("option Ignore: %w", err)
		}
	}
	for _, name := range b.rules.Keep {
		if _, err := b.frame.Need(name); err != nil {
			return fmt.Errorf("option Keep: %w", err)
		}
	}
	return nil
}

func (b *Binding) match(v *model.Variable, s *source) error {
	if !v.Observed && !v.Input && !slices.Contains(b.rules.Labels, v.Name) {
		return b.refuseUnexplained(v)
	}
	if !v.Discrete() {
		return b.matchValues(v, s)
	}
	if b.ignored(v, v.Name) {
		return nil
	}
	s.label = b.take(v.Name)
	var soft []string
	for _, name := range b.frame.Names() {
		if state, ok := strings.CutPrefix(name, v.Name+"="); ok && !b.ignored(v, name) {
			if !slices.Contains(v.States, state) {
				return fmt.Errorf("column %q: node %q has no state %q %s", name, v.Name, state, phrase.Choices(state, "states", v.States))
			}
			soft = append(soft, name)
		}
	}
	for i := 0; len(soft) > 0 && i < len(v.States); i++ {
		name := v.Name + "=" + v.States[i]
		if !slices.Contains(soft, name) {
			return fmt.Errorf("soft evidence on node %q needs a column for every state, and %q is missing (the columns are %s)", v.Name, name, phrase.List(b.frame.Names()))
		}
		s.soft = append(s.soft, b.take(name))
	}
	if s.label == nil && s.soft == nil {
		return b.absent(v, v.Name)
	}
	return nil
}

func (b *Binding) matchValues(v *model.Variable, s *source) error {
	found := false
	for _, name := range v.Columns {
		var column *frame.Column
		if !b.ignored(v, name) {
			// Labels may cover part of a vector, such as a position without its velocity.
			if column = b.take(name); column == nil && (v.Observed || v.Input) {
				return b.absent(v, name)
			}
		}
		s.values, found = append(s.values, column), found || column != nil
	}
	if found {
		return nil
	}
	if s.values = nil; v.Observed {
		return nil
	}
	return b.absent(v, v.Columns[0])
}

func (b *Binding) ignored(v *model.Variable, column string) bool {
	return slices.Contains(b.rules.Ignore, column) || slices.Contains(b.rules.Ignore, v.Name)
}

func (b *Binding) take(name string) *frame.Column {
	b.read[name] = true
	return b.frame.Find(name)
}

func (b *Binding) absent(v *model.Variable, column string) error {
	role := "labelled node"
	if v.Input {
		role = "input"
	} else if v.Observed {
		role = "observed node"
	}
	if _, err := b.frame.Need(column); err != nil {
		return fmt.Errorf("%s %q: %w", role, v.Name, err)
	}
	return fmt.Errorf("%s %q needs column %q, which Ignore leaves unread", role, v.Name, column)
}

// refuseUnexplained guards against scoring a model on the truth that it should infer.
func (b *Binding) refuseUnexplained(v *model.Variable) error {
	for i := range b.frame {
		name := b.frame[i].Name
		belongs := slices.Contains(v.Columns, name) || v.Discrete() && (name == v.Name || strings.HasPrefix(name, v.Name+"="))
		if belongs && !b.ignored(v, name) && !slices.Contains(b.rules.Keep, name) {
			return fmt.Errorf("column %[1]q belongs to the hidden node %[2]q: Labels(%[2]q) (--labels) uses it as evidence, and Ignore(%[2]q) (--ignore) leaves it unread, as for a truth kept for scoring", name, v.Name)
		}
	}
	return nil
}
