// Package learn fits a network's parameters: starting values from the data, one
// EM loop for every engine and distribution, and direct maximisation for what EM
// cannot learn or learns slowly.
package learn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/learn/arima"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Stop says why a fit ended.
type Stop string

// The reasons to stop.
const (
	Converged      Stop = "converged"
	IterationLimit Stop = "iteration limit"
	ObjectiveFell  Stop = "objective fell"
	Stalled        Stop = "stalled"
	Cancelled      Stop = "cancelled"
)

// The methods that a user can insist on.
const (
	EM     = "em"
	Direct = "direct"
)

// Settings steer a fit.
type Settings struct {
	Engine      string
	Method      string // EM, Direct, or anything else to choose
	MaxIter     int
	Tol         float64 // the least gain a step that goes on; 0 never stops early
	Pseudocount float64
	Restarts    int   // the number of starts; 0 means 1
	Errors      *bool // whether to find standard errors; nil where they are cheap
	// Of online EM; 0 for the defaults.
	BatchRows int
	Memory    int
}

// Run is the climb from one start. Entry i of its trace is for the parameters after i steps.
type Run struct {
	Logliks, Objectives []float64
	// Net is the best that the run found, with its scores; nil if it failed.
	Net               *network.Network
	Loglik, Objective float64
	Stop              Stop
	Err               error
	notes             []note
	remarks           []string
	searched          bool        // every free number was
	pivoted           []cpd.Prior // the priors, with the pivots of the last search
	uncertainty       *Uncertainty
}

// Result is a fit: the best of its runs, and all of them.
type Result struct {
	Run
	Runs  []Run
	Best  int
	Notes []string
	// Uncertainty is nil unless standard errors were found.
	Uncertainty *Uncertainty
}

// Shards is data in pieces, each of whole sequences.
type Shards struct {
	Count int
	// Visit loads a piece, calls use, and says in any error which piece it was.
	// It is called for several pieces at once.
	Visit func(i int, use func(*evidence.Data) error) error
}

func whole(data *evidence.Data) Shards {
	return Shards{1, func(_ int, use func(*evidence.Data) error) error { return use(data) }}
}

// Fit gives blank families their starting values, and maximises the objective. A
// cancelled fit returns its best network so far with the error.
func Fit(job engine.Job, settings Settings) (Result, error) {
	started, err := arima.Start(job.Net, job.Data, job.Task)
	if err != nil {
		return Result{}, err
	}
	job.Net = started
	return FitShards(job, whole(job.Data), settings)
}

// problem is what all the runs of a fit share. Its Net is the declared one, and its Data is unused.
type problem struct {
	engine.Job
	Settings
	shards Shards
	routes []route // by shard
	rows   int
	// sample is the data, or enough of it for starts and floors.
	sample *evidence.Data
	priors []cpd.Prior
	groups []free.Group
	// updated and searched split the groups into those that have an M-step and those that have none.
	updated, searched []free.Group
}

// FitShards is Fit for data that is read again for each pass, a piece at a time on each core.
func FitShards(job engine.Job, shards Shards, settings Settings) (Result, error) {
	p, err := newProblem(job, shards, settings)
	if err != nil {
		return Result{}, err
	}
	p.Task.Stage("Fit: guessing a start", 0)
	first, err := task.Await(p.Task, func() (*starter, error) { return p.guess(0), nil })
	if err != nil {
		return Result{}, err
	}
	p.priors = priorsOf(p.Net, p.sample, first.rough, p.Pseudocount)
	for i := range p.priors {
		p.priors[i].Task = p.Task
	}
	runs := make([]Run, max(1, p.Restarts))
	climb := func(i int, progress *task.Task) {
		s := first
		var err error
		if i > 0 {
			if err = progress.Err(); err == nil {
				s, err = task.Await(progress, func() (*starter, error) { return p.guess(i), nil })
			}
		}
		switch {
		case cancelled(err):
			runs[i] = Run{Stop: Cancelled, Err: err}
		case err != nil:
			runs[i] = Run{Err: err}
		default:
			runs[i] = p.run(s, progress)
		}
	}
	if len(runs) == 1 || shards.Count > 1 { // shards fill the cores, and the memory that was promised
		for i := range runs {
			climb(i, p.Task)
		}
	} else {
		p.Task.Stage(fmt.Sprintf("Fit: %d starts,", len(runs)), len(runs))
		err = task.Parallel(len(runs), func(i int) error {
			climb(i, p.Task.Quiet())
			_ = p.Task.Advance(1) // each run notes its own cancellation
			return nil
		})
	}
	if err != nil {
		return Result{}, err
	}
	return p.conclude(runs)
}

func newProblem(job engine.Job, shards Shards, settings Settings) (*problem, error) {
	p := &problem{Job: job, Settings: settings, shards: shards}
	if err := p.findGroups(); err != nil {
		return nil, err
	}
	return p, p.survey()
}

func (p *problem) findGroups() (err error) {
	p.groups, err = free.Groups(p.Net)
	for _, g := range p.groups {
		if d := p.Net.Families[g[0]].CPD; hasUpdate(d) {
			p.updated = append(p.updated, g)
		} else {
			p.searched = append(p.searched, g)
		}
	}
	return err
}

// lacking returns the free numbers that have no M-step.
func (p *problem) lacking() *free.Space { return free.Over(p.Net, p.searched, nil) }

func hasUpdate(d cpd.CPD) bool {
	if _, ok := d.(cpd.Summarised); ok {
		return true
	}
	_, _, err := d.Update(d.NewStats(), cpd.Prior{})
	return !errors.Is(err, cpd.ErrNoUpdate)
}

func cancelled(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// conclude keeps the best run. The declared start must work; a later one may fail.
func (p *problem) conclude(runs []Run) (Result, error) {
	if runs[0].Net == nil {
		return Result{}, runs[0].Err
	}
	result := Result{Runs: runs}
	for i, r := range runs {
		best := max(runs[result.Best].Objective, -math.MaxFloat64) // a cancelled run may have none
		if r.Net != nil && r.Objective > best+1e-12*math.Abs(best) {
			result.Best = i
		}
	}
	result.Run = runs[result.Best]
	sorted, notes, err := sortStates(p.Net, result.Net, p.sample, result.notes)
	if err != nil {
		return Result{}, err
	}
	if sorted != result.Net {
		result.Net, result.uncertainty = sorted, nil
	}
	result.Notes = append(notes, result.remarks...)
	if i := slices.IndexFunc(runs, func(r Run) bool { return r.Stop == Cancelled }); i >= 0 {
		result.Stop = Cancelled
		return result, runs[i].Err
	}
	switch uncertainty, err := p.uncertainty(&result.Run); {
	case cancelled(err):
		result.Stop = Cancelled
		return result, err
	case err != nil:
		result.Notes = append(result.Notes, "there are no standard errors: "+err.Error())
	default:
		result.Uncertainty = uncertainty
	}
	return result, nil
}
