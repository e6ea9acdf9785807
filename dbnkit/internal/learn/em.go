package learn

import (
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// em iterates until it stops. With handOver it returns, unfinished, as soon as
// a direct search would do better.
func (c *climb) em(net *network.Network, handOver bool) error {
	const handOverAfter = 10
	var notes []note
	var warm plan.Choice
	for {
		iteration := len(c.Objectives)
		c.stage()
		stats, loglik, err := c.evaluate(net, iteration == c.MaxIter, &warm)
		if err != nil {
			return err
		}
		now := c.scored(net, loglik, notes)
		if handOver && iteration > 0 && (iteration > handOverAfter || !(now.objective-c.last() >= c.leastGain())) {
			c.consider(now)
			return nil
		}
		c.record(now)
		c.Stop = c.verdict()
		if c.Stop != "" {
			return nil
		}
		before := net
		if net, notes, err = c.mStep(net, stats); err != nil {
			return err
		}
		if math.IsNaN(loglik) {
			c.promised = append(c.promised, c.expectedGain(before, stats, net))
		}
		if c.Tol > 0 && c.onePass() {
			c.record(c.scored(net, logLikelihood(before, stats, net), notes))
			c.keep(c.scored(net, c.Logliks[1], notes))
			c.Stop = Converged
			return nil
		}
	}
}

// mStep is maximize for a climb, which may be cancelled in the middle of it.
func (c *climb) mStep(net *network.Network, stats network.Stats) (*network.Network, []note, error) {
	next, err := task.Await(c.progress, func() (next scored, err error) {
		next.net, next.notes, err = maximize(net, stats, c.updated, c.priors)
		return next, err
	})
	return next.net, next.notes, err
}

// evaluate runs the E-step, or only scores if no M-step will follow.
func (c *climb) evaluate(net *network.Network, last bool, warm *plan.Choice) (network.Stats, float64, error) {
	if last && c.way.exact && c.way.scores {
		loglik, err := c.score(net, c.progress)
		return nil, loglik, err
	}
	return c.expect(net, c.progress, warm)
}

// onePass reports whether the first M-step is the answer.
func (c *climb) onePass() bool {
	return c.way.engine == "" && allClosedForm(c.problem.Net)
}

// logLikelihood scores next on the complete data that gave stats under net.
func logLikelihood(net *network.Network, stats network.Stats, next *network.Network) float64 {
	sum := 0.0
	for i, f := range net.Families {
		sum += expectedLog(f.CPD, stats[i], next.Families[i].CPD)
	}
	return sum
}

func expectedLog(from cpd.CPD, stats cpd.Stats, to cpd.CPD) float64 {
	return to.(cpd.Summarised).LogLikelihood(from.(cpd.Summarised).Carry(stats, to))
}

// expectedGain is what an M-step adds to the expected objective of the complete
// data. Given an exact E-step, the objective itself gains at least that.
func (c *climb) expectedGain(net *network.Network, stats network.Stats, next *network.Network) float64 {
	gain := c.logPrior(next) - c.logPrior(net)
	for i, f := range net.Families {
		if d, ok := f.CPD.(cpd.Summarised); ok && !f.Carried {
			gain += expectedLog(f.CPD, stats[i], next.Families[i].CPD) - d.LogLikelihood(stats[i])
		}
	}
	return gain
}

// verdict judges the last gain. A fall within rounding is convergence. An
// approximate objective may fall and recover, so it gets some patience.
func (c *climb) verdict() Stop {
	const patience = 10
	n := len(c.Objectives)
	// Without an objective, the M-steps' gains shrink until they are the E-step's noise.
	if k := len(c.promised); k > patience && c.Tol > 0 && !(slices.Min(c.promised[k-patience:]) < slices.Min(c.promised[:k-patience])-c.leastGain()) {
		return Stalled
	}
	if n > 1 && c.Tol > 0 {
		gain, rounding := c.Objectives[n-1]-c.Objectives[n-2], 1e-10*math.Abs(c.last())+1e-7*float64(c.rows)
		atBest := c.last() >= c.Objective-max(rounding, c.leastGain())
		switch {
		case c.way.exact && gain < -rounding:
			return ObjectiveFell
		case gain < c.leastGain() && gain >= -rounding && !c.way.noisy:
			if atBest {
				return Converged
			}
			return Stalled
		case n > patience && slices.Max(c.Objectives[n-patience:]) < slices.Max(c.Objectives[:n-patience])+c.leastGain():
			return Stalled
		}
	}
	if n > c.MaxIter {
		return IterationLimit
	}
	return ""
}

func (c *climb) stage() {
	c.progress.Stage(fmt.Sprintf("Fit: iteration %d of at most %d; this pass", len(c.Objectives), c.MaxIter), c.rows)
}

// note is something that the last M-step did to one case of a family.
type note struct {
	family int
	cpd.Note
}

// maximize is the M-step of the given groups.
func maximize(net *network.Network, stats network.Stats, groups []free.Group, priors []cpd.Prior) (*network.Network, []note, error) {
	distributions := free.Distributions(net)
	var notes []note
	for _, g := range groups {
		leader, pooled := &net.Families[g[0]], stats[g[0]]
		if len(g) > 1 {
			pooled = leader.CPD.NewStats()
			for _, i := range g {
				pooled.Merge(stats[i])
			}
		}
		updated, remarks, err := leader.CPD.Update(pooled, priors[g[0]])
		if err == nil {
			err = g.Assign(distributions, net, updated)
		}
		if err != nil {
			return nil, nil, net.Blame(leader, err)
		}
		for _, remark := range remarks {
			notes = append(notes, note{g[0], remark})
		}
	}
	return net.With(distributions), notes, nil
}
