package junction

import (
	"math/rand/v2"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/logspace"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
)

// trace fills paths with draws of a sequence's unknowns, or without rng with their best
// states, whose log probability it returns.
func (w *propagator) trace(paths []engine.Path, first, end int, rng *rand.Rand) (float64, error) {
	start := opening
	if w.max {
		start = openingScore
	}
	last, logProb, err := w.record(forwards, start, first, end)
	if err == nil {
		err = w.chooseLast(paths, end-1, last, rng)
	}
	for step := end - 1; err == nil && step >= first; step-- {
		err = w.traceStep(paths, step, rng)
	}
	return logProb, err
}

// chooseLast picks the states of the interface after a sequence's last step.
func (w *propagator) chooseLast(paths []engine.Path, step int, last *message, rng *rand.Rand) error {
	_, r, err := w.at(step)
	if err != nil {
		return err
	}
	choose := func() int { return logspace.Best(last.values) }
	if rng != nil {
		probs := last.probabilities(&w.scratch[0])
		choose = func() int { return resample.Draw(probs, rng.Float64()*last.total) }
	}
	for _, path := range paths {
		for i, cell := len(r.Out)-1, choose(); i >= 0; i-- {
			v := r.Out[i]
			path[v.Variable].States[step-v.Lag], cell = int32(cell%w.Size(v)), cell/w.Size(v)
		}
	}
	return nil
}

// traceStep takes a step again, keeping its tables, and reads the other states from them.
func (w *propagator) traceStep(paths []engine.Path, step int, rng *rand.Rand) error {
	from, err := w.tape.Play(step, w.crossing[forwards])
	if err != nil {
		return err
	}
	if _, err = w.pass(tracing, step, from, nil, &w.messages[0]); err != nil {
		return err
	}
	_, r, _ := w.at(step) // it was just read
	w.pace.Count(1)
	if r.plan == nil {
		return nil
	}
	m := w.machine(r.station, tracing, false)
	w.states = append(w.states[:0], make([]int32, len(r.variables))...)
	for _, path := range paths {
		for i, v := range r.Out {
			w.states[r.plan.Output[i]] = path[v.Variable].States[step-v.Lag]
		}
		m.Trace(w.states, rng)
		for i, v := range r.variables {
			path[v.Variable].States[step-v.Lag] = w.states[i]
		}
	}
	return nil
}
