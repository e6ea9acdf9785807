package junction

import (
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/elim"
	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/simd"
	"github.com/dbnkit/dbn/dbnkit/internal/task"
)

// The messages before a sequence's first step, for sums and for maxima.
var opening, openingScore = uniform(1, false), uniform(1, true)

func (p *part) filterAll(r *request, logliks []float64) error {
	return p.eachSequence(r, func(w *walker, sequence, first, end int) error {
		wanted := first
		if r.out != nil && r.out.Tail > 0 {
			wanted = end - r.out.Tail
		}
		_, loglik, err := w.filter(opening, first, wanted, end)
		logliks[sequence] += loglik
		return err
	})
}

// filter goes forwards from step first to end, and harvests from step wanted on.
// The message that it returns lasts until its next call.
func (w *walker) filter(from *message, first, wanted, end int) (*message, float64, error) {
	if w.out == nil && w.stats == nil && w.probe == nil {
		wanted = end
	}
	loglik := 0.0
	for step := first; step < end; step++ {
		var silence *message
		if step >= wanted {
			s, err := w.reserve(step, forwards)
			if err != nil {
				return nil, 0, err
			}
			if len(s.posteriors) > 0 {
				silence = w.silence(s.out)
			}
		}
		next := w.other(from)
		growth, err := w.pass(forwards, step, from, silence, next)
		if err == nil && step >= wanted {
			err = w.takeMarginals(step, next, nil)
		}
		if err != nil {
			return nil, 0, err
		}
		if from, loglik, w.done = next, loglik+growth, w.done+1; w.logliks != nil {
			w.logliks[step] += growth
		}
	}
	return from, loglik, nil
}

// other returns the one of the walker's two messages that is not m.
func (w *walker) other(m *message) *message {
	if m == &w.messages[0] {
		return &w.messages[1]
	}
	return &w.messages[0]
}

// silence returns the backward message of no evidence.
func (w *walker) silence(cells int) *message {
	if w.ones == nil || cap(w.ones.values) < cells {
		w.ones = uniform(cells, false)
	}
	w.ones.values, w.ones.total = w.ones.values[:cells], float64(cells)
	return w.ones
}

// runApart answers a graph whose steps are independent, so that the cores share
// the steps and filtering is smoothing.
func (p *part) runApart(r *request, logliks []float64) error {
	const grain = 256
	bounds, steps := p.Data.Bounds, p.Data.Steps()
	grains := (steps + grain - 1) / grain
	heads := make([]float64, grains) // what a share adds to a sequence that another began
	err := p.share(r, grains, func(i int) int { return min(steps, i*grain) }, func(w *walker, from, _ int) error {
		sequence := evidence.SequenceOf(bounds, w.first)
		return w.eachRun(func(first int, growths []float64) {
			for end := first + len(growths); first < end; {
				stop := min(end, bounds[sequence+1])
				if sum := floats.Sum(growths[:stop-first]); bounds[sequence] < w.first {
					heads[from] += sum
				} else {
					logliks[sequence] += sum
				}
				if growths, first = growths[stop-first:], stop; stop == bounds[sequence+1] {
					sequence++
				}
			}
		})
	})
	for i, head := range heads {
		logliks[evidence.SequenceOf(bounds, i*grain)] += head
	}
	return err
}

// eachRun filters all the walker's steps as independent ones, and visits their
// log-likelihoods. Steps without unknowns are done by the run.
func (w *walker) eachRun(visit func(first int, growths []float64)) error {
	var growths []float64
	for first := w.first; first < w.end; first += len(growths) {
		win, r, err := w.at(first)
		if err != nil {
			return err
		}
		growths = append(growths[:0], win.offsets[first-win.first:r.end-win.first]...)
		if r.plan == nil && floats.Min(growths) > simd.Never/1e10 {
			err = w.takeKnown(first, growths)
		} else {
			for t := 0; err == nil && t < len(growths); t++ {
				_, growths[t], err = w.filter(opening, first+t, first+t, first+t+1)
			}
		}
		if err != nil {
			return err
		}
		visit(first, growths)
	}
	return nil
}

func (w *walker) takeKnown(first int, growths []float64) error {
	if w.logliks != nil {
		floats.Add(w.logliks[first:][:len(growths)], growths)
	}
	if _, err := w.reserve(first, forwards); err != nil {
		return err
	}
	w.harvest.end, w.elapsed = first+len(growths), w.elapsed+20*float64(len(growths))
	return w.report(len(growths))
}

func (p *part) smoothAll(r *request, logliks []float64) error {
	return p.explain(p.eachSequence(r, func(w *walker, sequence, first, end int) error {
		loglik, err := w.smooth(opening, first, end)
		logliks[sequence] += loglik
		return err
	}))
}

// explain replaces a dead end by the first impossible step.
func (p *part) explain(err error) error {
	var fault *evidence.StepError
	if errors.Is(err, errDeadEnd) || errors.As(err, &fault) {
		if first := p.filterAll(&request{}, make([]float64, p.Data.Sequences())); first != nil {
			return first
		}
	}
	return err
}

