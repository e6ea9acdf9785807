// Package engine states what every inference engine is given and gives back.
// The engines live in the packages below it.
package engine

import (
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
	"github.com/dbnkit/dbn/dbnkit/internal/task"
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
)

// Job is one question about a network and its evidence.
type Job struct {
	Verb Verb
	Net  *model.Network
	Data *evidence.Data
	// Task counts a unit of progress for each step.
	Task *task.Task
	Settings
}

// Settings are the user's options that reach the engines.
type Settings struct {
	Seed      uint64
	Particles int  // 0 unless given
	Jeffrey   bool // soft evidence follows Jeffrey's rule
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
	Expect() (model.Stats, float64, error)
}

// Output takes an engine's results.
type Output struct {
	Nodes []int
	// Tail, if positive, limits the results to the last steps of each sequence.
	Tail int
	// Write takes a row for each step from first to end, for Nodes[i]. Several
	// goroutines may write different steps. Steps that are not wanted are dropped.
	Write func(i, first, end int, rows []float64, stride int)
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
