package kalman

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// proposals is the number of other parents that a thread tries at each step.
const proposals = 2

// thread is a path of the modes, which grows from the last step to the first.
type thread struct {
	path   []int32 // by slice
	at     int     // the hypothesis that it has reached
	weight float64
	state  []float64 // drawn for that hypothesis
}

// weaver draws paths of the modes from the smoothing distribution, and runs a Kalman
// smoother along each. The particles' own ancestors would soon be all the same, so a
// thread draws the state too, and takes Metropolis steps among the parents that could lead to it.
type weaver struct {
	*bank
	particles int
	lane      *lane
	threads   []thread
	paths     []int32
	states    []float64
	rng       *rand.Rand
	links     []gauss.Link
	rooter    gauss.Rooter
	point     gauss.Normal
	root      []float64
	used      []bool // by combination
}

func newWeaver(b *bank, particles int) *weaver {
	quiet, job := *b.layout, *b.Job
	quiet.Job = &job
	return &weaver{bank: b, particles: particles, lane: quiet.newLane(), links: b.NewLinks(2), point: b.NewNormal(), used: make([]bool, b.combinations)}
}

// weave fills threads with the given number of independent draws. With 0 it fills
// them with weighted paths, which are all there are if nothing was pruned.
func (w *weaver) weave(from *generation, s span, draws, piece int) (loglik float64, err error) {
	// The bank counts the steps for the progress line, so the lane must not.
	w.lane.Task = w.Task.Quiet()
	exhaustive := false
	return w.rewind(from, s, func(step int, now, before *generation) error {
		if step == s.end-1 {
			exhaustive, w.rng = draws == 0 && !now.pruned, task.Random(w.Seed, (1+piece)<<32+now.steps)
			w.begin(now, s, draws, exhaustive)
		}
		clear(w.used)
		for i := range w.threads {
			t := &w.threads[i]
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

func (w *weaver) begin(last *generation, s span, draws int, exhaustive bool) {
	weights := make([]float64, len(last.items))
	for i, h := range last.items {
		weights[i] = h.logWeight
	}
	normalise(weights)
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
	w.threads = w.threads[:0]
	for i, end := range ends {
		clear(w.paths[i*steps : (i+1)*steps])
		t := thread{path: w.paths[i*steps : (i+1)*steps], at: int(end), weight: 1 / float64(len(ends)), state: w.states[i*w.Stride:][:w.Stride]}
		w.sample(t.state, w.smoother.Filtered(last.belief(t.at)))
		if exhaustive {
			t.weight = weights[end]
		}
		w.threads = append(w.threads, t)
	}
}

// sample draws a state. A direction that is still vague tells no parent from another, and stays at its mean.
func (w *weaver) sample(dst []float64, from *gauss.Normal) {
	copy(dst, from.Mean)
	w.root, _ = w.rooter.Append(w.root[:0], w.Stride, from.Cov, w.N, w.Stride)
	for at := 0; at < len(w.root); at += w.Stride {
		floats.AddScaled(dst, w.rng.NormFloat64(), w.root[at:][:w.Stride])
	}
}

// rechoose lets each thread that is in a combination change its parent, and draws its earlier state.
func (w *weaver) rechoose(before *generation, target int) error {
	a, err := w.system(target, w.step, w.slice)
	if err != nil {
		return err
	}
	w.gather(before, target)
	normalise(w.shares)
	cumulative := floats.CumSum(w.shares, w.shares)
	link := &w.links[0]
	trial := &w.links[1]
	for i := range w.threads {
		t := &w.threads[i]
		if int(t.path[w.slice]) != target {
			continue
		}
		logDensity, rank := w.linker.Bridge(link, t.state, before.belief(t.at), &a.System)
		for range proposals {
			k, _ := slices.BinarySearch(cumulative, w.rng.Float64()*cumulative[len(cumulative)-1])
			if w.parents[k] == t.at {
				continue
			}
			// Densities on supports of different dimension do not compare.
			other, otherRank := w.linker.Bridge(trial, t.state, before.belief(w.parents[k]), &a.System)
			if otherRank == rank && other > math.Inf(-1) && other-logDensity > -w.rng.ExpFloat64() {
				t.at, logDensity, link, trial = w.parents[k], other, trial, link
			}
		}
		copy(w.point.Mean, t.state)
		w.sample(t.state, w.back(link, a, &w.point, before.belief(t.at)))
	}
	return nil
}

// distinct weaves weighted paths, and merges those that are the same.
func (w *weaver) distinct(from *generation, s span) (loglik float64, err error) {
	if loglik, err = w.weave(from, s, 0, s.start); err != nil {
		return 0, err
	}
	order := func(a, b thread) int { return cmp.Or(a.at-b.at, slices.Compare(a.path, b.path)) }
	slices.SortFunc(w.threads, order)
	merged := w.threads[:0]
	for _, t := range w.threads {
		if last := len(merged) - 1; last >= 0 && order(merged[last], t) == 0 {
			merged[last].weight += t.weight
		} else if t.weight > 0 {
			merged = append(merged, t)
		}
	}
	w.threads = merged
	return loglik, nil
}

func (w *weaver) smoothTo(r *reporter, from *generation, s span) error {
	if _, err := w.distinct(from, s); err != nil {
		return err
	}
	l, blends := w.lane, w.NewBlends((s.end-s.first)*w.combinations)
	for _, t := range w.threads {
		var origin gauss.Belief
		l.path = t.path
		if from != nil {
			origin = from.belief(t.at)
		}
		_, err := l.rewind(origin, s, walker{begin: l.startSmoother, visit: func(step int, link *gauss.Link, next, prev gauss.Belief) error {
			blends[(step-s.first)*w.combinations+int(t.path[step-s.start])].Add(t.weight, l.smoother.Posterior(next))
			if link == nil {
				return nil
			}
			return l.back(step, s.start, link, next, prev)
		}})
		if err != nil {
			return err
		}
	}
	for step := s.first; step < s.end; step++ {
		if !r.wants(step, s.end) {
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

func (w *weaver) expect(into *tally, s span) (float64, error) {
	loglik, err := w.distinct(nil, s)
	for i := 0; err == nil && i < len(w.threads); i++ {
		w.lane.path = w.threads[i].path
		_, err = w.lane.expect(into, w.threads[i].weight, s)
	}
	for slice := 0; err == nil && slice < s.end-s.start; slice++ {
		for _, t := range w.threads {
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
