package junction

import (
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/checkpoint"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// smooth is the forward-backward algorithm. It harvests the steps from first to end, and returns their log-likelihood.
func (w *propagator) smooth(start *message, first, end int) (float64, error) {
	_, last, err := w.at(end - 1)
	if err != nil {
		return 0, err
	}
	silence := w.silence(last.out)
	const worthTwoCores = 1e5
	if share := float64(end-first) / float64(w.Data.Steps()); w.Verb == engine.Stream || !w.forced.split && (share < 0.3 || share*w.cost < worthTwoCores) {
		_, loglik, err := w.record(forwards, start, first, end)
		if err != nil {
			return 0, err
		}
		return loglik, w.sweepBack(&w.tape, silence, first, end)
	}
	// The two passes start from the ends on two cores and cross in the middle.
	// Each then finishes the half that the other recorded.
	if w.helper == nil {
		w.helper = w.newPropagator()
	}
	if !w.helping {
		w.beginHelper()
	}
	middle, logliks := (first+end)/2, [2]float64{}
	var forward, backward *message
	err = task.Both(func() (err error) {
		forward, logliks[0], err = w.record(forwards, start, first, middle)
		return err
	}, func() (err error) {
		backward, _, err = w.helper.record(backwards, silence, end, middle)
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
func (w *propagator) sweepOn(t *checkpoint.Tape[*message], forward *message, first, end int) (loglik float64, err error) {
	for step := first; step < end; step++ {
		backward, err := t.Play(step+1, w.crossing[backwards])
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
		forward, loglik = next, loglik+growth
		w.pace.Count(1)
	}
	return loglik, nil
}

// sweepBack carries the backward message against a tape of forward ones.
func (w *propagator) sweepBack(t *checkpoint.Tape[*message], backward *message, first, end int) error {
	forward, err := t.Play(end, w.crossing[forwards])
	for step := end - 1; err == nil && step >= first; step-- {
		if _, err = w.reserve(step, backwards); err != nil {
			break
		}
		if err = w.takeMarginals(step, forward, backward); err != nil {
			break
		}
		if forward, err = t.Play(step, w.crossing[forwards]); err != nil {
			break
		}
		next := w.other(backward)
		_, err = w.pass(backwards, step, backward, forward, next)
		backward = next
		w.pace.Count(1)
	}
	return err
}

// record runs a message onto the tape. It returns the last one, and the log of the factor by which the total grew.
func (w *propagator) record(k kind, start *message, from, to int) (*message, float64, error) {
	w.tape.Width = w.tapeWidth()
	w.planned = max(w.planned, min(max(to-from, from-to), w.tape.Width)+2)
	w.tape.Start(from).set(start)
	return w.tape.Record(to, w.crossing[k])
}

// newMessages returns a batch of messages with room for any step's.
func (w *propagator) newMessages() []*message {
	const slabCells = 1 << 21 // enough to get huge pages; faulting in small ones takes longer than a step
	cells := (int(w.message) + 7) &^ 7
	batch := make([]*message, min(max(1, w.planned-w.made, w.made/4), max(1, slabCells/max(8, cells))))
	messages, slab := make([]message, len(batch)), simd.Allocate[float64](len(batch)*cells)
	for i := range batch {
		messages[i].values = slab[i*cells:][:0:cells]
		batch[i] = &messages[i]
	}
	w.made += len(batch)
	return batch
}
