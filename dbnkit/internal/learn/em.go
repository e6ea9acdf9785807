// Package learn fits a network's parameters: starting values from the data, and
// one EM loop for every engine and distribution.
package learn

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
	"github.com/dbnkit/dbn/dbnkit/internal/plan"
)

// Stop says why a fit ended.
type Stop string

// The reasons to stop.
const (
	Converged      Stop = "converged"
	IterationLimit Stop = "iteration limit"
	ObjectiveFell  Stop = "objective fell"
	Cancelled      Stop = "cancelled"
)

// Settings steer a fit.
type Settings struct {
	Engine      string
	MaxIter     int
	Tol         float64 // the least gain a step that goes on; 0 never stops early
	Pseudocount float64
}

// Result is a fit. Entry i of the trace is for the parameters after i M-steps.
type Result struct {
	Net                 *model.Network
	Logliks, Objectives []float64
	Stop                Stop
	Notes               []string
	notes               []note
}

// Fit gives blank families their starting values, and runs EM. A cancelled fit
// returns its best network so far with the error.
func Fit(job engine.Job, settings Settings) (Result, error) {
	priors := priorsOf(job.Net, job.Data, settings.Pseudocount)
	declared := job.Net
	var err error
	if job.Net, err = start(declared, job.Data, priors, job.Seed); err != nil {
		return Result{}, err
	}
	result, err := iterate(job, settings, priors)
	if err != nil {
		return result, err
	}
	result.Net, result.Notes, err = sortStates(declared, result.Net, job.Data, result.notes)
	return result, err
}

func iterate(job engine.Job, settings Settings, priors []cpd.Prior) (Result, error) {
	result := Result{Net: job.Net, Stop: IterationLimit}
	var notes []note
	for iteration := 0; ; iteration++ {
		job.Task.Stage(fmt.Sprintf("Fit: iteration %d of at most %d,", iteration, settings.MaxIter), job.Data.Steps())
		last := iteration == settings.MaxIter
		stats, loglik, err := expect(&job, settings.Engine, last)
		if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
			result.Stop = Cancelled
			return result, err
		} else if err != nil {
			return Result{}, err
		}
		objective := loglik
		for i, f := range job.Net.Families {
			objective += f.CPD.LogPrior(priors[i])
		}
		result.Logliks, result.Objectives = append(result.Logliks, loglik), append(result.Objectives, objective)
		stop := result.verdict(settings.Tol, job.Data.Steps())
		if stop != ObjectiveFell {
			result.Net, result.notes = job.Net, notes
		}
		if stop != "" {
			result.Stop = stop
		}
		if stop != "" || last {
			return result, nil
		}
		if job.Net, notes, err = maximize(job.Net, stats, priors); err != nil {
			return Result{}, err
		}
	}
}

// expect runs the E-step, or only scores if no M-step will follow.
func expect(job *engine.Job, name string, scoreOnly bool) (model.Stats, float64, error) {
	opened, err := plan.Open(job, name)
	if err != nil {
		return nil, 0, err
	}
	if !scoreOnly {
		return opened.Expect()
	}
	logliks, err := opened.Score()
	return nil, floats.Sum(logliks), err
}

// verdict judges the last gain. A fall within rounding is convergence.
func (r *Result) verdict(tol float64, steps int) Stop {
	n := len(r.Objectives)
	if n < 2 || tol == 0 {
		return ""
	}
	switch gain := r.Objectives[n-1] - r.Objectives[n-2]; {
	case gain < -(1e-10*math.Abs(r.Objectives[n-1]) + 1e-7*float64(steps)):
		return ObjectiveFell
	case gain < tol*float64(steps):
		return Converged
	}
	return ""
}

// note is something that the last M-step did to one case of a family.
type note struct {
	family int
	cpd.Note
}

func maximize(net *model.Network, stats model.Stats, priors []cpd.Prior) (*model.Network, []note, error) {
	updated := make([]cpd.CPD, len(net.Families))
	var notes []note
	for i := range net.Families {
		distribution, remarks, err := net.Families[i].CPD.Update(stats[i], priors[i])
		if err != nil {
			return nil, nil, net.Blame(&net.Families[i], err)
		}
		updated[i] = distribution
		for _, remark := range remarks {
			notes = append(notes, note{i, remark})
		}
	}
	return net.With(updated), notes, nil
}
