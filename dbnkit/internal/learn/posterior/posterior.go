// Package posterior draws a network's named parameters given the data, with the
// hidden nodes summed out by an engine.
package posterior

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/mcmc"
	"github.com/dbnkit/dbn/dbnkit/internal/num/search"
)

const (
	mostParameters = 100
	// mostCells limits the numbers in the draws.
	mostCells = 1 << 25
)

// problem is the density of a network's free named parameters, on their unbounded scales.
type problem struct {
	engine.Job
	space  *free.Space
	priors []func(float64) (float64, float64) // by parameter; nil where flat or fixed
	engine string
	noisy  bool
	// asked and refused count the likelihoods, and those that the engine could not give.
	asked, refused atomic.Int64
}

// Sample runs the chains with the named engine's likelihood.
func Sample(job engine.Job, engineName string, sizes mcmc.Plan) (*Result, error) {
	p := &problem{Job: job, space: free.Named(job.Net)}
	p.Verb, p.Rough, p.Task = engine.Score, true, job.Task.Quiet()
	if err := p.check(sizes); err != nil {
		return nil, err
	}
	p.priors = make([]func(float64) (float64, float64), len(p.Net.Params))
	for _, i := range p.space.Named {
		if param := p.Net.Params[i]; param.Prior != nil {
			p.priors[i] = cpd.CompilePrior(param)
		}
	}
	if err := p.chooseEngine(engineName); err != nil {
		return nil, err
	}
	job.Task.Stage("Posterior: finding the mode", 0)
	start, axes, err := p.approximate(job.Task)
	if err != nil {
		return nil, err
	}
	p.asked.Store(0)
	p.refused.Store(0)
	job.Task.Stage("Posterior", sizes.Chains*(sizes.Warmup+sizes.Draws))
	sizes.Seed, sizes.Task = job.Seed, job.Task
	chains, err := mcmc.Run(p.logDensity, start, axes, sizes)
	if err != nil {
		return nil, err
	}
	return p.summarise(chains)
}

func (p *problem) names() (names []string) {
	for _, i := range p.space.Named {
		names = append(names, p.Net.Params[i].Name)
	}
	return names
}

func (p *problem) check(sizes mcmc.Plan) error {
	n := len(p.space.Named)
	switch {
	case n == 0:
		return errors.New("the model has no named parameter that is free; declare each number to draw with Parameter, and use it in a formula")
	case n > mostParameters:
		return fmt.Errorf("%d free parameters are too many; the limit is %d", n, mostParameters)
	case sizes.Chains*(sizes.Warmup+sizes.Draws)*(n+len(ownColumns)) > mostCells:
		return fmt.Errorf("%d chains of %d iterations are too many for %d parameters; the limit is %d in all", sizes.Chains, sizes.Warmup+sizes.Draws, n, mostCells/(n+len(ownColumns)))
	}
	for _, name := range p.names() {
		if slices.Contains(ownColumns, name) {
			return fmt.Errorf("parameter %q needs another name, since the draws have the columns %s", name, phrase.List(ownColumns))
		}
	}
	return nil
}

// job asks for a network's likelihood. The planner may replace a series, so the list is a copy.
func (p *problem) job(net *network.Network, seed uint64) *engine.Job {
	job := p.Job
	job.Net = net
	job.Seed = seed
	job.Data = &evidence.Data{Bounds: p.Data.Bounds, Series: slices.Clone(p.Data.Series)}
	return &job
}

// chooseEngine takes, unless told, only a likelihood that leaves the posterior as it is.
func (p *problem) chooseEngine(name string) error {
	chosen, err := plan.ChooseIf(p.job(p.Net, p.Seed), name, func(m *engine.Method) bool { return m.Faithful })
	if err == nil {
		p.engine, p.noisy = chosen.Name, chosen.Noisy
		_, err = chosen.Score() // a fault at the start is the user's to see
	}
	return err
}

// logPrior includes the stretch of the scales.
func (p *problem) logPrior(net *network.Network, x []float64) float64 {
	sum := p.space.LogJacobian(x, nil)
	for i, prior := range p.priors {
		if prior != nil {
			logDensity, _ := prior(net.Params[i].Value)
			sum += logDensity
		}
	}
	return sum
}

