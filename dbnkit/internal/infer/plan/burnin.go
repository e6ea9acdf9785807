package plan

import (
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
)

// SplitBurnIn returns two jobs without a burn-in: one on all the data, and one on the steps
// that burn in. The first's log-likelihood less the second's is that of the rest given them.
func SplitBurnIn(job *engine.Job) (whole, head engine.Job, err error) {
	whole = *job
	whole.BurnIn = 0
	head = whole
	head.Task = job.Task.Quiet()
	head.Data, err = job.Data.Head(job.Net, job.BurnIn)
	return whole, head, err
}

// chooseWithBurnIn is ChooseIf for a Score with a burn-in.
func chooseWithBurnIn(job *engine.Job, name string, capable func(*engine.Method) bool) (Choice, error) {
	whole, head, err := SplitBurnIn(job)
	if err != nil {
		return Choice{}, err
	}
	choice, err := ChooseIf(&whole, name, capable)
	if err != nil {
		return Choice{}, err
	}
	given, err := ChooseIf(&head, name, capable)
	choice.Runner = conditioned{Runner: choice.Runner, head: given.Runner}
	return choice, evidence.Uncut(err, job.Data.HeadSpans(job.BurnIn)...)
}

// conditioned scores each sequence given its first steps.
type conditioned struct {
	driver.Runner
	head driver.Runner
}

func (c conditioned) Score() ([]float64, error) {
	logliks, err := c.Runner.Score()
	if err != nil {
		return nil, err
	}
	given, err := c.head.Score()
	if err != nil {
		return nil, err
	}
	floats.Sub(logliks, given)
	return logliks, nil
}

// LoglikErrors implements driver.Estimator. The errors of the whole include those of the head.
func (c conditioned) LoglikErrors() []float64 {
	if checked, ok := c.Runner.(driver.Estimator); ok {
		return checked.LoglikErrors()
	}
	return nil
}
