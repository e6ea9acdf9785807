package engine

import "fmt"

// List is the verb of a PathLister.
const List Verb = "JointPosterior"

// MaxListed is the most paths that are listed for one sequence.
const MaxListed = 1 << 20

// ErrTooManyPaths refuses to list more.
var ErrTooManyPaths = fmt.Errorf("a sequence has more than %d paths to list; choose fewer nodes with Nodes, or use SamplePaths", MaxListed)

// PathLister is an engine that gives the joint posterior of whole paths.
type PathLister interface {
	// ListPaths visits each path of some discrete nodes that has a positive posterior
	// probability, a sequence at a time. The states are by step and then by node, and
	// last until visit returns. The last of them changes fastest.
	ListPaths(nodes []int, visit func(sequence int, states []int32, p float64) error) error
}
