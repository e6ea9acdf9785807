package dbnkit

import (
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/bind"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/result/query"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// intervention is a node that a column sets. A discrete one gets a switch.
type intervention struct {
	node, column string
	query.Switch
}

// Do treats the cells of a column as interventions on a node, not as observations.
// At a step with a filled cell the node is set to that state whatever its parents
// are, so it says nothing about them and adds nothing to the likelihood. An empty
// cell leaves the node alone. For new steps the column is in [Future].
//
// A scalar node becomes an input, so it needs a value at every step.
func Do(node, column string) Option {
	return option("Do", forDo, func(s *settings) {
		others := slices.DeleteFunc(s.queries.interventions, func(i intervention) bool { return i.node == node })
		s.queries.interventions = append(others, intervention{node: node, column: column})
	}).requiring(column != "", "the column's name is empty")
}

func (c *call) declareInterventions(declared *model.Declaration) error {
	for k := range c.queries.interventions {
		i := &c.queries.interventions[k]
		node, err := c.net.Find(i.node)
		if err != nil {
			return err
		}
		if v := &c.net.Variables[node]; v.Discrete() {
			i.Switch, err = query.AddSwitch(declared, c.net, node)
			if !v.Observed && frame.SameName(i.column, i.node) && !slices.Contains(c.columns.Labels, i.node) {
				c.columns.Ignore = append(c.columns.Ignore, i.node)
			}
		} else {
			err = query.MakeInput(declared, i.node)
			Column(i.node, i.column).apply(c.settings)
			c.nodes = slices.DeleteFunc(c.nodes, func(name string) bool { return name == i.node })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readInterventions sets the switches. It returns the frame of Future, or nil if that was only for them.
func (c *call) readInterventions(future frame.Frame) (frame.Frame, error) {
	used := false
	for _, i := range c.queries.interventions {
		if i.Target == "" {
			continue
		}
		node, _ := c.net.Find(i.node) // it was found before
		states, err := bind.ReadSettings(c.net, node, i.column, c.input, future, c.line, c.columns)
		if err != nil {
			return nil, fmt.Errorf("option Do: %w", err)
		}
		if err := i.Set(c.net, c.data, states); err != nil {
			return nil, err
		}
		used = used || future.FindLike(i.column) != nil
	}
	if used && c.net.Inputs() == nil && future.Find("dt") == nil {
		return nil, nil
	}
	return future, nil
}
