package dbnkit

import "github.com/dbnkit/dbn/dbnkit/model"

// The pieces of a declaration. They mirror the model file, field for field.
type (
	// Part is a [Node], a [Param], or what [Inputs] returns.
	Part = model.Part
	// Node is one variable, repeated at every step. Start with [Discrete],
	// [Scalar] or [Vector], and go on with its methods, which return a changed copy:
	//
	//	Follows(cpd)     its distribution given its parents
	//	Starts(cpds...)  its distributions in the steps below its largest lag
	//	Observe()        the data has its columns
	//	Once()           it has one value for a whole sequence
	//
	// Its fields are Name, States, Columns, Observed, Static, Initial and CPD.
	Node = model.Node
	// CPD is a node's distribution given its parents, which are written "name"
	// for the same step and "name[t-k]" for k steps back. Its methods return a
	// copy that tells [Fit] more:
	//
	//	Fix(what...)               leave these numbers alone, or with none, all
	//	Tie(what...)               learn one value for all the cases named
	//	Share(name)                learn one set of numbers for all of this name
	//	WithCovariance(form)       "diagonal", "full", "spherical" or "tied"
	//	WithComponents(n)          the size of a blank mixture
	//	PriorCounts(rows...)       Dirichlet, with concentrations 1 + counts
	//	PriorMean(n, mean...)      as if n more rows had this mean
	//	PriorWeights(n, rows...)   likewise for regression weights
	//	PriorVar(n, variances...)  likewise for variances
	//
	// what is "probs", "mean", "weights", "var", "cov" or a name in [Model.Params],
	// and may end in its cases, as in "mean | regime=calm".
	//
	// The numbers are in the fields Probs or Entries of a table, Cases of a
	// Gaussian and Mixtures of a mixture.
	CPD = model.CPD
	// Normal is N(Mean + Weights·parents, Var or Cov). Mean and Var have a number for
	// each column, and Weights and Cov a row. In a mixture it also has a Weight.
	Normal = model.Normal
	// Param is a named number for formulas. Start with [Parameter], and go on with
	// its methods: the bounds Above, Below and Between, Follows for a prior, and Fix.
	Param = model.Param
	// Entry is a non-zero cell of a sparse table: Row, State and P, counted from 0.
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
