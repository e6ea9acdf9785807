package learn

import (
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/search"
)

// The most numbers worth searching when EM could learn them, by where their
// slopes come from, and the most that can be searched at all.
const (
	mostDifferenced = 40
	mostFromStats   = 400
	mostSearched    = 5000
)

// affordable reports whether it pays to search all the free numbers at once.
func (c *climb) affordable(net *network.Network) bool {
	space := free.Over(net, c.groups, nil)
	return len(space.Start)-len(c.fromStats(space)) <= mostDifferenced && len(space.Start) <= mostFromStats
}

// fromStats lists the coordinates whose slopes one E-step gives, by Fisher's
// identity, if there are enough of them to pay for it.
func (c *climb) fromStats(space *free.Space) []int {
	const fewest = 6
	var coordinates []int
	for _, b := range space.Blocks {
		d := space.Net.Families[b.Group[0]].CPD
		if _, ok := d.(cpd.Summarised); !ok || !c.way.exact || !c.way.expects {
			continue
		}
		if _, err := d.NewEvaluator(); err == nil { // the identity needs a density
			for i := b.First; i < b.End; i++ {
				coordinates = append(coordinates, i)
			}
		}
	}
	if len(coordinates) < fewest {
		return nil
	}
	return coordinates
}

// search maximises the objective directly, in rounds. Unless the method is
// Direct, each round starts with an EM step; numbers too many to search are
// left to those. A row of the trace is as many steps as it takes to gain Tol.
func (c *climb) search(net *network.Network) error {
	if !c.way.scores {
		return errNoLikelihood
	}
	withEM := c.way.expects && c.Method != Direct && len(c.updated) > 0
	groups, steps := c.problem.searched, 3
	c.Run.searched = !withEM || c.affordable(net)
	if c.Run.searched {
		groups, steps = c.groups, 0
	}
	if len(c.Objectives) == 0 {
		loglik, err := c.score(net, c.progress)
		if err != nil {
			return err
		}
		c.record(c.scored(net, loglik, nil))
	}
	if c.way.noisy {
		return c.surveyNoisy()
	}
	if !withEM {
		// Pivots only help the search, so it goes on without them if the engine cannot filter.
		if err := c.pivotAtFiltered(); cancelled(err) {
			return err
		}
	}
	climber := &search.Climber{Negligible: max(1e-4*c.leastGain(), 1e-11)}
	settled := 10 * climber.Negligible
	if !c.Run.searched {
		settled = max(settled, c.leastGain())
	}
	for before := math.Inf(-1); c.mayGoOn() && c.Objective > before+settled; {
		before = c.Objective
		if withEM {
			if err := c.emStep(); err != nil {
				return err
			}
		}
		if err := c.round(climber, free.Over(c.Net, groups, c.pivoted), steps); err != nil {
			return err
		}
	}
	c.Stop = IterationLimit
	if c.mayGoOn() {
		c.Stop = Converged
		c.recordBest()
	}
	return nil
}

// mayGoOn adds a row to the trace if enough was gained, and reports whether another may follow.
func (c *climb) mayGoOn() bool {
	if gain := c.Objective - c.last(); gain > 0 && gain >= c.leastGain() && len(c.Objectives) <= c.MaxIter {
		c.recordBest()
		c.stage()
	}
	return len(c.Objectives) <= c.MaxIter
}

func (c *climb) improve(s scored) {
	if s.objective > c.Objective {
		c.keep(s)
	}
}

func (c *climb) emStep() error {
	stats, _, err := c.expect(c.Net, c.progress, nil)
	if err != nil {
		return err
	}
	c.pivotAt(stats)
	net, notes, err := c.mStep(c.Net, stats)
	if err != nil {
		return err
	}
	logliks, err := c.scoreTrials([]*network.Network{net}, 0, c.progress)
	c.notes = notes
	if err == nil {
		c.improve(c.scored(net, logliks[0], notes))
	}
	return err
}

