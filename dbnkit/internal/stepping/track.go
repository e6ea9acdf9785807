package stepping

import (
	"errors"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/bind"
	"github.com/dbnkit/dbn/dbnkit/internal/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
)

// Track is what a stream remembers of one sequence: enough to go on, and to go
// over its last few steps again. The zero Track starts a sequence.
type Track struct {
	// Saved has states of the filter in order. The last is the present one.
	Saved []Checkpoint
	// Past is the evidence since the first of those, and the lags before it.
	Past *evidence.Data
	// Loglik and Rounding sum to the log-likelihood, so that a long stream loses no digits.
	Loglik, Rounding float64
	// spare takes turns with Past, so that a push which fails changes nothing.
	spare *evidence.Data
}

// Checkpoint is the filter's state after so many steps.
type Checkpoint struct {
	Steps int
	State engine.State
}

func (t *Track) present() Checkpoint { return t.Saved[len(t.Saved)-1] }

// Push filters a span of the data as the next steps of a sequence, and writes to
// the same steps of out, if not nil. The track that it returns can go over the last
// keep steps again. The old one stays sound until that is pushed to in turn.
func (w *Window) Push(t Track, data *evidence.Data, span evidence.Span, keep int, out *engine.Output) (Track, error) {
	if t.Past == nil {
		t.Saved, t.Past = []Checkpoint{{}}, &evidence.Data{Bounds: []int{0, 0}}
	}
	loaded, err := w.follow(&t, data, span)
	shift, cut := span.First-loaded.First, max(loaded.First, loaded.End-keep)
	for _, part := range []evidence.Span{{First: loaded.First, End: cut}, {First: cut, End: loaded.End}} {
		if err != nil || part.First == part.End {
			continue
		}
		next := Checkpoint{Steps: t.present().Steps + part.End - part.First}
		next.State, err = w.Advance(t.present().State, part, Route{Out: out, Wanted: part, Shift: shift, Logliks: true})
		t.Saved = append(t.Saved, next)
	}
	if err != nil {
		return t, withinSpan(shifted(err, shift), span)
	}
	for _, loglik := range w.logliks[loaded.First:loaded.End] {
		sum := t.Loglik + loglik
		seen := sum - t.Loglik
		t.Loglik, t.Rounding = sum, t.Rounding+(t.Loglik-(sum-seen))+(loglik-seen)
	}
	for t.Saved[1].Steps <= t.present().Steps-keep {
		t.Saved = t.Saved[1:]
	}
	if t.spare == nil {
		t.spare = &evidence.Data{}
	}
	wanted := t.present().Steps - t.Saved[0].Steps + w.Net.MaxLag
	fresh := min(wanted, loaded.End-loaded.First)
	t.spare.Reset(w.Net)
	t.spare.Append(w.Net, t.Past, last(t.Past, wanted-fresh))
	t.spare.Append(w.Net, w.Data, last(w.Data, fresh))
	t.Past, t.spare = t.spare, t.Past
	return t, nil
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
	loaded, err := w.Load(t.Past, last(t.Past, w.Net.MaxLag), data, span, false)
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
	return withinSpan(shifted(err, span.First-loaded.First), span)
}

// Revisit writes to a span of out the beliefs about as many of a track's last steps, given all
// its evidence. Only the very last can do without smoothing.
func (w *Window) Revisit(t *Track, span evidence.Span, smooth bool, out *engine.Output) error {
	steps, from := span.End-span.First, t.Saved[0]
	for _, saved := range t.Saved {
		if saved.Steps <= t.present().Steps-steps {
			from = saved
		}
	}
	again := last(t.Past, t.present().Steps-from.Steps)
	loaded, err := w.Load(t.Past, evidence.Span{End: again.First}, t.Past, again, false)
	route := Route{Out: out, Wanted: last(w.Data, steps), Shift: span.End - loaded.End}
	if err == nil && !smooth {
		_, err = w.Advance(from.State, loaded, route)
	} else if err == nil {
		err = w.Smooth(from.State, loaded, route)
	}
	return withinSpan(shifted(err, route.Shift), span)
}

// Restore checks a track that was read from a file, since the engines trust their data.
func (t *Track) Restore(net *model.Network) error {
	damaged := errors.New("a sequence's record does not fit the model")
	if len(t.Saved) < 2 || t.Past == nil || len(t.Past.Bounds) != 2 || len(t.Past.Series) != len(net.Variables) {
		return damaged
	}
	steps := t.Past.Steps()
	for i, s := range t.Past.Series {
		v := &net.Variables[i]
		fits := func(length, width int) bool { return length == 0 || length == steps*width }
		if !fits(len(s.States), 1) || !fits(len(s.Soft), len(v.States)) || !fits(len(s.Values), len(v.Columns)) ||
			slices.ContainsFunc(s.States, func(state int32) bool { return state < -1 || int(state) >= len(v.States) }) {
			return damaged
		}
	}
	for i := range t.Saved {
		if saved := &t.Saved[i]; saved.Steps > 0 && saved.State == nil {
			saved.State = engine.State{} // a file does not tell empty from nil
		}
	}
	return nil
}