// smooth harvests the steps from first to end, and returns their log-likelihood.
func (w *walker) smooth(start *message, first, end int) (float64, error) {
	_, last, err := w.at(end - 1)
	if err != nil {
		return 0, err
	}
	silence := w.silence(last.out)
	const worthTwoCores = 1e5
	if share := float64(end-first) / float64(w.Data.Steps()); w.stream == w || !w.forced.split && (share < 0.3 || share*w.cost < worthTwoCores) {
		_, loglik, err := w.tape.record(forwards, start, first, end)
		if err != nil {
			return 0, err
		}
		return loglik, w.sweepBack(&w.tape, silence, first, end)
	}
	// The two passes start from the ends on two cores and cross in the middle.
	// Each then finishes the half that the other recorded.
	if w.helper == nil {
		w.helper = w.newWalker(w.fork(w.part), w.first, w.end)
	}
	middle, logliks := (first+end)/2, [2]float64{}
	var forward, backward *message
	err = both(func() (err error) {
		forward, logliks[0], err = w.tape.record(forwards, start, first, middle)
		return err
	}, func() (err error) {
		backward, _, err = w.helper.tape.record(backwards, silence, end, middle)
		return err
	})
	if err != nil {
		return 0, err
	}
	w.messages[0].set(forward)
	w.helper.messages[0].set(backward)
	err = both(func() (err error) {
		logliks[1], err = w.sweepOn(&w.helper.tape, &w.messages[0], middle, end)
		return err
	}, func() error { return w.helper.sweepBack(&w.tape, &w.helper.messages[0], first, middle) })
	return logliks[0] + logliks[1], err
}

func both(first, second func() error) error {
	return task.Parallel(2, func(i int) error { return []func() error{first, second}[i]() })
}

// sweepOn carries the forward message against a tape of backward ones.
func (w *walker) sweepOn(t *tape, forward *message, first, end int) (loglik float64, err error) {
	for step := first; step < end; step++ {
		backward, err := t.play(w, step+1)
		if err == nil {
			_, err = w.reserve(step, forwards)
		}
		if err != nil {
			return 0, err
		}
		next := w.other(forward)
		growth, err := w.pass(forwards, step, forward, backward, next)
		if err == nil {
			err = w.takeMarginals(step, next, backward)
		}
		if err != nil {
			return 0, err
		}
		forward, loglik, w.done = next, loglik+growth, w.done+1
	}
	return loglik, nil
}

// sweepBack carries the backward message against a tape of forward ones.
func (w *walker) sweepBack(t *tape, backward *message, first, end int) error {
	forward, err := t.play(w, end)
	for step := end - 1; err == nil && step >= first; step-- {
		if _, err = w.reserve(step, backwards); err != nil {
			break
		}
		if err = w.takeMarginals(step, forward, backward); err != nil {
			break
		}
		if forward, err = t.play(w, step); err != nil {
			break
		}
		next := w.other(backward)
		_, err = w.pass(backwards, step, backward, forward, next)
		backward, w.done = next, w.done+1
	}
	return err
}

// traceAll fills paths with the best states of the unknowns, or with draws of them.
func (p *part) traceAll(paths []factor.Path, logProbs []float64, best bool) error {
	if p.widest == 0 {
		return p.runApart(&request{}, logProbs)
	}
	return p.eachSequence(&request{max: best}, func(w *walker, sequence, first, end int) error {
		start, rng := openingScore, (*rand.Rand)(nil)
		if !best {
			start, rng = opening, task.Random(p.Seed, sequence*len(p.Net.Variables)+p.Nodes[0])
		}
		last, logProb, err := w.tape.record(forwards, start, first, end)
		if logProbs[sequence] += logProb; err != nil {
			return err
		}
		if err := w.chooseLast(paths, end-1, last, rng); err != nil {
			return err
		}
		for step := end - 1; err == nil && step >= first; step-- {
			err = w.traceStep(paths, step, rng)
		}
		return err
	})
}

// chooseLast picks the states of the interface after a sequence's last step.
func (w *walker) chooseLast(paths []factor.Path, step int, last *message, rng *rand.Rand) error {
	_, r, err := w.at(step)
	if err != nil {
		return err
	}
	choose := func() int { return elim.Best(last.values) }
	if rng != nil {
		probs := last.probabilities(&w.scratch[0])
		choose = func() int { return cpd.Draw(probs, rng.Float64()*last.total) }
	}
	for _, path := range paths {
		for i, cell := len(r.Out)-1, choose(); i >= 0; i-- {
			v := r.Out[i]
			path[v.Variable][step-v.Lag], cell = int32(cell%w.Size(v)), cell/w.Size(v)
		}
	}
	return nil
}

// traceStep takes a step again, keeping its tables, and reads the other states from them.
func (w *walker) traceStep(paths []factor.Path, step int, rng *rand.Rand) error {
	from, err := w.tape.play(w, step)
	if err != nil {
		return err
	}
	if _, err = w.pass(tracing, step, from, nil, &w.messages[0]); err != nil {
		return err
	}
	_, r, _ := w.at(step) // it was just read
	if w.done++; r.plan == nil {
		return nil
	}
	m := w.machine(r.station, tracing, false)
	w.states = append(w.states[:0], make([]int32, len(r.variables))...)
	for _, path := range paths {
		for i, v := range r.Out {
			w.states[r.plan.Output[i]] = path[v.Variable][step-v.Lag]
		}
		m.Trace(w.states, rng)
		for i, v := range r.variables {
			path[v.Variable][step-v.Lag] = w.states[i]
		}
	}
	return nil
}
