package kalman

import (
	"errors"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
)

var errNotStationary = errors.New("the model has no stationary distribution: it changes for ever, as a random walk, a trend or a cycle does")

// Stationary writes, as the last step's, the marginals that a linear-Gaussian network tends
// to. The job is for Filter, on one sequence of MaxLag+1 steps without evidence.
func Stationary(job *engine.Job, out *engine.Output) error {
	opened, err := open(job, exact)
	if err != nil {
		return err
	}
	space := opened.(single).stateSpace
	l, last := space.newRecursion(), job.Net.MaxLag
	l.join(&engine.Share{Pace: task.Pace{Task: job.Task}})
	start, _, err := l.filter(nil, span{0, 0, last}, nil)
	if err == nil {
		err = l.goTo(last, 0, start)
	}
	if err != nil {
		return err
	}
	limit, settles := l.Limit(&l.Transition, l.smoother.Filtered(start))
	if !settles {
		return errNotStationary
	}
	r := space.newReporter()
	r.aim(out)
	r.only(l.assembler, &limit)
	r.flush()
	return nil
}
