// Package dbnkit does inference and learning in dynamic Bayesian networks.
//
// A [Model] is a set of named nodes, repeated at every step. Build one with
// [NewModel], with a constructor such as [GaussianHMM], or from a file with
// [LoadModel]. Observations are a Gota frame with a row for each step and a
// column for each observed node; [ReadCSV] reads one without loss. The methods of
// nodes and distributions are in package [github.com/dbnkit/dbn/dbnkit/model].
//
// The verbs are the same for every model, and return frames:
//
//	Filter    P(hidden at t | observations up to t)
//	Smooth    P(hidden at t | all observations)
//	Predict   hidden and observed nodes past the end of the data
//	Decode    the most probable joint path of the hidden nodes
//	Score     the log-likelihood of each sequence
//	Simulate  a draw of every node
//	Fit       a model with learned parameters
//
// All take trailing [Option] values, which their comments list. When a verb fails, its frame's Err holds the
// returned error, so the cause shows wherever the frame goes next.
//
// That is enough for most work. The rest, by task:
//
//   - Frames: [NewFrame], [Derive], [Sort], [SplitAt], [SplitSequences], [Describe]. Parquet and
//     xlsx are in package [github.com/dbnkit/dbn/dbnkit/tables].
//   - Ready models: [HMM], [GMMHMM], [StateSpace], [LocalLevel], [VAR], [StochasticVolatility].
//   - Distributions: [Table], [Gaussian], [Mixture], [Formula], [NoisyOR], [Softmax].
//   - More of a belief: the options [Quantiles], [Expression], [Joint], [Entropy] and [Lag];
//     [SamplePaths], [Impute], [Stationary].
//   - Interventions and soft evidence: [Do], [Fuzzify].
//   - Judging a model: [Backtest], [Innovations], [Anomalies], [Compare].
//   - More learning: [Posterior], [LearnStructure], [FitClassifier], [CrossValidate].
//   - More data than memory: [NewStream], [NewLearner], [FitShards].
//   - Which engine runs, and why: [Explain].
package dbnkit
