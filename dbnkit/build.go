package dbnkit

import "github.com/dbnkit/dbn/dbnkit/model"

// The modelling language. Package [model] documents its fields and methods:
//
//	go doc github.com/dbnkit/dbn/dbnkit/model Node.Follows
type (
	// Part is a [Node], a [Param], or what [Inputs] returns.
	Part = model.Part
	// Node is one variable, repeated at every step; see [model.Node].
	Node = model.Node
	// CPD is a node's distribution given its parents; see [model.CPD].
	CPD = model.CPD
	// Normal is one case of a [Gaussian], or a component of a [Mixture]; see [model.Normal].
	Normal = model.Normal
	// Param is a named number for formulas; see [model.Param].
	Param = model.Param
	// Entry is a non-zero cell of a [SparseTable]; see [model.Entry].
	Entry = model.Entry
)

// Discrete declares a node with the given states. An observed node with none
// gets them from its column, when it is fitted.
func Discrete(name string, states ...string) Node {
	return Node{Name: name, States: append([]string{}, states...)}
}

// Scalar declares a node that is one number.
func Scalar(name string) Node { return Node{Name: name} }

// Vector declares a node that is several numbers, each with its own column.
func Vector(name string, columns ...string) Node {
	return Node{Name: name, Columns: append([]string{}, columns...)}
}

// Inputs declares numeric columns that can be parents and are not modelled.
func Inputs(names ...string) Part { return model.Inputs(names) }

// Parameter declares a named number that formulas use and [Fit] learns.
func Parameter(name string, value float64) Param { return Param{Name: name, Value: value} }

// Table is a probability table with a row for each combination of the parents'
// states, the last parent changing fastest. With nil it is blank: [Fit] starts
// it from the data.
func Table(probs [][]float64, parents ...string) CPD {
	return CPD{Kind: model.KindTable, Parents: parents, Probs: probs}
}

// SparseTable is a [Table] given by its non-zero entries.
func SparseTable(entries []Entry, parents ...string) CPD {
	return CPD{Kind: model.KindTable, Parents: parents, Entries: append([]Entry{}, entries...)}
}

// Gaussian has a [Normal] for each combination of the discrete parents' states.
// With nil it is blank, and learns a diagonal covariance unless WithCovariance
// says otherwise.
func Gaussian(cases []Normal, parents ...string) CPD {
	return CPD{Kind: model.KindGaussian, Parents: parents, Cases: cases}
}

// Mixture has a list of weighted components for each combination of the discrete
// parents' states. With nil it is blank, and needs WithComponents.
func Mixture(cases [][]Normal, parents ...string) CPD {
	return CPD{Kind: model.KindMixture, Parents: parents, Mixtures: cases}
}

// NewModel validates the parts, in any order, and copies them into a model.
func NewModel(parts ...Part) (*Model, error) { return compile(model.Assemble(parts)) }
