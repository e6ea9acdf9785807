package junction

import (
	"errors"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
)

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
	if share := float64(end-first) / float64(w.Data.Steps()); w.Verb == engine.Stream || !w.forced.split && (share < 0.3 || share*w.cost < worthTwoCores) {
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
	err = task.Both(func() (err error) {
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
	err = task.Both(func() (err error) {
		logliks[1], err = w.sweepOn(&w.helper.tape, &w.messages[0], middle, end)
		return err
	}, func() error { return w.helper.sweepBack(&w.tape, &w.helper.messages[0], first, middle) })
	return logliks[0] + logliks[1], err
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
