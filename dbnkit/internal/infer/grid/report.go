package grid

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/points"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// manyPoints is the size of a belief for a summary that is not smooth.
const manyPoints = 8192

// reporting is a filter's space for turning beliefs into results.
type reporting struct {
	reporter           points.Reporter
	core, finer, dense cloud
	shape              curve
	shown, denseValues []float64
	denseBelief        engine.Belief
	means, variances   []float64
	stateCDF           func(int, float64) float64
	stateDense         func() *engine.Belief
}

// report writes a step's marginals, given the belief about the state.
func (l *pointMass) report(out *engine.Output, belief *cloud, step, slice int) error {
	if len(l.reporter.Summaries) < len(out.Nodes) {
		l.reporter.Summaries = make([]points.Summary, len(out.Nodes))
		l.stateCDF, l.stateDense = l.shape.cdf, l.densely
	}
	first, end := blocksAbove(belief.weights, 1e-20)
	l.core = cloud{window: window{belief.lattice, belief.first + first, end - first}, weights: belief.weights[first:end]}
	finer, describe := 1, points.Describing(out)
	if describe {
		l.shape.through(&l.core)
	}
	if out.Joint != nil || describe && slices.ContainsFunc(out.Nodes, func(node int) bool { return l.varying[node] && node != l.state }) {
		finer = max(1, manyPoints/l.core.size)
	}
	for {
		shown := &l.core
		if finer > 1 {
			shown = &l.finer
			l.curve.refine(shown, &l.core, finer)
		}
		stride, err := l.summarise(out, shown, 1e-18, step, slice)
		if err != nil { // far in the tails a distribution may be invalid
			stride, err = l.summarise(out, shown, negligible/float64(finer), step, slice)
		}
		if err != nil {
			return &evidence.StepError{Step: step, Err: err}
		}
		if most := manyPoints / l.core.size; stride > 1 && finer < most {
			finer = int(min(math.Ceil(1.2*stride*float64(finer)), float64(most)))
			continue
		}
		l.reporter.Write(out, l.Net, step, l.shown)
		return nil
	}
}

// summarise fills the summaries from the points over a least weight. It returns how many times finer the points
// must be to resolve the nodes that are missing.
func (l *pointMass) summarise(out *engine.Output, c *cloud, least float64, step, slice int) (stride float64, err error) {
	first, end := above(c.weights, least)
	l.shown = append(l.shown[:0], c.weights[first:end]...)
	l.place(c.lattice, c.first+first, end-first)
	if err := l.derive(step, slice); err != nil {
		return 0, err
	}
	describe := points.Describing(out)
	for i, node := range out.Nodes {
		s, family := &l.reporter.Summaries[i], l.Net.FamilyAt(node, slice)
		l.seen = l.appendColumns(l.seen[:0], node, step)
		if !slices.ContainsFunc(l.seen, points.Missing) {
			s.Direct(len(l.Net.Variables[node].States), false, l.shown, l.seen, describe)
			if node == l.state {
				s.Belief.CDF, s.Belief.Dense = l.stateCDF, l.stateDense
			}
			continue
		}
		k, at := l.kernel(family), l.parents(family, step, len(l.shown))
		own, err := l.stride(k, at, describe)
		stride = max(stride, own)
		if err == nil {
			err = s.Child(k, l.shown, l.seen, l.soft(node, step), at, describe)
		}
		if err != nil {
			return 0, l.Net.Blame(k.Family, err)
		}
	}
	return stride, nil
}

// stride measures how fast a missing node's distribution moves from one point to
// the next. Over 1, a sum over the points would show their steps.
func (l *pointMass) stride(k *points.Kernel, at *cpd.Points, describe bool) (float64, error) {
	const likely = 1e-5
	worst := 0.0
	if k.Shape.States != nil {
		l.byState = points.Columns(l.byState, len(k.Shape.States), at.N)
		err := k.LogProbs(l.byState, at)
		for _, probs := range l.byState {
			simd.Exp(probs, probs)
			for j := 1; j < at.N; j++ {
				if l.shown[j] > likely*likely {
					worst = max(worst, 5*math.Abs(probs[j]-probs[j-1]))
				}
			}
		}
		return worst, err
	}
	if !describe {
		return 0, nil
	}
	if len(k.Shape.Columns) > 1 {
		return manyPoints / 8 / float64(at.N), nil
	}
	l.means, l.variances = simd.Resize(l.means, at.N), simd.Resize(l.variances, at.N)
	err := k.Moments(l.means, l.variances, at)
	for j := 1; j < at.N; j++ {
		if shift := l.means[j] - l.means[j-1]; l.shown[j] > likely && shift != 0 {
			worst = max(worst, shift*shift/l.variances[j])
		}
	}
	return math.Sqrt(worst), err
}

// densely returns the state's belief on many points.
func (l *pointMass) densely() *engine.Belief {
	l.curve.refine(&l.dense, &l.core, max(1, manyPoints/l.core.size))
	l.denseValues = simd.Resize(l.denseValues, l.dense.size)
	l.dense.values(l.denseValues, l.dense.first)
	l.denseBelief = engine.Belief{Weights: l.dense.weights, Means: l.denseValues}
	return &l.denseBelief
}
