// Package engine states what every inference engine is given and gives back.
// The engines live in the packages below it.
package engine

import (
	"errors"
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Verb is what an engine is opened for. Predict is Filter over unobserved steps.
type Verb string

// The verbs, by their public names.
const (
	Filter Verb = "Filter"
	Smooth Verb = "Smooth"
	Decode Verb = "Decode"
	Score  Verb = "Score"
	Fit    Verb = "Fit"
	Sample Verb = "Sample" // the engine is a PathSampler
	Stream Verb = "Stream" // the engine is a Stepper
)

// Job is one question about a network and its evidence.
type Job struct {
	Verb Verb
	Net  *network.Network
	Data *evidence.Data
	// Task counts a unit of progress for each step.
	Task *task.Task
	// Predicts marks a Filter or a Stream of which only the steps past the evidence are wanted.
	Predicts bool
	Settings
}

// Settings are the user's options that reach the engines.
type Settings struct {
	Seed          uint64
	Particles     int        // 0 unless given
	Resampling    string     // "" unless given
	ResampleBelow *float64   // the share of the particles under which their effective number triggers resampling
	Clusters      [][]string // names of nodes that Boyen-Koller keeps together; nil unless given
	Sweeps        int        // of an iterative engine; 0 unless given
	Jeffrey       bool       // soft evidence follows Jeffrey's rule
	// Rough asks for the likelihood alone: a grid may be coarser, and few effective particles are no fault.
	Rough bool
}

// Engine answers a job. Only the method for the job's verb is called, and Score
// for Fit as well. A fault at one step is an *evidence.StepError.
type Engine interface {
	// Filter and Smooth write each node's marginal, also for observed nodes:
	// the probability of each state, or the mean and sd of each column in turn.
	Filter(out *Output) error
	Smooth(out *Output) error
	// Decode writes each node's state, or its columns, and returns each
	// sequence's log joint probability.
	Decode(out *Output) ([]float64, error)
	// Score returns each sequence's log-likelihood.
	Score() ([]float64, error)
	// Expect is the E-step. It also returns the total log-likelihood.
	Expect() (network.Stats, float64, error)
}

// Output takes an engine's results.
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
	// Logliks, if set, takes from Filter each step's log-likelihood given the steps before.
	Logliks []float64
	// Diagnostic returns a slice with a place for each step, such as "ess", which
	// the result shows as a column. Call it before starting goroutines.
	Diagnostic func(name string) []float64
}

// PathSampler is an engine that draws whole paths from the posterior.
type PathSampler interface {
	// SamplePaths writes one draw of every sequence to each output, as Decode does.
	SamplePaths(draws []*Output) error
}

// State is all that a filter carries from one step to the next. It can be saved,
// and serves any later job with the same network and settings.
type State []float64

// Stepper is an engine whose filter can stop and go on, with the batch result exactly.
//
// Opened for Stream, it may assume nothing about which values are missing, and
// keeps nothing that it read from the data: the caller rewrites and resizes the
// job's data between calls. That data is one sequence, which holds before first
// the network's MaxLag previous steps, or all of them if there were fewer.
type Stepper interface {
	// Advance filters the steps from first to end, starting from the state after
	// step first-1, which it does not change; nil starts a sequence. It returns
	// the state after the last step.
	Advance(from State, first, end int, out *Output) (State, error)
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

// UnsuitedError says why an engine cannot serve a job that another might.
type UnsuitedError struct{ Reason string }

func (e *UnsuitedError) Error() string { return e.Reason }

// Unsuited returns an *UnsuitedError.
func Unsuited(format string, args ...any) error { return &UnsuitedError{fmt.Sprintf(format, args...)} }

// IsUnsuited reports whether err is, or wraps, an *UnsuitedError.
func IsUnsuited(err error) bool {
	_, unsuited := errors.AsType[*UnsuitedError](err)
	return unsuited
}
