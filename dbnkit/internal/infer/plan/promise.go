package plan

import (
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
)

// checkedVerbs are those whose answers go to the user. A fit's many inner passes are not checked.
var checkedVerbs = []engine.Verb{engine.Filter, engine.Smooth, engine.Score, engine.Decode, engine.Sample, engine.Stream}

// tryChecked is try for Auto: an engine that can check itself is made to, and its Runner keeps the promise.
func tryChecked(job *engine.Job, m *engine.Method, capable func(*engine.Method) bool) (Choice, error) {
	if m.Efforts == 0 || job.Rough || !slices.Contains(checkedVerbs, job.Verb) {
		return try(job, m)
	}
	choice, err := tryEffort(job, m, 0)
	if err == nil {
		choice.capable = capable
		choice.Runner = &promise{Runner: choice.Run, first: choice}
	}
	return choice, err
}

func tryEffort(job *engine.Job, m *engine.Method, effort int) (Choice, error) {
	checked := *job
	checked.Checked = true
	checked.Effort = effort
	return try(&checked, m)
}

// Escalate calls attempt with a choice and, as long as that misses, with more effort
// and then with the later engines that check themselves. If all miss, it says why
// and what to do. A choice that is not checked gets one attempt.
func (first Choice) Escalate(attempt func(Choice) error) error {
	if first.Run == nil || !first.Run.Checked {
		return attempt(first)
	}
	job := first.Run.Job
	var reasons error
	blamed := 0
	for _, m := range methods[slices.Index(methods, first.Method):] {
		if slices.Contains(m.ByName, job.Capability()) || first.capable != nil && !first.capable(m) || checkSettings(job, m) != nil {
			continue
		}
		step, miss, err := first.exhaust(m, attempt)
		switch {
		case err != nil:
			return err
		case miss == nil:
			return nil
		case miss == untried:
		case reasons == nil:
			blamed, reasons = step, fmt.Errorf("under engine %q, %w", m.Name, miss.Cause)
		default:
			reasons = fmt.Errorf("%w; under %q, %w", reasons, m.Name, miss.Cause)
		}
	}
	return Broken(blamed, reasons, job)
}

// untried stands for the miss of a method that does not take the job.
var untried = new(engine.MissError)

// exhaust attempts a method at each of its efforts. It returns the last miss, which is nil after a success.
func (first Choice) exhaust(m *engine.Method, attempt func(Choice) error) (step int, miss *engine.MissError, err error) {
	job := first.Run.Job
	miss = untried
	for effort := 0; effort < m.Efforts && !miss.Final; effort++ {
		choice := first
		if m != first.Method || effort > 0 {
			choice, err = tryEffort(job, m, effort)
			if err != nil || choice.Run.Strained() {
				break
			}
			job.Task.Stage(fmt.Sprintf("%s again, by %s", job.Verb, m.Name), job.Data.Steps())
		}
		err = attempt(choice)
		step, miss = engine.AsMiss(err)
		if miss == nil {
			return 0, nil, err
		}
	}
	return step, miss, nil
}

// Broken is the failure of a job whose promise no engine can keep, for reasons that arose at a step.
func Broken(step int, reasons error, job *engine.Job) error {
	return &evidence.StepError{Step: step, Err: fmt.Errorf("no answer is sure to be accurate here: %w. "+
		"Check the row, its units and the model's noise, or give more Particles (--particles); for an unchecked answer, %s", reasons, alternatives(job))}
}

// promise is the Runner of a checked choice. The verbs that it leaves to the first engine are not checked.
type promise struct {
	driver.Runner
	first Choice
	// scored is the run that gave the last Score.
	scored *driver.Run
}

func (p *promise) Filter(out *engine.Output) error {
	return p.first.Escalate(func(c Choice) error { return c.Run.Filter(out) })
}

func (p *promise) Smooth(out *engine.Output) error {
	return p.first.Escalate(func(c Choice) error { return c.Run.Smooth(out) })
}

func (p *promise) Score() (logliks []float64, err error) {
	err = p.first.Escalate(func(c Choice) (err error) {
		p.scored = c.Run
		logliks, err = c.Run.Score()
		return err
	})
	return logliks, err
}

// LoglikErrors implements driver.Estimator.
func (p *promise) LoglikErrors() []float64 { return p.scored.LoglikErrors() }

func (p *promise) Decode(out *engine.Output) (logProbs []float64, err error) {
	err = p.first.Escalate(func(c Choice) error {
		err := vet(c, out)
		if err == nil {
			logProbs, err = c.Run.Decode(out)
		}
		return err
	})
	return logProbs, err
}

func (p *promise) SamplePaths(draws []*engine.Output) error {
	return p.first.Escalate(func(c Choice) error {
		if err := vet(c, draws[0]); err != nil {
			return err
		}
		return c.Run.SamplePaths(draws)
	})
}

// vet smooths the nodes of out, since paths are no better than the posterior that they come from.
func vet(c Choice, out *engine.Output) error {
	job := *c.Run.Job
	job.Verb = engine.Smooth
	job.Task = job.Task.Quiet()
	smoother, err := driver.Open(&job, c.Method)
	if err != nil {
		return err
	}
	return smoother.Smooth(&engine.Output{Nodes: out.Nodes, Write: func(int, int, int, []float64, int) {}})
}
