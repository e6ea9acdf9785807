package dbnkit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
	"github.com/dbnkit/dbn/dbnkit/internal/result/query"
)

// queries holds the options of the queries on general networks.
type queries struct {
	verb             string
	entropy, moments bool
	joints           [][]string
	interventions    []intervention
}

// Joint adds the joint distribution of some discrete nodes, with a column such as
// "a=x,b=y" for each combination of states. A node may be lagged: Joint("x[t-1]", "x")
// is the two-slice posterior, whose cells are empty at a sequence's first step.
func Joint(nodes ...string) Option {
	nodes = slices.Clone(nodes)
	return option("Joint", forQuery, func(s *settings) { s.queries.joints = append(s.queries.joints, nodes) }).
		requiring(len(nodes) > 1 || len(nodes) == 1 && strings.Contains(nodes[0], "["), "name at least two nodes, or a lagged one")
}

// Entropy adds "node.entropy", in bits, for each reported discrete node and each [Joint].
func Entropy() Option {
	return option("Entropy", forQuery, func(s *settings) { s.queries.entropy = true })
}

// Moments adds "node.mean" and "node.sd" for each reported discrete node. Its states
// count as the numbers that their labels are, or otherwise as 0, 1, 2 and so on.
func Moments() Option {
	return option("Moments", forQuery, func(s *settings) { s.queries.moments = true })
}

// queried returns the body of a verb that also answers the options above, and Do. It runs
// the verb on a larger network. withObserved is what the verb gives to call.reported.
func queried(withObserved bool, body func(*call) (frame.Frame, error)) func(*call) (frame.Frame, error) {
	return func(c *call) (frame.Frame, error) {
		q, net := &c.queries, c.net
		if !q.addColumns() && q.interventions == nil {
			return body(c)
		}
		nodes, err := c.reported(withObserved)
		if err != nil {
			return nil, err
		}
		joints, err := c.enlarge(nodes)
		if err != nil {
			return nil, err
		}
		nodes = slices.DeleteFunc(nodes, func(node int) bool { return !net.Variables[node].Discrete() })
		if err := q.needDiscrete(nodes); err != nil {
			return nil, err
		}
		answered, err := body(c)
		if err != nil {
			return nil, err
		}
		return q.complete(answered, net, nodes, joints)
	}
}

func (q *queries) addColumns() bool { return q.entropy || q.moments || q.joints != nil }

func (q *queries) needDiscrete(reported []int) error {
	if len(reported) == 0 && (q.moments || q.entropy && q.joints == nil) {
		return errors.New("options Entropy and Moments are for discrete nodes, and no reported node is one; choose one with Nodes")
	}
	return nil
}

// enlarge gives the call the network that has its joint nodes and switches, and has it report those that the user sees.
func (c *call) enlarge(reported []int) (joints []query.Joint, err error) {
	if c.queries.joints == nil && c.queries.interventions == nil {
		return nil, nil
	}
	declared := c.net.Spec()
	c.nodes = nil
	for _, node := range reported {
		c.nodes = append(c.nodes, c.net.Variables[node].Name)
	}
	if err := c.declareInterventions(&declared); err != nil {
		return nil, fmt.Errorf("option Do: %w", err)
	}
	for _, names := range c.queries.joints {
		joint, err := query.AddJoint(&declared, c.net, names)
		if err != nil {
			return nil, fmt.Errorf("option Joint: %w", err)
		}
		joints, c.nodes = append(joints, joint), append(c.nodes, joint.Node)
	}
	c.net, err = network.Compile(declared)
	for _, i := range c.queries.interventions {
		if err == nil && i.Target != "" {
			err = i.Wire(c.net)
		}
	}
	return joints, err
}

// complete names the joint columns of a result, and adds the summaries of those and of some discrete nodes.
func (q *queries) complete(answered frame.Frame, net *network.Network, nodes []int, joints []query.Joint) (frame.Frame, error) {
	var added frame.Frame
	for i := 0; (q.entropy || q.moments) && i < len(nodes); i++ {
		v := &net.Variables[nodes[i]]
		probs := answered[slices.IndexFunc(answered, func(c frame.Column) bool { return c.Name == v.Name+"="+v.States[0] }):][:len(v.States)]
		if q.entropy {
			added = append(added, query.Entropy(v.Name, probs))
		}
		if q.moments {
			added = append(added, query.Moments(v, probs)...)
		}
	}
	for _, joint := range joints {
		var probs frame.Frame
		answered, probs = joint.Rename(answered)
		if q.entropy {
			added = append(added, query.Entropy(joint.Title, probs))
		}
	}
	return result.Distinct(append(answered, added...))
}