// logDensity implements mcmc.Target.
func (p *problem) logDensity(x []float64, seed uint64) (float64, error) {
	p.asked.Add(1)
	net, err := p.space.At(x)
	if err != nil {
		return math.Inf(-1), nil
	}
	var logliks []float64
	err = task.Guard(func() error {
		opened, err := plan.Open(p.job(net, seed), p.engine)
		if err == nil {
			logliks, err = opened.Score()
		}
		return err
	})
	value := floats.Sum(logliks) + p.logPrior(net, x)
	if err != nil && !errors.Is(err, evidence.ErrImpossible) {
		p.refused.Add(1)
	}
	if err != nil || !(value <= math.MaxFloat64) {
		value = math.Inf(-1)
	}
	return value, p.Task.Err()
}

// approximate returns the mode, and the axes of the Gaussian that fits there.
func (p *problem) approximate(progress *task.Task) (mode mcmc.Draw, axes [][]float64, err error) {
	rng := task.Random(p.Seed, -1)
	f := func(points [][]float64) ([]float64, error) {
		values, seed := make([]float64, len(points)), rng.Uint64()
		return values, task.Parallel(len(points), func(i int) (err error) {
			if values[i], err = p.logDensity(points[i], seed+uint64(i)); err == nil {
				err = progress.Err()
			}
			return err
		})
	}
	find := climb
	if p.noisy {
		find = p.survey
	}
	var spread search.Spread
	if mode.X, spread, err = find(f, p.space.Start); err != nil && !errors.Is(err, search.ErrNoCurvature) {
		return mode, nil, err
	}
	if mode.Value, err = p.logDensity(mode.X, rng.Uint64()); err == nil && math.IsInf(mode.Value, -1) {
		err = errors.New("the posterior density is 0 at the parameters' starting values; start them elsewhere")
	}
	return mode, slices.Concat(spread.Axes, spread.Flat, spread.Edges), err
}

// climb stops well short of the last digits, which the warm-up has no use for.
func climb(f search.Func, x []float64) ([]float64, search.Spread, error) {
	const mostRounds, smallGain = 20, 0.5
	climber := search.Climber{F: f, Negligible: 0.05}
	values, err := f([][]float64{x})
	if err != nil {
		return x, search.Spread{}, err
	}
	at := search.Point{X: x, Value: values[0]}
	for round, before := 0, math.Inf(-1); round < mostRounds && at.Value > before+smallGain; round++ {
		before = at.Value
		if at, err = climber.Climb(at, 20+2*len(x)); err != nil {
			return x, search.Spread{}, err
		}
	}
	spread, err := search.CurvatureOver(f, at.X, 1)
	return at.X, spread, err
}

// survey is climb for a random estimate. It also sets the number of particles, unless that was given.
func (p *problem) survey(f search.Func, x []float64) (_ []float64, _ search.Spread, err error) {
	const mostSteps = 20
	tune := p.Particles == 0
	if tune {
		err = p.tuneParticles(f, x)
	}
	surveyor := search.Surveyor{F: f, X: x, Rng: task.Random(p.Seed, -2)}
	for settled, left := false, mostSteps; !settled && left > 0 && err == nil; left-- {
		settled, err = surveyor.Step()
	}
	if tune && err == nil {
		err = p.tuneParticles(f, surveyor.X)
	}
	return surveyor.X, surveyor.Spread, err
}

// tuneParticles aims for the variance of the log-likelihood at which chains mix fastest for their cost.
func (p *problem) tuneParticles(f search.Func, x []float64) error {
	const fewest, most, repeats, wanted = 256, 1 << 15, 24, 0.6
	for p.Particles = fewest; p.Particles < most; {
		values, err := f(slices.Repeat([][]float64{x}, repeats))
		if err != nil {
			return err
		}
		factor := stat.Variance(values, nil) / wanted
		if factor < 1.5 {
			break
		} else if !(factor < 8) {
			factor = 8
		}
		p.Particles = min(most, int(factor*float64(p.Particles)))
	}
	return nil
}
