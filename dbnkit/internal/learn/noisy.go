package learn

import (
	"cmp"
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/free"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
	"github.com/dbnkit/dbn/dbnkit/internal/search"
	"github.com/dbnkit/dbn/dbnkit/internal/task"
)

// surveyNoisy maximises a Monte Carlo likelihood. Each row of the trace is a
// quadratic's top, scored with the fit's own seed, and the last is the answer.
func (c *climb) surveyNoisy() error {
	const loud, mostSteps, fewParticles = 2, 60, 1000
	space := free.Over(c.Net, c.groups, c.priors)
	if len(space.Start) > mostDifferenced {
		return fmt.Errorf("%d free parameters are too many for a Monte Carlo likelihood; the limit is %d", len(space.Start), mostDifferenced)
	}
	rng := task.Random(c.Seed, -1-c.restart)
	// Far from the top, the slopes stand out from the noise of fewer particles.
	quick, seed := *c.problem, rng.Uint64()>>1
	quick.Particles = min(fewParticles, cmp.Or(c.Particles, fewParticles))
	full := c.objective(space, c.progress, seed+1<<32)
	surveyor := search.Surveyor{F: quick.objective(space, c.progress, seed), X: space.Start, Rng: rng}
	for settled := len(space.Start) == 0; !settled; {
		if c.Stop = IterationLimit; len(c.Objectives) > c.MaxIter {
			return nil
		}
		if c.Stop = Stalled; len(c.Objectives) > mostSteps && c.Tol > 0 {
			return nil
		}
		c.stage()
		done, err := surveyor.Step()
		if err != nil {
			return err
		}
		if surveyor.Near() || surveyor.Noise > 5*loud || len(c.Objectives) > mostSteps/3 {
			surveyor.F = full
		}
		net, err := space.At(surveyor.X)
		if err != nil {
			return err
		}
		logliks, err := c.scoreTrials([]*model.Network{net}, c.Seed, c.progress)
		if err != nil {
			return err
		}
		now := c.scored(net, logliks[0], nil)
		c.record(now)
		c.keep(now)
		c.Run.uncertainty, settled = &Uncertainty{space, surveyor.X, surveyor.Spread}, done && c.Tol > 0
		if c.remarks = nil; surveyor.Noise > loud {
			c.remarks = []string{fmt.Sprintf("the log-likelihood's Monte Carlo error is %.2g, so the estimates are rough; use more particles", surveyor.Noise)}
		}
	}
	c.Stop = Converged
	return nil
}
