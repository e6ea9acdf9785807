package kalman

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// reporter writes marginals. The belief about a step is a mixture, which it takes
// a part at a time: begin, add for each, and finish.
type reporter struct {
	*emissions
	sheet
	// plain means that only means and sds of carried nodes are wanted, and whole that covariances are.
	plain, whole bool
	starts       []int // of each node among the continuous columns, then their number
	posterior    []float64
	joint, one   engine.Belief
	blend        *cpd.Blend
	gaps         gaps
	// loadings has a row for each continuous column, with its weights on the state.
	loadings, spread, mean, variance, cov, scratch []float64
}

func (l *stateSpace) newReporter() *reporter { return &reporter{emissions: l.newEmissions()} }

// aim directs the reporter at an output.
func (r *reporter) aim(out *engine.Output) {
	r.resetSheet(&r.sheet, out)
	r.whole = out.Describe != nil || out.Joint != nil
	r.plain, r.starts = !r.whole, append(r.starts[:0], 0)
	for i, node := range out.Nodes {
		r.starts = append(r.starts, r.starts[i]+len(r.Net.Variables[node].Columns))
		r.plain = r.plain && r.places[node].role == carried && !r.places[node].angle
	}
	if size := r.starts[len(out.Nodes)]; r.blend == nil || len(r.mean) != size && len(out.Nodes) > 0 {
		r.blend = cpd.NewBlend(size)
		r.mean = make([]float64, size)
		r.variance = make([]float64, size)
	}
}

// quick writes a step whose belief is one Gaussian, if that needs no system.
func (r *reporter) quick(step int, state *gauss.Normal) bool {
	if !r.plain || len(state.Diffuse) > 0 {
		return false
	}
	row := r.row(step)
	for i, node := range r.out.Nodes {
		own, column := row[r.offsets[i]:r.offsets[i+1]], r.places[node].first
		for ; len(own) >= 2; own, column = own[2:], column+1 {
			own[0], own[1] = state.Mean[column], sd(state.Cov[column*(r.Stride+1)])
		}
	}
	return true
}

// sd forgives a variance that rounding has made negative.
func sd(variance float64) float64 {
	if variance < 0 {
		return 0
	}
	return math.Sqrt(variance)
}

func (r *reporter) begin() {
	r.posterior = simd.Zeros(r.posterior, r.combinations)
	r.joint = engine.Belief{Weights: r.joint.Weights[:0], Means: r.joint.Means[:0], Covs: r.joint.Covs[:0]}
}

// add mixes in a belief about the state, under the system that a has assembled.
func (r *reporter) add(weight float64, a *assembler, state *gauss.Normal) {
	if weight == 0 {
		return
	}
	r.step, r.slice = a.step, a.slice
	r.posterior[a.combination] += weight
	size := len(r.mean)
	r.loadings, r.spread = simd.Zeros(r.loadings, size*r.Stride), simd.Resize(r.spread, size*r.Stride)
	clear(r.variance)
	if r.whole {
		r.cov = simd.Zeros(r.cov, size*size)
	}
	for i, node := range r.out.Nodes {
		if r.starts[i] < r.starts[i+1] {
			r.load(r.starts[i], node, a, state)
		}
	}
	simd.Product(r.spread, nil, r.loadings, state.Cov, size, r.N, r.Stride, r.Stride)
	for i := range size {
		loading := r.loadings[i*r.Stride:][:r.N]
		r.variance[i] = max(0, r.variance[i]+floats.Dot(loading, r.spread[i*r.Stride:][:r.N]))
		for direction := range slices.Chunk(state.Diffuse, r.Stride) {
			var effect [1]float64
			gauss.Carry(effect[:], loading, direction, 1)
			if effect[0] != 0 {
				r.variance[i] = math.Inf(1)
			}
		}
		for j := 0; r.whole && j < i; j++ {
			r.cov[i*size+j] += floats.Dot(loading, r.spread[j*r.Stride:][:r.N])
			r.cov[j*size+i] = r.cov[i*size+j]
		}
		if r.whole {
			r.cov[i*size+i] = r.variance[i]
		}
	}
	r.blend.Add(weight, r.mean, r.variance)
	if r.whole {
		r.joint.Weights = append(r.joint.Weights, weight)
		r.joint.Means = append(r.joint.Means, r.mean...)
		r.joint.Covs = append(r.joint.Covs, r.cov...)
	}
}

