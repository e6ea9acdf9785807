// Package model is the modelling language: nodes, their distributions and named
// parameters, as users write them in Go or in a file.
//
// Package dbnkit has the constructors, and names the same types, so a program need
// not import this package. The methods of [Node], [CPD] and [Param] return a changed
// copy, so they chain. Nothing is validated until dbnkit.NewModel takes the parts:
//
//	m, err := dbnkit.NewModel(
//		dbnkit.Discrete("rain", "yes", "no").
//			Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
//			Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.3, 0.7}}, "rain[t-1]")),
//		dbnkit.Discrete("umbrella", "yes", "no").Observe().
//			Follows(dbnkit.Table(nil, "rain")),
//	)
//
// # Nodes
//
// A [Node] starts as dbnkit.Discrete, Scalar or Vector, and is repeated at every step.
// [Node.Follows] gives its distribution, and [Node.Starts] those of the first steps,
// which lack a past. [Node.Observe] says that the data has its columns, and
// [Node.Once] that it keeps one value for a whole sequence.
//
// # Distributions
//
// A [CPD], or conditional probability distribution, starts as dbnkit.Table, Gaussian,
// Mixture, Formula and so on. Its parents are written "name" for the same step and
// "name[t-k]" for k steps back. With nil for its numbers it is blank, and dbnkit.Fit
// starts it from the data. Its methods tell Fit more:
//
//   - what to leave alone, or keep equal: [CPD.Fix], [CPD.Tie], [CPD.Share];
//   - the shape of a blank one: [CPD.WithCovariance], [CPD.WithComponents];
//   - conjugate priors: [CPD.PriorCounts], [CPD.PriorMean], [CPD.PriorWeights], [CPD.PriorVar].
//
// # Parameters
//
// A [Param], from dbnkit.Parameter, is a named number that formulas use and Fit learns.
// [Param.Above], [Param.Below] and [Param.Between] bound it, [Param.Follows] gives it a
// prior, and [Param.Fix] keeps it as it is.
//
// # Files
//
// A model's file is the JSON of a [Declaration], so the fields' tags are its keys.
package model
