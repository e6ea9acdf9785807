package dbnkit

import (
	"github.com/dbnkit/dbn/dbnkit/internal/net/catalog"
	"github.com/dbnkit/dbn/dbnkit/model"
)

type (
	// Terms is a [Normal] whose entries are formulas: Mean (nil for 0), Weights, and Var or Cov.
	Terms = model.Terms
	// Term is one entry of [Terms], such as "1" or "0.5*dt".
	Term = model.Term
)

// Diffuse is a start about which nothing is known: the limit of a Gaussian as its
// variances grow. The kalman engine handles it exactly. Until the data settles a
// column, its sd is +Inf. [Simulate] starts it at 0.
func Diffuse() CPD { return CPD{Kind: model.KindDiffuse} }

// Linear is N(Mean + Weights·parents, Var or Cov) with entries that are formulas of
// inputs, dt, parameters and discrete nodes, so they may change from row to row.
//
//	Linear(Terms{Weights: [][]Term{{"price"}}, Var: []Term{"noise*noise"}}, "beta")
func Linear(terms Terms, parents ...string) CPD {
	return CPD{Kind: model.KindLinear, Parents: parents, Dynamics: model.Dynamics{Terms: &terms}}
}

// ContinuousTime is the exact step over dt of
//
//	dx = (Mean + Weights·parents) dt + dw,
//
// where dw has covariance Var or Cov per unit of time. The first parent is the node
// itself, as "x[t-1]". Other parents, and the entries, are constant during the step.
func ContinuousTime(terms Terms, parents ...string) CPD {
	return CPD{Kind: model.KindContinuous, Parents: parents, Dynamics: model.Dynamics{Terms: &terms}}
}

// System is a linear state-space model by its matrices:
//
//	state   = Transition·state[t-1] + Control·inputs + N(0, ProcessNoise)
//	reading = Observation·state + N(0, SensorNoise)
type System struct {
	// States, Sensors and Inputs name the columns.
	States, Sensors, Inputs          []string
	Transition, Control, Observation [][]float64
	// A noise that is diagonal stays so in learning, and a variance of 0 stays 0.
	ProcessNoise, SensorNoise [][]float64
	// The first state is N(StartMean, StartCov), or [Diffuse] if both are nil.
	StartMean []float64
	StartCov  [][]float64
	// Learn lists the fields that [Fit] may change, by name. The default is
	// "ProcessNoise" and "SensorNoise".
	Learn []string
}

// StateSpace returns the model of a system. Its nodes are "state" and "reading".
func StateSpace(s System) (*Model, error) {
	parts, err := catalog.System(s).Parts()
	return construct("StateSpace", parts, err)
}
