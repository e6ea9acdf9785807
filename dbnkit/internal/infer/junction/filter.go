package junction

// The messages before a sequence's first step, for sums and for maxima.
var opening, openingScore = uniform(1, false), uniform(1, true)

// filter goes forwards from step first to end, and harvests from step wanted on.
// The message that it returns lasts until its next call.
func (w *propagator) filter(from *message, first, wanted, end int) (*message, float64, error) {
	if w.Out == nil && w.Stats == nil {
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
		from, loglik = next, loglik+growth
		w.Out.AddLoglik(step, growth)
		w.pace.Count(1)
	}
	return from, loglik, nil
}

// other returns the one of the propagator's two messages that is not m.
func (w *propagator) other(m *message) *message {
	if m == &w.messages[0] {
		return &w.messages[1]
	}
	return &w.messages[0]
}

// silence returns the backward message of no evidence.
func (w *propagator) silence(cells int) *message {
	if w.ones == nil || cap(w.ones.values) < cells {
		w.ones = uniform(cells, false)
	}
	w.ones.values, w.ones.total = w.ones.values[:cells], float64(cells)
	return w.ones
}
