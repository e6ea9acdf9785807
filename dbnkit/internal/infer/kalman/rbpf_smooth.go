package kalman

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/logspace"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// proposals is the number of other parents that a trajectory tries at each step.
const proposals = 2

// trajectory is a path of the modes, which grows from the last step to the first.
type trajectory struct {
	path   []int32 // by slice
	at     int     // the hypothesis that it has reached
	weight float64
	state  []float64 // drawn for that hypothesis
}

// backwardSimulator draws paths of the modes from the smoothing distribution (Fong and others 2002), and runs a Kalman
// smoother along each. The particles' own ancestors would soon be all the same, so a
// trajectory draws the state too, and takes Metropolis steps among the parents that could lead to it.
type backwardSimulator struct {
	*bank
	particles    int
	recursion    *recursion
	trajectories []trajectory
	paths        []int32
	states       []float64
	rng          *rand.Rand
	kernels      []gauss.BackwardKernel
	rooter       gauss.Rooter
	point        gauss.Normal
	root         []float64
	used         []bool // by combination
}

func newBackwardSimulator(b *bank, l *recursion, particles int) *backwardSimulator {
	return &backwardSimulator{bank: b, particles: particles, recursion: l, kernels: b.NewKernels(2), point: b.NewNormal(), used: make([]bool, b.combinations)}
}

