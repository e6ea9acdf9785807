package markov

import (
	"errors"
	"slices"
)

// Stepper is a filter that can stop and go on, with the result of Chain.Filter to the last bit.
type Stepper struct {
	window  *window
	carried []float64
}

// NewStepper returns a filter that visits lane. It reads neither Bounds nor
// Lookup, and takes new lanes only to smooth a long stretch.
func (c *Chain) NewStepper(lane Lane) *Stepper {
	alone := Chain{Prior: c.Prior, Transition: c.Transition, NewLane: c.NewLane, Task: c.Task, Bounds: []int{0, 0}}
	return &Stepper{newWindow(alone.newRun(), lane), make([]float64, c.Transition.stride)}
}

// Advance visits the steps from first to end. It starts from what an earlier
// call returned, or from nil at the start of a sequence.
func (s *Stepper) Advance(from []float64, first, end int) ([]float64, error) {
	w := s.window
	carried, err := w.resume(from, s.carried)
	if err != nil {
		return nil, err
	}
	for w.first, w.ends = first, true; w.first < end; w.first += w.steps {
		w.steps = min(w.span, end-w.first)
		w.readEvidence(true)
		w.forward.reset(w.steps+1, w.stride)
		w.forward.set(0, carried)
		if _, deadEnd := w.sweep(&w.forward, w.Transition.forward(), 0, w.steps); deadEnd >= 0 {
			return nil, w.impossibleAt(deadEnd)
		}
		carried = message{w.forward.at(w.steps), w.forward.forms[w.steps]}
		w.visit(false)
		if err := w.Task.Advance(w.steps); err != nil {
			return nil, err
		}
	}
	return append(append(make([]float64, 0, w.size+1), carried.row[:w.size]...), float64(carried.form)), nil
}

// resume turns what Advance returned back into a message, kept in row.
func (r *run) resume(from, row []float64) (message, error) {
	if from == nil {
		return r.start, nil
	}
	if len(from) != r.size+1 || !slices.Contains([]float64{float64(plain), float64(recovered), float64(logarithmic)}, from[r.size]) {
		return message{}, errors.New("the filter's state belongs to another model or engine")
	}
	m := message{row, form(from[r.size])}
	copy(m.row, from[:r.size])
	return m, nil
}

// Smooth visits the steps from first to end given the evidence up to end. It
// starts as Advance does.
func (s *Stepper) Smooth(from []float64, first, end int) (err error) {
	w := s.window
	start := w.start
	defer func() { w.start = start }()
	if w.start, err = w.resume(from, s.carried); err != nil {
		return err
	}
	w.Bounds[0], w.Bounds[1] = first, end
	if whole := (unit{0, 1}); w.pieces(whole) == 1 {
		return w.explain(w.smoothPiece(whole, 0, message{}, message{}, false))
	}
	return w.explain(w.each((*worker).smooth))
}