// load fills, from a column on, a node's means, its loadings, and the noise that the state leaves.
func (r *reporter) load(start, node int, a *assembler, state *gauss.Normal) {
	t, dim := &a.terms[node], len(r.Net.Variables[node].Columns)
	mean, loadings := r.mean[start:][:dim], r.loadings[start*r.Stride:][:dim*r.Stride]
	switch r.places[node].role {
	case emission:
		f := r.familyAt(node, a.slice)
		batch := r.batcher.Batch(f, a.step, a.step+1)
		f.CPD.(cpd.Continuous).Complete(mean, r.variance[start:][:dim], r.caseOf(f, a.step, a.combination, 0), batch.Regressors, batch.Values)
		return
	case carried:
		for i := range dim {
			mean[i], loadings[i*r.Stride+t.first+i] = state.Mean[t.first+i], 1
		}
	default:
		r.loadSensor(start, t, a, state)
	}
	for i, y := range a.evidenceOn(t) {
		if !math.IsNaN(y) {
			mean[i] = y
		} else if t.angle {
			mean[i] = formula.Wrap(mean[i])
		}
	}
}

func (r *reporter) loadSensor(start int, t *term, a *assembler, state *gauss.Normal) {
	r.gaps.of(a, t)
	r.scratch = simd.Resize(r.scratch, t.dim)
	a.expected(r.scratch, t, state.Mean)
	r.gaps.complete(r.mean[start:][:t.dim], r.scratch)
	for i, y := range r.gaps.values {
		if !math.IsNaN(y) {
			continue
		}
		loading := r.loadings[(start+i)*r.Stride:][:r.Stride]
		copy(loading, a.weightsOf(t, i))
		for k, share := range r.gaps.sharesOf(i) {
			if share != 0 {
				floats.AddScaled(loading, -share, a.weightsOf(t, k))
			}
		}
		r.variance[start+i] = r.gaps.remainder(i)
		if t.lacksVariance() {
			r.variance[start+i] = math.Inf(1)
		}
		if r.whole && !t.diagonal {
			copy(r.cov[(start+i)*len(r.mean)+start:], r.gaps.cov[i*t.dim:][:t.dim])
		}
	}
}

// finish writes the step.
func (r *reporter) finish() {
	r.blend.Take(r.mean, r.variance)
	floats.Scale(1/floats.Sum(r.posterior), r.posterior)
	row := r.row(r.step)
	for i, node := range r.out.Nodes {
		own, f := row[r.offsets[i]:r.offsets[i+1]], r.familyAt(node, r.slice)
		for d := range f.Shape.Columns {
			own[2*d], own[2*d+1] = r.mean[r.starts[i]+d], sd(r.variance[r.starts[i]+d])
		}
		switch role := r.places[node].role; {
		case role == mode:
			clear(own)
			for combination, weight := range r.posterior {
				own[r.digit(combination, node, 0)] += weight
			}
		case f.Shape.States != nil:
			cpd.Marginals(own, f.CPD, f.Shape, r.batcher.Batch(f, r.step, r.step+1), r.caseWeights(f, r.step, r.posterior))
		case r.out.Describe == nil:
		case role == emission:
			batch := r.batcher.Batch(f, r.step, r.step+1)
			r.one.Mix(f.CPD.(cpd.Continuous), r.caseWeights(f, r.step, r.posterior)[:f.Shape.Cases], batch.Regressors, batch.Values)
			r.out.Describe(i, r.step, &r.one)
		default:
			r.out.Describe(i, r.step, r.part(r.starts[i], r.starts[i+1]))
		}
	}
	if r.out.Joint != nil && len(r.mean) > 0 {
		r.out.Joint(r.step, &r.joint)
	}
}

// part returns the belief about some of the joint belief's columns.
func (r *reporter) part(first, end int) *engine.Belief {
	size := len(r.mean)
	r.one = engine.Belief{Weights: append(r.one.Weights[:0], r.joint.Weights...), Means: r.one.Means[:0], Covs: r.one.Covs[:0]}
	for part := range r.joint.Weights {
		r.one.Means = append(r.one.Means, r.joint.Means[part*size:][first:end]...)
		for i := first; i < end; i++ {
			r.one.Covs = append(r.one.Covs, r.joint.Covs[(part*size+i)*size:][first:end]...)
		}
	}
	return &r.one
}

// only writes a step whose belief is one Gaussian.
func (r *reporter) only(a *assembler, state *gauss.Normal) {
	r.begin()
	r.add(1, a, state)
	r.finish()
}
