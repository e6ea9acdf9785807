package dbnkit

import (
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// streamReport is the nodes that a result of a stream shows.
type streamReport struct {
	nodes    []int // of the stream's network, which has the joint nodes too
	discrete []int // of the model
}

// answerQueries puts the stream on the larger network that Joint and Do need.
func (s *Stream) answerQueries() (err error) {
	c := s.call
	chosen := c.nodes
	nodes, err := c.reported(false)
	s.declared = c.net
	if err == nil {
		s.joints, err = c.enlarge(nodes)
	}
	c.nodes = chosen
	return err
}

// reporting is call.reported for a stream.
func (s *Stream) reporting(chosen []string, withObserved bool) (r streamReport, err error) {
	nodes, err := (&call{settings: &settings{nodes: chosen}, net: s.declared}).reported(withObserved)
	if err != nil {
		return r, err
	}
	var names []string
	for _, node := range nodes {
		v := &s.declared.Variables[node]
		names = append(names, v.Name)
		if v.Discrete() {
			r.discrete = append(r.discrete, node)
		}
	}
	for _, joint := range s.joints {
		names = append(names, joint.Node)
	}
	for _, name := range names {
		if node, err := s.call.net.Find(name); err == nil { // Do makes a scalar node an input
			r.nodes = append(r.nodes, node)
		}
	}
	return r, s.call.queries.needDiscrete(r.discrete)
}

// complete adds what Entropy, Moments and Joint ask for.
func (s *Stream) complete(r streamReport, beliefs frame.Frame) (frame.Frame, error) {
	if !s.call.queries.addColumns() {
		return beliefs, nil
	}
	return s.call.queries.complete(beliefs, s.declared, r.discrete, s.joints)
}
