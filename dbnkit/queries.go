package dbnkit

import (
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/result/query"
)

// Joint adds the joint distribution of some discrete nodes, with a column such as
// "a=x,b=y" for each combination of states. A node may be lagged: Joint("x[t-1]", "x")
// is the two-slice posterior, whose cells are empty at a sequence's first step.
func Joint(nodes ...string) Option {
	nodes = slices.Clone(nodes)
	return option("Joint", forQuery, func(s *settings) { s.queries.Joints = append(s.queries.Joints, nodes) }).
		requiring(len(nodes) > 1 || len(nodes) == 1 && strings.Contains(nodes[0], "["), "name at least two nodes, or a lagged one")
}

// Entropy adds "node.entropy", in bits, for each reported discrete node and each [Joint].
func Entropy() Option {
	return option("Entropy", forQuery, func(s *settings) { s.queries.Entropy = true })
}

// Moments adds "node.mean" and "node.sd" for each reported discrete node. Its states
// count as the numbers that their labels are, or otherwise as 0, 1, 2 and so on.
func Moments() Option {
	return option("Moments", forQuery, func(s *settings) { s.queries.Moments = true })
}

// Do treats the cells of a column as interventions on a node, not as observations.
// At a step with a filled cell the node is set to that state whatever its parents
// are, so it says nothing about them and adds nothing to the likelihood. An empty
// cell leaves the node alone. For new steps the column is in [Future].
//
// A scalar node becomes an input, so it needs a value at every step.
func Do(node, column string) Option {
	return option("Do", forDo, func(s *settings) {
		others := slices.DeleteFunc(s.queries.Interventions, func(i query.Intervention) bool { return i.Node == node })
		s.queries.Interventions = append(others, query.Intervention{Node: node, Column: column})
	}).requiring(column != "", "the column's name is empty")
}

// queried returns the body of a verb that also answers the options above. It runs
// the verb on a larger network. withObserved is what the verb gives to call.reported.
func queried(withObserved bool, body func(*call) (frame.Frame, error)) func(*call) (frame.Frame, error) {
	return func(c *call) (answered frame.Frame, err error) {
		c.queries.Copies, err = query.FindCopies(c.net, c.summaries.Expressions)
		if err != nil {
			return nil, err
		}
		c.summaries.Copies = c.queries.Copies.Nodes
		if c.net, err = c.queries.Enlarge(c.net, &c.columns); err != nil {
			return nil, err
		}
		if c.report, err = c.queries.Report(c.nodes, withObserved); err != nil {
			return nil, err
		}
		if answered, err = body(c); err != nil {
			return nil, err
		}
		c.queries.Copies.EmptyEarlyRows(answered, c.line, c.summaries.Levels)
		return c.report.Complete(answered)
	}
}
