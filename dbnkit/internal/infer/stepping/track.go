package stepping

import (
	"errors"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/bind"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
)

// Track is what a stream remembers of one sequence: enough to go on, and to go
// over its last few steps again. One Track serves sequence after sequence, by Unpack and Pack.
type Track struct {
	id string // keys the sequence's random numbers
	// saved has states of the filter in order. The last is the present one.
	saved []Checkpoint
	bulky bool // saved is kept apart from the record
	// past is the evidence since the first of those, and the lags before it.
	past evidence.Data
	// loglik and rounding sum to the log-likelihood, so that a long stream loses no digits.
	loglik, rounding float64
	// The rest is room to work in.
	spare       evidence.Data
	checkpoints []Checkpoint
	numbers     []float64
}

// Loglik returns the log-likelihood of the steps so far.
func (t *Track) Loglik() float64 { return t.loglik + t.rounding }

// LoglikError returns the estimated error of Loglik, in a window that is Checked.
func (t *Track) LoglikError() float64 { return math.Sqrt(driver.LoglikVariance(t.present().State)) }

// Checkpoint is the filter's state after so many steps.
type Checkpoint struct {
	Steps int
	State engine.State
}

func (t *Track) present() Checkpoint { return t.saved[len(t.saved)-1] }

// Push filters a span of the data as the next steps of a sequence, and writes to
// the same steps of out, if not nil. The track can then go over the last keep
// steps again. After an error it must be unpacked anew.
func (w *Window) Push(t *Track, data *evidence.Data, span evidence.Span, keep int, out *engine.Output) error {
	loaded, err := w.follow(t, data, span)
	shift, cut := span.First-loaded.First, max(loaded.First, loaded.End-keep)
	for _, part := range []evidence.Span{{First: loaded.First, End: cut}, {First: cut, End: loaded.End}} {
		if err != nil || part.First == part.End {
			continue
		}
		next := Checkpoint{Steps: t.present().Steps + part.End - part.First}
		next.State, err = w.Advance(t.present().State, part, Route{Out: out, Wanted: part, Shift: shift, Logliks: true})
		t.saved = append(t.saved, next)
	}
	if err != nil {
		return withinSpan(shifted(w.final(err), shift), span)
	}
	for _, loglik := range w.logliks[loaded.First:loaded.End] {
		sum := t.loglik + loglik
		seen := sum - t.loglik
		t.loglik, t.rounding = sum, t.rounding+(t.loglik-(sum-seen))+(loglik-seen)
	}
	stale := 0
	for t.saved[stale+1].Steps <= t.present().Steps-keep {
		stale++
	}
	if t.bulky {
		t.saved = t.saved[stale:] // the stream still holds the old ones
	} else {
		t.saved = slices.Delete(t.saved, 0, stale)
	}
	wanted := t.present().Steps - t.saved[0].Steps + w.Net.MaxLag
	fresh := min(wanted, loaded.End-loaded.First)
	t.spare.Reset(w.Net)
	t.spare.Append(w.Net, &t.past, last(&t.past, wanted-fresh))
	t.spare.Append(w.Net, w.Data, last(w.Data, fresh))
	t.past, t.spare = t.spare, t.past
	return nil
}

func last(data *evidence.Data, steps int) evidence.Span {
	return evidence.Span{First: max(0, data.Steps()-steps), End: data.Steps()}
}

// withinSpan blames a fault in the steps before a span, such as a missing lagged input, on its first step.
func withinSpan(err error, span evidence.Span) error {
	if atStep, ok := errors.AsType[*evidence.StepError](err); ok {
		atStep.Step = max(atStep.Step, span.First)
	}
	return err
}

// follow loads a span of the data after the track's past.
func (w *Window) follow(t *Track, data *evidence.Data, span evidence.Span) (evidence.Span, error) {
	w.stepper.Key = driver.IDKey(w.Seed, t.id)
	loaded, err := w.Load(&t.past, last(&t.past, w.Net.MaxLag), data, span, false)
	if err == nil && len(w.Net.Nodes()) < len(w.Net.Variables) {
		err = bind.CheckInputsFrom(w.Net, w.Data, loaded.First)
	}
	return loaded, err
}

// Predict writes to a span of out the forecasts after a track, with the inputs and interventions in that span of the data.
func (w *Window) Predict(t *Track, data *evidence.Data, span evidence.Span, out *engine.Output) error {
	loaded, err := w.follow(t, data, span)
	if err == nil {
		_, err = w.Advance(t.present().State, loaded, Route{Out: out, Wanted: loaded, Shift: span.First - loaded.First})
	}
	return withinSpan(shifted(w.final(err), span.First-loaded.First), span)
}

// Revisit writes to a span of out the beliefs about as many of a track's last steps, given all
// its evidence. Only the very last can do without smoothing.
func (w *Window) Revisit(t *Track, span evidence.Span, smooth bool, out *engine.Output) error {
	w.stepper.Key = driver.IDKey(w.Seed, t.id)
	steps, from := span.End-span.First, t.saved[0]
	for _, saved := range t.saved {
		if saved.Steps <= t.present().Steps-steps {
			from = saved
		}
	}
	again := last(&t.past, t.present().Steps-from.Steps)
	loaded, err := w.Load(&t.past, evidence.Span{End: again.First}, &t.past, again, false)
	route := Route{Out: out, Wanted: last(w.Data, steps), Shift: span.End - loaded.End}
	if err == nil && !smooth {
		_, err = w.Advance(from.State, loaded, route)
	} else if err == nil {
		err = w.Smooth(from.State, loaded, route)
	}
	return withinSpan(shifted(w.final(err), route.Shift), span)
}
