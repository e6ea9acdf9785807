// Package markov runs the recursions of a hidden Markov chain. It sees only a
// prior, a transition matrix and each step's log-likelihoods.
//
// Work goes by windows of steps that fit the cache. A window holds several short
// sequences or a piece of a long one; neighbouring pieces share one step. Long
// sequences keep only a checkpoint per piece, and recompute the rest.
package markov

import (
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
)

// Chain is a hidden Markov chain with evidence on several sequences.
type Chain struct {
	Prior      []float64
	Transition *Transition
	// Bounds gives sequence i the steps from Bounds[i] to Bounds[i+1].
	Bounds []int
	// Lookup, if set, replaces the lanes' LogLikelihoods.
	Lookup *Lookup
	// NewLane is called once for each share of the work, from any goroutine.
	NewLane func() (Lane, error)
	Task    *task.Task
}

// Lane is the caller's side of one share of the work. The shares depend on the
// data alone, so sums over them are the same on any number of cores.
type Lane interface {
	// LogLikelihoods fills a row for each step, with stride simd.Pad(states) and
	// at most simd.Never in the padding.
	LogLikelihoods(dst []float64, first, end int)
	// Visit receives each step's posterior once, in no particular order.
	Visit(b *Block)
}

// Lookup is evidence that is one symbol a step.
type Lookup struct {
	Symbols []int32 // -1 where missing
	// Logs has the row for a missing symbol, then the row for each symbol. The chain changes it.
	Logs []float64
}

// ImpossibleError reports the first step whose evidence has probability 0.
type ImpossibleError struct {
	Step int
	// Reachable marks the states that the evidence before the step allows.
	Reachable []bool
}

func (e *ImpossibleError) Error() string {
	return fmt.Sprintf("the evidence at step %d is impossible", e.Step+1)
}

// Score returns the log-likelihood of each sequence.
func (c *Chain) Score() ([]float64, error) {
	r := c.newRun()
	return r.logliks, r.each(func(w *worker, u unit) error { return w.filter(u, false) })
}

// Filter visits P(state at t | evidence up to t).
func (c *Chain) Filter() error {
	return c.newRun().each(func(w *worker, u unit) error { return w.filter(u, true) })
}

// Smooth visits P(state at t | all evidence). It returns each sequence's
// log-likelihood, and the lanes in a fixed order.
func (c *Chain) Smooth() ([]float64, []Lane, error) {
	r := c.newRun()
	r.widen()
	if err := r.each((*worker).smooth); err != nil {
		return nil, nil, r.explain(err)
	}
	var lanes []Lane
	for _, w := range r.workers {
		for _, lane := range w.lanes {
			if lane != nil {
				lanes = append(lanes, lane)
			}
		}
	}
	return r.logliks, lanes, nil
}

// Decode returns the most probable state of every step, and each sequence's log
// joint probability of that path and its evidence. Ties take the first state.
func (c *Chain) Decode() ([]int32, []float64, error) {
	r := c.newRun()
	path := make([]int32, c.Bounds[len(c.Bounds)-1])
	if err := r.each(func(w *worker, u unit) error { return w.decode(u, path) }); err != nil {
		return nil, nil, r.explain(err)
	}
	return path, r.logliks, nil
}
