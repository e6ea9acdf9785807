package junction

import (
	"math/rand/v2"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/elim"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
)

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
		logProbs[sequence] += logProb
		if err != nil {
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
		choose = func() int { return resample.Draw(probs, rng.Float64()*last.total) }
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
	w.done++
	if r.plan == nil {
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
