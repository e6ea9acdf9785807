// Package mcmc draws from a density of unbounded numbers by Metropolis-Hastings.
//
// Most proposals are independent of the present point. They come from Student t
// distributions that start as the density's Laplace approximation and are refitted
// during the warm-up, so a density of few numbers gives nearly independent draws.
// Where those are seldom accepted, steps of a random walk take their place. After
// the warm-up nothing adapts, so the chains have the density as their limit, also
// when its values are unbiased random estimates.
package mcmc

import (
	"math"
	"math/rand/v2"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
)

// Target returns a log density, or -Inf. An estimate takes its random numbers
// from the seed. It is called from several goroutines; an error ends the run.
type Target func(x []float64, seed uint64) (float64, error)

// Plan sizes a run. Warmup and Draws are for each chain.
type Plan struct {
	Chains, Warmup, Draws int
	Seed                  uint64
	Task                  *task.Task
}

// Draw is a point and the log density there.
type Draw struct {
	X     []float64
	Value float64
}

type chain struct {
	Draw
	rng   *rand.Rand
	draws []Draw
	// tried holds the independent proposals of the warm-up, with their log importance ratios.
	tried []Draw
	// The proposals of each kind in the last round, and the sums of their chances.
	jumps, steps struct{ count, chance float64 }
}

// sampler is what the chains share. It changes only between rounds.
type sampler struct {
	Plan
	target   Target
	proposal *proposal
	// jumpShare is the share of independent proposals, and stride scales the random walk.
	jumpShare, stride float64
}

// Run returns each chain's draws. The outer products of the axes sum to a first
// guess at the covariance about start, where the density must be positive.
func Run(target Target, start Draw, axes [][]float64, plan Plan) ([][]Draw, error) {
	rounds := min(max(4, plan.Warmup/50), 30)
	s := &sampler{plan, target, newProposal(start.X, axes), 0.8, 2.4 / math.Sqrt(float64(len(start.X)))}
	chains := make([]chain, plan.Chains)
	err := task.Parallel(len(chains), func(i int) error {
		chains[i] = chain{Draw: start, rng: task.Random(plan.Seed, i)}
		return s.scatter(&chains[i])
	})
	for round := 0; round < rounds && err == nil; round++ {
		if err = s.advance(chains, (round+1)*plan.Warmup/rounds-round*plan.Warmup/rounds, true); err == nil {
			s.adapt(chains)
		}
	}
	for i := range chains {
		chains[i].draws = make([]Draw, 0, plan.Draws)
	}
	if err == nil {
		err = s.advance(chains, plan.Draws, false)
	}
	draws := make([][]Draw, len(chains))
	for i, c := range chains {
		draws[i] = c.draws
	}
	return draws, err
}

// scatter starts a chain away from the others, so that their agreement means something.
func (s *sampler) scatter(c *chain) error {
	const attempts, apart = 10, 1.5
	for range attempts {
		x := s.proposal.step(c.X, apart, c.rng)
		value, err := s.target(x, c.rng.Uint64())
		if err != nil || value > math.Inf(-1) {
			c.Draw = Draw{x, value}
			return err
		}
	}
	return nil
}

func (s *sampler) advance(chains []chain, iterations int, warming bool) error {
	return task.Parallel(len(chains), func(i int) (err error) {
		for k := 0; k < iterations && err == nil; k++ {
			if err = s.move(&chains[i], warming); err == nil {
				err = s.Task.Advance(1)
			}
		}
		return err
	})
}

func (s *sampler) move(c *chain, warming bool) (err error) {
	var next Draw
	jump, tally := c.rng.Float64() < s.jumpShare, &c.steps
	if jump {
		next.X, tally = s.proposal.draw(c.rng), &c.jumps
	} else {
		next.X = s.proposal.step(c.X, s.stride, c.rng)
	}
	if next.Value, err = s.target(next.X, c.rng.Uint64()); err != nil {
		return err
	}
	logRatio := next.Value - c.Value
	if jump {
		proposed := s.proposal.logDensity(next.X)
		logRatio += s.proposal.logDensity(c.X) - proposed
		if warming {
			c.tried = append(c.tried, Draw{next.X, next.Value - proposed})
		}
	}
	tally.count, tally.chance = tally.count+1, tally.chance+math.Exp(min(0, logRatio))
	if logRatio > -c.rng.ExpFloat64() {
		c.Draw = next
	}
	c.draws = append(c.draws, c.Draw)
	return nil
}

// adapt refits the proposal, and tunes the moves to their acceptance.
func (s *sampler) adapt(chains []chain) {
	const goodStep, goodJump = 0.25, 0.65
	var tried, visited []Draw
	// A refit needs no more than these, and would cost more than a cheap density.
	most := 1000 * len(s.proposal.whole.centre) / len(chains)
	latest := func(draws []Draw) []Draw { return draws[max(0, len(draws)-most-1):] }
	// One imagined proposal of each kind keeps a short round from saying much.
	jumps, jumpChance, steps, stepChance := 1.0, goodJump, 1.0, goodStep
	for i := range chains {
		c := &chains[i]
		tried = append(tried, latest(c.tried)...)
		visited = append(visited, latest(c.draws[len(c.draws)/3:])...)
		jumps, jumpChance, steps, stepChance = jumps+c.jumps.count, jumpChance+c.jumps.chance, steps+c.steps.count, stepChance+c.steps.chance
		c.jumps.count = 0
		c.jumps.chance = 0
		c.steps.count = 0
		c.steps.chance = 0
	}
	s.stride *= math.Exp(1.5 * (stepChance/steps - goodStep))
	s.jumpShare = min(max(jumpChance/jumps/goodJump, 0.2), 0.98)
	s.proposal = s.proposal.refitted(tried, visited)
}
