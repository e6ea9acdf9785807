// Package cpd holds the conditional distributions. Each owns its maths:
// density, sampling, statistics and update.
//
// A combination of the discrete parents' states is a case, numbered with the
// last parent fastest. The continuous parents and inputs, side by side, are the
// regressors. NaN marks a missing number, and -1 a missing state.
package cpd

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// MaxCells limits the numbers in one distribution.
const MaxCells = 1 << 27

// Shape is what a distribution knows of its place in the network.
type Shape struct {
	States  []string // of a discrete node
	Columns []string // of a continuous node
	Cases   int
	// Discrete describes the discrete parents.
	Discrete []DiscreteParent
	// Regressors names each column of the continuous parents, as in "x[t-1]". The
	// first Listed come from the declared parents, and the rest from formulas.
	Regressors []string
	Listed     int
	// Params are the model's named numbers, sorted by name.
	Params []model.Param
}

// DiscreteParent is a parent's name, as in "mode[t-1]", and its states.
type DiscreteParent struct {
	Name   string
	States []string
}

// Mention is a name in a formula: a node, one of its columns, an input, a parameter or dt.
type Mention struct {
	Name string
	Lag  int
	// Fault words an error about this mention, with its place in the formula.
	Fault func(cause error) error
}

// Parametric is a distribution that depends on the model's named numbers.
type Parametric interface {
	// WithParams returns it with other values, in the order of Shape.Params.
	WithParams(params []model.Param) (CPD, error)
	// Uses lists the positions in Shape.Params of the numbers that its formulas name.
	Uses() []int
}

// CPD is an immutable conditional distribution.
type CPD interface {
	// Spec returns a copy of the declaration, without its parents.
	Spec() model.CPD
	// Parameters lists the numbers of one case.
	Parameters(c int) []Parameter
	// Sample draws into y given regressors x. A discrete node's state is y[0].
	Sample(y []float64, c int, x []float64, rng *rand.Rand)
	// NewEvaluator returns working space for one goroutine. It fails if the
	// distribution has no density.
	NewEvaluator() (Evaluator, error)
	// NewStats returns empty statistics.
	NewStats() Stats
	// Update is the M-step. Cases without weight keep their values. The notes
	// say where a floor bound.
	Update(stats Stats, prior Prior) (updated CPD, notes []Note, err error)
	// LogPrior is the part of the objective that is not likelihood.
	LogPrior(prior Prior) float64
}

// Discrete is the distribution of a node with states.
type Discrete interface {
	CPD
	// Probs fills dst with the probability of each state.
	Probs(dst []float64, c int, x []float64)
}

// Continuous is the distribution of a scalar or vector node.
type Continuous interface {
	CPD
	// Complete gives each component's mean and variance, given the part of y that is present.
	Complete(mean, variance []float64, c int, x, y []float64)
}

// Evaluator turns a node's evidence into factors over its cases. Rows of dst
// and weights have stride simd.Pad(cases).
type Evaluator interface {
	// LogLikelihoods fills a row for each step: 0 where all is missing, and at
	// most simd.Never in the padding.
	LogLikelihoods(dst []float64, batch Batch)
	// Accumulate adds the batch to stats, given each step's posterior over the
	// cases. The padding of weights is 0.
	Accumulate(stats Stats, batch Batch, weights []float64)
}

// Batch is a node's evidence over consecutive steps.
type Batch struct {
	Steps      int
	First      int       // the step of the first row, for errors
	States     []int32   // hard evidence on a discrete node, or nil
	Soft       []float64 // steps×states likelihoods, or nil; a row of NaN says nothing
	Values     []float64 // steps×columns, of a continuous node
	Complete   bool      // Values has no NaN
	Regressors []float64 // steps×regressors
}

// Prior is what learning assumes besides the data.
type Prior struct {
	// Pseudocount is added to the non-zero entries of visited table rows.
	Pseudocount float64
	// Floors is the least variance of each column.
	Floors []float64
	// Spread, if set, is the variances of one imagined row, for a Normal with no prior on its own.
	Spread []float64
	// Pivots, if set, has moments for each Normal. WithFree turns a regression about
	// their mean, since about a distant 0 its mean and weights could only move together.
	Pivots []Moments
	// Task, if set, aborts a long update when it is cancelled.
	Task *task.Task
}

// Note reports something that an update did to one case.
type Note struct {
	Case int
	Text string
}

// Parameter is one named number.
type Parameter struct {
	Name  string
	Value float64
}

// CaseError is a fault in one case; the caller knows the parents' states.
type CaseError struct {
	Case int
	Err  error
}

func (e *CaseError) Error() string { return e.Err.Error() }

func caseError(c int, format string, args ...any) error {
	return &CaseError{c, fmt.Errorf(format, args...)}
}

// kind is one sort of distribution.
type kind struct {
	// compile validates a declaration. A blank one gets placeholder values.
	compile func(model.CPD, Shape) (CPD, error)
	// mentions lists the names in a declaration's formulas; nil if it has none.
	mentions func(model.CPD) ([]Mention, error)
}

// kinds is filled by the file of each kind.
var kinds = map[string]kind{}

// New validates a declaration. A blank one gets placeholder values.
func New(s model.CPD, shape Shape) (CPD, error) {
	if k, ok := kinds[s.Kind]; ok {
		d, err := k.compile(s, shape)
		if err != nil {
			return nil, err
		}
		return d, checkLearning(s, d)
	}
	if s.Kind == "" {
		return nil, errors.New("the distribution is missing, or has no kind")
	}
	return nil, fmt.Errorf("unknown kind %q %s", s.Kind, phrase.Choices(s.Kind, "kinds", slices.Sorted(maps.Keys(kinds))))
}

// Mentions lists the names in a declaration's formulas, in a fixed order.
func Mentions(s model.CPD) ([]Mention, error) {
	if k := kinds[s.Kind]; k.mentions != nil {
		return k.mentions(s)
	}
	return nil, nil
}
