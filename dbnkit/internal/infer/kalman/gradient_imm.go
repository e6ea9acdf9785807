package kalman

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/adjoint"
	"github.com/dbnkit/dbn/dbnkit/internal/num/checkpoint"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
)

// mixture is the belief of interacting multiple models: a Gaussian and a log weight for each combination.
type mixture struct {
	parts      []adjoint.Gaussian
	logWeights []float64
}

// interactingAdjoint differentiates the likelihood of interacting multiple models, through their merging.
type interactingAdjoint struct {
	*adjointModel
	stepper *linearAdjoint
	regimes *regimes
	// stats takes as weights the derivatives by the log probabilities of the modes and the
	// emitters. Weights cannot be negative, so the second takes the sizes of those that are.
	stats [2]network.Stats
	edges []weighedEdge // of one step
	pace  task.Pace
	// tape has the belief before the step first, and after each from there on.
	tape         []mixture
	start, first int
	// by and byEarlier are the derivatives by a step's belief and by the one before.
	by, byEarlier                  []adjoint.Derivatives
	byWeights, byEarlierWeights    []float64
	merged, next                   adjoint.Gaussian
	run                            adjoint.Run
	rooter                         gauss.Rooter
	shares, byShares, gap, scratch []float64
}

type weighedEdge struct {
	source, target int
	weight         float64
}

// NewDifferentiator implements engine.Differentiable.
func (e *switching) NewDifferentiator() engine.Differentiator {
	m := e.newAdjointModel()
	if m == nil || e.particles > 0 {
		return nil
	}
	a := &interactingAdjoint{adjointModel: m, stepper: m.newLinear(), pace: task.Pace{Task: e.Task}}
	a.merged, a.next = m.space.NewGaussian(), m.space.NewGaussian()
	a.gap, a.scratch = m.space.NewVector(), m.space.NewMatrix()
	a.run = adjoint.Run{Steps: 1, Means: make([]float64, 2*m.space.N), Residuals: make([]float64, m.readings)}
	a.byWeights, a.byEarlierWeights = make([]float64, e.combinations), make([]float64, e.combinations)
	for range e.combinations {
		a.by = append(a.by, m.space.NewDerivatives())
		a.byEarlier = append(a.byEarlier, m.space.NewDerivatives())
	}
	return a
}

// Differentiate implements engine.Differentiator.
func (a *interactingAdjoint) Differentiate(net *network.Network, score *network.Score) (float64, error) {
	a.stepper.reset()
	job, moved := *a.Job, *a.stateSpace
	job.Net, moved.Job = net, &job
	a.regimes = moved.newRegimes()
	a.stats = [2]network.Stats{net.NewStats(), net.NewStats()}
	total, err := 0.0, a.bind(net, score)
	for sequence := 0; err == nil && sequence < a.Data.Sequences(); sequence++ {
		var loglik float64
		a.start = a.Data.Bounds[sequence]
		clear(a.byWeights)
		for c := range a.by {
			a.by[c].Clear()
		}
		loglik, err = checkpoint.Rewind(nil, a.start, a.Data.Bounds[sequence+1], a.record, a.walkBack)
		total += loglik
	}
	a.stepper.flush()
	a.finish(net, score)
	score.AddStats(net, a.stats[0])
	score.SubtractStats(net, a.stats[1])
	if a.stepper.step.Exact { // beside a certain reading, the filter drops the other combinations
		return 0, engine.ErrImprecise
	}
	return total, cmp.Or(err, precision(a.stepper.step))
}

func (a *interactingAdjoint) newMixture() mixture {
	m := mixture{logWeights: slices.Repeat([]float64{math.Inf(-1)}, a.combinations)}
	m.logWeights[0] = 0
	for range a.combinations {
		m.parts = append(m.parts, a.space.NewGaussian())
	}
	return m
}

func (m *mixture) set(other *mixture) {
	copy(m.logWeights, other.logWeights)
	for c := range m.parts {
		m.parts[c].Set(&other.parts[c])
	}
}

// record implements checkpoint.Recorder.
func (a *interactingAdjoint) record(from *mixture, first, end int) (stop int, last *mixture, total float64, err error) {
	stop = checkpoint.Stop(first, end, max(16, tapeCells/(a.combinations*(len(a.scratch)+a.space.Stride+10))))
	a.first = first
	for len(a.tape) <= stop-first {
		a.tape = append(a.tape, a.newMixture())
	}
	saved := a.newMixture()
	a.tape[0].set(cmp.Or(from, &saved))
	for step := first; step < stop; step++ {
		prev, next := &a.tape[step-first], &a.tape[step-first+1]
		if err := cmp.Or(a.regimes.connect(step, step-a.start), a.pace.Tick(0, float64(a.combinations)*a.stepCost())); err != nil {
			return 0, nil, 0, err
		}
		for target := range next.parts {
			if next.logWeights[target], err = a.advance(&next.parts[target], prev, step, target); err != nil {
				return 0, nil, 0, err
			}
		}
		loglik := floats.LogSumExp(next.logWeights)
		floats.AddConst(-loglik, next.logWeights)
		total += loglik
	}
	saved.set(&a.tape[stop-first])
	return stop, &saved, total, nil
}

