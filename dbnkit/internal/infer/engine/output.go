package engine

import "github.com/dbnkit/dbn/dbnkit/internal/data/evidence"

// Output takes an engine's results. A node's marginal is the probability of each
// state, or the mean and sd of each column in turn. Its value is its state, or its columns.
type Output struct {
	Nodes []int
	// Tail, if positive, limits the results to the last steps of each sequence.
	Tail int
	// Write takes a row for each step from first to end, for Nodes[i]. Several
	// goroutines may write different steps. Steps that are not wanted are dropped.
	Write func(i, first, end int, rows []float64, stride int)
	// Describe, if set, also takes the whole belief about each continuous node of
	// Nodes at each wanted step. The belief need not outlast the call.
	Describe func(i, step int, belief *Belief)
	// Joint, if set, takes one belief about all the continuous nodes of Nodes, their
	// columns side by side. An engine that has none does not call it.
	Joint func(step int, belief *Belief)
	// Logliks, if set, takes from Filter each step's log-likelihood given the steps before. Workers add to it.
	Logliks []float64
	// Diagnostic returns a slice with a place for each step, such as "ess", which
	// the result shows as a column. Only the driver calls it.
	Diagnostic func(name string) []float64
}

// Wanted calls visit for each wanted stretch of the steps from first to end.
func (o *Output) Wanted(bounds []int, first, end int, visit func(first, end int)) {
	if o.Tail == 0 {
		visit(first, end)
		return
	}
	for sequence := evidence.SequenceOf(bounds, first); bounds[sequence] < end; sequence++ {
		if from, to := max(first, bounds[sequence+1]-o.Tail), min(end, bounds[sequence+1]); from < to {
			visit(from, to)
		}
	}
}

// Wants reports whether a step of a sequence that stops before end has a row. A nil output wants none.
func (o *Output) Wants(step, end int) bool {
	return o != nil && len(o.Nodes) > 0 && (o.Tail == 0 || step >= end-o.Tail)
}

// AddLoglik hands over a step's log-likelihood, if that is wanted.
func (o *Output) AddLoglik(step int, loglik float64) {
	if o != nil && o.Logliks != nil {
		o.Logliks[step] += loglik
	}
}