// simulate fills trajectories with the given number of independent draws. With 0 it fills
// them with weighted paths, which are all there are if nothing was pruned.
func (w *backwardSimulator) simulate(from *generation, s span, draws, firstDraw int) (loglik float64, err error) {
	exhaustive := false
	return w.rewind(from, s, func(step int, now, before *generation) error {
		if step == s.end-1 {
			exhaustive = draws == 0 && !now.pruned
			w.rng = w.random.At(now.steps, engine.ForBackwardMoves, firstDraw).Rand()
			w.begin(now, s, draws, exhaustive)
		}
		clear(w.used)
		for i := range w.trajectories {
			t := &w.trajectories[i]
			h := now.items[t.at]
			t.path[step-s.start] = h.combination
			t.at = int(h.parent)
			w.used[h.combination] = true
		}
		for target, used := range w.used {
			if !used || exhaustive || before.steps == 0 {
				continue
			}
			if err := w.rechoose(before, target); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *backwardSimulator) drawHistories(s span, draws, firstDraw int) (paths [][]int32, err error) {
	_, err = w.simulate(nil, s, draws, firstDraw)
	for _, t := range w.trajectories {
		paths = append(paths, t.path)
	}
	return paths, err
}

func (w *backwardSimulator) begin(last *generation, s span, draws int, exhaustive bool) {
	weights := make([]float64, len(last.items))
	for i, h := range last.items {
		weights[i] = h.logWeight
	}
	logspace.Normalize(weights)
	ends := make([]int32, cmp.Or(draws, w.particles))
	switch {
	case exhaustive:
		ends = ends[:0]
		for i := range last.items {
			ends = append(ends, int32(i))
		}
	case draws == 0:
		new(resample.Resampler).Ancestors(ends, weights, w.rng)
	default:
		(&resample.Resampler{Scheme: resample.Multinomial}).Ancestors(ends, weights, w.rng)
		w.rng.Shuffle(len(ends), func(i, j int) { ends[i], ends[j] = ends[j], ends[i] })
	}
	steps := s.end - s.start
	w.paths = slices.Grow(w.paths[:0], len(ends)*steps)
	w.states = simd.Resize(w.states, len(ends)*w.Stride)
	w.trajectories = w.trajectories[:0]
	for i, end := range ends {
		clear(w.paths[i*steps : (i+1)*steps])
		t := trajectory{path: w.paths[i*steps : (i+1)*steps], at: int(end), weight: 1 / float64(len(ends)), state: w.states[i*w.Stride:][:w.Stride]}
		w.sample(t.state, w.smoother.Filtered(last.belief(t.at)))
		if exhaustive {
			t.weight = weights[end]
		}
		w.trajectories = append(w.trajectories, t)
	}
}

// sample draws a state. A direction that is still diffuse tells no parent from another, and stays at its mean.
func (w *backwardSimulator) sample(dst []float64, from *gauss.Normal) {
	copy(dst, from.Mean)
	w.root, _ = w.rooter.Append(w.root[:0], w.Stride, from.Cov, w.N, w.Stride)
	for at := 0; at < len(w.root); at += w.Stride {
		floats.AddScaled(dst, w.rng.NormFloat64(), w.root[at:][:w.Stride])
	}
}

// rechoose lets each trajectory that is in a combination change its parent, and draws its earlier state.
func (w *backwardSimulator) rechoose(before *generation, target int) error {
	a, err := w.system(target, w.step, w.slice)
	if err != nil {
		return err
	}
	w.gather(before, target)
	logspace.Normalize(w.shares)
	cumulative := floats.CumSum(w.shares, w.shares)
	kernel := &w.kernels[0]
	trial := &w.kernels[1]
	for i := range w.trajectories {
		t := &w.trajectories[i]
		if int(t.path[w.slice]) != target {
			continue
		}
		logDensity, rank := w.reverser.Bridge(kernel, t.state, before.belief(t.at), &a.System)
		for range proposals {
			k, _ := slices.BinarySearch(cumulative, w.rng.Float64()*cumulative[len(cumulative)-1])
			if w.parents[k] == t.at {
				continue
			}
			// Densities on supports of different dimension do not compare.
			other, otherRank := w.reverser.Bridge(trial, t.state, before.belief(w.parents[k]), &a.System)
			if otherRank == rank && other > math.Inf(-1) && other-logDensity > -w.rng.ExpFloat64() {
				t.at, logDensity, kernel, trial = w.parents[k], other, trial, kernel
			}
		}
		copy(w.point.Mean, t.state)
		w.sample(t.state, w.back(kernel, a, &w.point, before.belief(t.at)))
	}
	return nil
}

// distinct simulates weighted paths, and merges those that are the same.
func (w *backwardSimulator) distinct(from *generation, s span) (loglik float64, err error) {
	if loglik, err = w.simulate(from, s, 0, 0); err != nil {
		return 0, err
	}
	order := func(a, b trajectory) int { return cmp.Or(a.at-b.at, slices.Compare(a.path, b.path)) }
	slices.SortFunc(w.trajectories, order)
	merged := w.trajectories[:0]
	for _, t := range w.trajectories {
		if last := len(merged) - 1; last >= 0 && order(merged[last], t) == 0 {
			merged[last].weight += t.weight
		} else if t.weight > 0 {
			merged = append(merged, t)
		}
	}
	w.trajectories = merged
	return loglik, nil
}

func (w *backwardSimulator) smoothTo(r *reporter, from *generation, s span) error {
	if _, err := w.distinct(from, s); err != nil {
		return err
	}
	l, blends := w.recursion, w.NewBlends((s.end-s.first)*w.combinations)
	for _, t := range w.trajectories {
		var origin gauss.Belief
		l.path = t.path
		if from != nil {
			origin = from.belief(t.at)
		}
		_, err := l.rewind(origin, s, backwardPass{begin: l.startSmoother, visit: func(step int, kernel *gauss.BackwardKernel, next, prev gauss.Belief) error {
			blends[(step-s.first)*w.combinations+int(t.path[step-s.start])].Add(t.weight, l.smoother.Posterior(next))
			if kernel == nil {
				return nil
			}
			return l.back(step, s.start, kernel, next, prev)
		}})
		if err != nil {
			return err
		}
	}
	for step := s.first; step < s.end; step++ {
		if !r.out.Wants(step, s.end) {
			continue
		}
		r.begin()
		for combination := range w.combinations {
			if blend := &blends[(step-s.first)*w.combinations+combination]; blend.Weight > 0 {
				a, err := w.system(combination, step, step-s.start)
				if err != nil {
					return err
				}
				r.add(blend.Weight, a, &blend.Normal)
			}
		}
		r.finish()
	}
	return nil
}

func (w *backwardSimulator) expect(into *tally, s span) (float64, error) {
	loglik, err := w.distinct(nil, s)
	for i := 0; err == nil && i < len(w.trajectories); i++ {
		w.recursion.path = w.trajectories[i].path
		_, err = w.recursion.expect(into, w.trajectories[i].weight, s)
	}
	for slice := 0; err == nil && slice < s.end-s.start; slice++ {
		for _, t := range w.trajectories {
			source := 0
			if slice > 0 {
				source = int(t.path[slice-1])
			}
			w.count(s.start+slice, slice, source, int(t.path[slice]), t.weight)
		}
		err = w.record(into.stats, s.start+slice, slice)
	}
	return loglik, err
}