// advance merges the parents of a combination, filters, and returns the log weight. That is -Inf if it is impossible.
func (a *interactingAdjoint) advance(next *adjoint.Gaussian, prev *mixture, step, target int) (float64, error) {
	a.shares = a.shares[:0]
	for _, e := range a.regimes.incoming[target] {
		a.shares = append(a.shares, prev.logWeights[e.source]+e.logWeight)
	}
	emitted, err := a.regimes.logLikelihood(target)
	if err != nil || len(a.shares) == 0 || math.IsInf(floats.Max(a.shares), -1) {
		return math.Inf(-1), nil
	}
	logWeight := floats.LogSumExp(a.shares)
	for k, share := range a.shares {
		a.shares[k] = math.Exp(share - logWeight)
	}
	a.merge(prev, target)
	constant, err := a.stepper.covariances(next, &a.merged, step, step-a.start, target)
	if err != nil {
		return 0, err
	}
	copy(a.run.Means, a.merged.Mean[:a.space.N])
	logWeight += emitted + constant + a.stepper.means(a.run, step)
	copy(next.Mean, a.run.Means[a.space.N:])
	return logWeight, nil
}

// eachParent visits the parents of a combination that have some share.
func (a *interactingAdjoint) eachParent(prev *mixture, target int, visit func(k, source int, part *adjoint.Gaussian)) {
	for k, e := range a.regimes.incoming[target] {
		if a.shares[k] > 0 {
			visit(k, e.source, &prev.parts[e.source])
		}
	}
}

// merge matches the moments of the parents.
func (a *interactingAdjoint) merge(prev *mixture, target int) {
	merged := &a.merged
	merged.Set(nil)
	a.eachParent(prev, target, func(k, _ int, part *adjoint.Gaussian) { floats.AddScaled(merged.Mean, a.shares[k], part.Mean) })
	a.eachParent(prev, target, func(k, _ int, part *adjoint.Gaussian) {
		floats.AddScaled(merged.Cov, a.shares[k], part.Cov)
		floats.SubTo(a.gap, part.Mean, merged.Mean)
		a.space.AddOuter(merged.Cov, a.shares[k], a.gap, a.gap)
		for _, x := range part.Diffuse {
			merged.Diffuse = append(merged.Diffuse, x*math.Sqrt(a.shares[k]))
		}
	})
	if len(merged.Diffuse) > 0 {
		a.space.MulTransposed(a.scratch, nil, merged.Diffuse, merged.Diffuse)
		merged.Diffuse, _ = a.rooter.Append(merged.Diffuse[:0], a.space.Stride, a.scratch, a.space.N, a.space.Stride)
	}
}

// backMerge hands the derivatives by a merged Gaussian, and by its log weight, back to the parents and the edges.
func (a *interactingAdjoint) backMerge(by *adjoint.Derivatives, byWeight float64, prev *mixture, target int) {
	a.byShares = append(a.byShares[:0], make([]float64, len(a.shares))...)
	a.eachParent(prev, target, func(k, source int, part *adjoint.Gaussian) {
		share, earlier, pull := a.shares[k], &a.byEarlier[source], a.scratch[:a.space.Stride]
		floats.SubTo(a.gap, part.Mean, a.merged.Mean)
		a.space.Apply(pull, nil, a.gap, by.Cov)
		a.byShares[k] = floats.Dot(by.Mean, a.gap) + floats.Dot(by.Cov, part.Cov) + floats.Dot(pull, a.gap)
		floats.AddScaled(earlier.Mean, share, by.Mean)
		floats.AddScaled(earlier.Mean, 2*share, pull)
		floats.AddScaled(earlier.Cov, share, by.Cov)
		if len(part.Diffuse) > 0 {
			a.space.MulTransposed(a.scratch, nil, part.Diffuse, part.Diffuse)
			a.byShares[k] += floats.Dot(by.Diffuse, a.scratch)
			floats.AddScaled(earlier.Diffuse, share, by.Diffuse)
		}
	})
	average := floats.Dot(a.shares, a.byShares)
	a.eachParent(prev, target, func(k, source int, _ *adjoint.Gaussian) {
		byEdge := a.shares[k] * (byWeight + a.byShares[k] - average)
		a.byEarlierWeights[source] += byEdge
		a.edges = append(a.edges, weighedEdge{source, target, byEdge})
	})
}

func (a *interactingAdjoint) walkBack(first, end int) error {
	for step := end - 1; step >= first; step-- {
		prev, next := &a.tape[step-a.first], &a.tape[step-a.first+1]
		if err := cmp.Or(a.regimes.connect(step, step-a.start), a.pace.Tick(0, 3*float64(a.combinations)*a.stepCost())); err != nil {
			return err
		}
		clear(a.byEarlierWeights)
		rest := 1 - floats.Sum(a.byWeights) // the derivative by the step's log-likelihood, which normalises the weights
		for c, logWeight := range next.logWeights {
			a.byWeights[c] += rest * math.Exp(logWeight)
			a.byEarlier[c].Clear()
		}
		for target, logWeight := range next.logWeights {
			if math.IsInf(logWeight, -1) {
				continue
			}
			if _, err := a.advance(&a.next, prev, step, target); err != nil {
				return err
			}
			a.stepper.back(&a.by[target], &a.next, &a.merged, a.run, step, a.byWeights[target])
			a.backMerge(&a.by[target], a.byWeights[target], prev, target)
		}
		if err := a.recordDiscrete(step); err != nil {
			return err
		}
		a.by, a.byEarlier = a.byEarlier, a.by
		a.byWeights, a.byEarlierWeights = a.byEarlierWeights, a.byWeights
	}
	return nil
}

// recordDiscrete adds a step's edges and emitters to the statistics.
func (a *interactingAdjoint) recordDiscrete(step int) error {
	slice := step - a.start
	for _, stats := range a.stats {
		for k, e := range a.edges {
			a.regimes.count(step, slice, e.source, e.target, max(0, e.weight))
			a.edges[k].weight = -e.weight
		}
		if err := cmp.Or(a.regimes.record(stats, step, slice), a.regimes.accumulate(stats, step, slice, a.byWeights)); err != nil {
			return err
		}
		floats.Scale(-1, a.byWeights)
	}
	a.edges = a.edges[:0]
	return nil
}
