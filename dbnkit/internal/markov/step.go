package markov

import "slices"

// Stepper is a filter that can stop and go on, with the result of Chain.Filter to the last bit.
type Stepper struct{ window *window }

// NewStepper returns a filter that visits lane. It reads neither Bounds nor Lookup.
func (c *Chain) NewStepper(lane Lane) *Stepper {
	alone := Chain{Prior: c.Prior, Transition: c.Transition, Task: c.Task, Bounds: []int{0}}
	return &Stepper{newWindow(alone.newRun(), lane)}
}

// Advance visits the steps from first to end. It starts from what an earlier
// call returned, or from nil at the start of a sequence.
func (s *Stepper) Advance(from []float64, first, end int) ([]float64, error) {
	w := s.window
	carried := w.start
	if from != nil {
		if len(from) != w.size+1 {
			return nil, errForeignState
		}
		carried = message{append(slices.Clone(from[:w.size]), make([]float64, w.stride-w.size)...), form(from[w.size])}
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