// round climbs from the best network so far; steps is 0 for as many as a round can use.
func (c *climb) round(climber *search.Climber, space *free.Space, steps int) error {
	if len(space.Start) == 0 || !c.mayGoOn() {
		return nil
	}
	if len(space.Start) > mostSearched {
		return fmt.Errorf("%d free parameters are too many to maximise directly; the limit is %d", len(space.Start), mostSearched)
	}
	if steps == 0 {
		steps = 20 + 2*len(space.Start)
	}
	climber.F = c.objective(space, c.progress, 0)
	climber.Tangent = nil
	climber.Cheap = make([]bool, len(space.Start))
	for _, i := range c.fromStats(space) {
		climber.Cheap[i], climber.Tangent = true, func(x []float64) (search.Func, error) { return c.tangent(space, x) }
	}
	take := func(at search.Point) {
		if net, err := space.At(at.X); err == nil {
			c.improve(scored{net, at.Value - c.logPrior(net), at.Value, c.notes})
		}
	}
	climber.Stepped = func(at search.Point) bool {
		take(at)
		return c.mayGoOn()
	}
	// A parameter on its bound starts just inside, so the start is scored again.
	values, err := climber.F([][]float64{space.Start})
	if err != nil || math.IsInf(values[0], -1) {
		return err
	}
	best, err := climber.Climb(search.Point{X: space.Start, Value: values[0]}, steps)
	take(best)
	return err
}

// objective is the function that is searched. A noisy engine takes a new seed for each point, from seed on.
func (p *problem) objective(space *free.Space, progress *task.Task, seed uint64) search.Func {
	const mostHeld = 256 // networks
	return func(points [][]float64) (values []float64, err error) {
		for batch := range slices.Chunk(points, mostHeld) {
			nets := make([]*network.Network, len(batch))
			for k, x := range batch {
				nets[k], _ = space.At(x) // nil where there is none
			}
			logliks, err := p.scoreTrials(nets, seed, progress.Quiet())
			seed += uint64(len(batch))
			if err != nil {
				return nil, err
			}
			for k, value := range logliks {
				if nets[k] != nil {
					value += p.logPrior(nets[k])
				}
				values = append(values, finite(value))
			}
		}
		return values, progress.Err()
	}
}

func finite(value float64) float64 {
	if value <= math.MaxFloat64 {
		return value
	}
	return math.Inf(-1)
}

// tangent runs the E-step at x, and returns the gain in the expected log density
// of the complete data as a function of the parameters.
func (c *climb) tangent(space *free.Space, x []float64) (search.Func, error) {
	net, err := space.At(x)
	if err != nil {
		return nil, err
	}
	stats, _, err := c.expect(net, c.progress.Quiet(), nil)
	if err != nil {
		return nil, err
	}
	part := func(b free.Block, point []float64) float64 {
		prior := c.pivoted[b.Group[0]]
		moved, err := space.Net.Families[b.Group[0]].CPD.(cpd.Tunable).WithFree(point[b.First:b.End], prior)
		if err != nil {
			return math.Inf(-1)
		}
		sum := moved.LogPrior(prior)
		for _, i := range b.Group {
			sum += expectedLog(net.Families[i].CPD, stats[i], moved)
		}
		return sum
	}
	centres := make([]float64, len(space.Blocks))
	for k, b := range space.Blocks {
		if _, ok := net.Families[b.Group[0]].CPD.(cpd.Summarised); ok {
			centres[k] = part(b, x)
		}
	}
	return func(points [][]float64) ([]float64, error) {
		values := make([]float64, len(points))
		return values, task.Ranges(len(points), 16, func(first, end int) error {
			for i := first; i < end; i++ {
				for k, b := range space.Blocks {
					if !slices.Equal(points[i][b.First:b.End], x[b.First:b.End]) {
						values[i] = finite(values[i] + part(b, points[i]) - centres[k])
					}
				}
			}
			return c.progress.Err()
		})
	}, nil
}
