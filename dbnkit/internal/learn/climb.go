package learn

import (
	"errors"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// climb is a run under way. Its Net is the best so far, and hides the problem's declared one.
type climb struct {
	*problem
	Run
	way      route
	progress *task.Task
	restart  int
	promised []float64 // the expected gain of each M-step, where the engine gives no objective
}

// scored is a network with its objective.
type scored struct {
	net               *network.Network
	loglik, objective float64
	notes             []note
}

func (p *problem) run(s *starter, progress *task.Task) Run {
	c := &climb{problem: p, Run: Run{pivoted: p.priors}, way: p.overall(), progress: progress, restart: s.restart}
	net, err := task.Await(progress, func() (*network.Network, error) { return s.start(p.groups, p.priors) })
	if err == nil && s.restart == 0 {
		net, err = p.audition(net, progress)
	}
	c.Net, c.Loglik, c.Objective = net, math.NaN(), math.Inf(-1)
	if err == nil {
		err = c.from(net)
	}
	c.Err = err
	if cancelled(err) {
		c.Stop = Cancelled
		if len(c.Objectives) > 0 && c.Objective > c.last() {
			c.recordBest()
		}
	} else if err != nil {
		c.Net = nil
	}
	return c.Run
}

// from chooses the method: EM where every free number has an M-step, and a
// direct search otherwise. The search also finishes EM on hidden continuous
// nodes, where that crawls.
func (c *climb) from(net *network.Network) error {
	if c.Method == EM {
		if err := c.checkEM(); err != nil {
			return err
		}
		return c.em(net, false)
	}
	if c.Method == Direct || len(c.lacking().Start) > 0 || !c.way.expects {
		return c.search(net)
	}
	// An M-step that is only a step towards the maximum may also overshoot it.
	rough := slices.ContainsFunc(c.updated, func(g free.Group) bool {
		_, exact := net.Families[g[0]].CPD.(cpd.Summarised)
		return !exact && len(free.Over(net, []free.Group{g}, nil).Blocks) > 0
	})
	finish := c.Tol > 0 && (c.way.hiddenContinuous || rough && c.way.exact) && c.way.scores && !c.way.noisy && c.affordable(net)
	err := c.em(net, finish)
	switch {
	case engine.IsUnsuited(err) && len(c.Objectives) == 0 && c.way.scores:
		c.way.expects = false
		return c.search(net)
	case err != nil || c.Stop != "":
		return err
	}
	return c.search(c.Net)
}

var errNoLikelihood = errors.New("the engine gives no likelihood to maximise directly; choose another, or EM with the named parameters fixed")

func (p *problem) logPrior(net *network.Network) float64 {
	sum := net.LogPrior()
	for _, g := range p.groups {
		sum += net.Families[g[0]].CPD.LogPrior(p.priors[g[0]])
	}
	return sum
}

func (c *climb) scored(net *network.Network, loglik float64, notes []note) scored {
	return scored{net, loglik, loglik + c.logPrior(net), notes}
}

func (c *climb) leastGain() float64 { return c.Tol * float64(c.rows) }

func (c *climb) last() float64 { return c.Objectives[len(c.Objectives)-1] }

// keep makes s the run's answer.
func (c *climb) keep(s scored) {
	c.Net = s.net
	c.Loglik = s.loglik
	c.Objective = s.objective
	c.notes = s.notes
}

// consider keeps s unless it is worse than the best so far by more than
// rounding. With Tol 0, or an engine that gives no objective, the latest is kept.
func (c *climb) consider(s scored) {
	if c.Tol == 0 || !(s.objective < c.Objective-1e-10*math.Abs(c.Objective)) {
		c.keep(s)
	}
}

// record adds a row to the trace.
func (c *climb) record(s scored) {
	c.consider(s)
	c.Logliks, c.Objectives = append(c.Logliks, s.loglik), append(c.Objectives, s.objective)
}

func (c *climb) recordBest() {
	c.Logliks, c.Objectives = append(c.Logliks, c.Loglik), append(c.Objectives, c.Objective)
}
