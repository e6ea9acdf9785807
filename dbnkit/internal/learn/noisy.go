package learn

import (
	"cmp"
	"fmt"
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/search"
)

// The particles of a survey. It averages hundreds of estimates, so each may be
// rough, and far from the top the slopes stand out from still more noise.
const (
	fewestParticles, fewParticles = 256, 1000
	loud, bearable                = 2, 0.8 // sds of the log-likelihood
)

// surveyNoisy maximises a Monte Carlo likelihood. Each row of the trace is a
// quadratic's top. The last is the answer, and is scored as Score would.
func (c *climb) surveyNoisy() error {
	const mostSteps = 60
	space := free.Over(c.Net, c.groups, c.priors)
	if len(space.Start) > mostDifferenced {
		return fmt.Errorf("%d free parameters are too many for a Monte Carlo likelihood; the limit is %d", len(space.Start), mostDifferenced)
	}
	rng := task.Random(c.Seed, -1-c.restart)
	quick, seed := *c.problem, rng.Uint64()>>1
	quick.Particles = min(fewParticles, cmp.Or(c.Particles, fewParticles))
	if c.choosesParticles() {
		quick.Particles = fewestParticles
	}
	surveyor := search.Surveyor{F: quick.objective(space, c.progress, seed), X: space.Start, Rng: rng}
	for settled := len(space.Start) == 0; !settled; {
		c.Stop = IterationLimit
		if len(c.Objectives) > c.MaxIter {
			return nil
		}
		c.Stop = Stalled
		if len(c.Objectives) > mostSteps && c.Tol > 0 {
			return nil
		}
		c.stage()
		done, err := surveyor.Step()
		if err != nil {
			return err
		}
		switch late := surveyor.Near() || len(c.Objectives) > mostSteps/3; {
		case c.choosesParticles() && late:
			quick.Particles = c.quieten(&surveyor, quick.Particles, fewParticles, bearable)
		case c.choosesParticles():
			quick.Particles = c.quieten(&surveyor, quick.Particles, fewestParticles, loud)
		case late || surveyor.Noise > 5*loud:
			quick.Particles = c.Particles
		}
		scorer := &quick
		settled = done && c.Tol > 0
		if settled || len(c.Objectives) >= min(c.MaxIter, mostSteps) {
			scorer = c.problem
		}
		net, err := space.At(surveyor.X)
		if err != nil {
			return err
		}
		logliks, err := scorer.scoreTrials([]*network.Network{net}, c.Seed, c.progress)
		if err != nil {
			return err
		}
		now := c.scored(net, logliks[0], nil)
		c.record(now)
		c.keep(now)
		c.Run.uncertainty = &Uncertainty{space, surveyor.X, surveyor.Spread}
		c.remarks = nil
		if surveyor.Noise > loud {
			c.remarks = []string{fmt.Sprintf("the log-likelihood's Monte Carlo error is %.2g, so the estimates are rough; use more particles", surveyor.Noise)}
		}
	}
	c.Stop = Converged
	return nil
}

// choosesParticles reports whether the number of particles is the survey's to choose.
func (c *climb) choosesParticles() bool { return c.Particles == 0 && c.way.particles > 0 }

// quieten returns the number of particles, from least up to the default, that
// brings the surveyor's noise down to a level, and tells the surveyor what to expect.
func (c *climb) quieten(s *search.Surveyor, present, least int, level float64) int {
	wanted := float64(present) * s.Noise * s.Noise / (level * level)
	next := max(present, least, int(min(wanted, float64(c.way.particles))))
	s.Noise *= math.Sqrt(float64(present) / float64(next))
	return next
}
