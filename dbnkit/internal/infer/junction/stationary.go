package junction

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/markov"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

const (
	// mostSolved is the most joint states whose transition matrix is built and solved.
	mostSolved = 4096
	// patience estimates the nanoseconds that building the matrix, or iterating without it, may take.
	patience = 3e10
)

// Stationary writes, as the last step's, the marginals that the steps tend to on
// average. The job is for Filter, on one sequence of MaxLag+1 steps without evidence.
func Stationary(job *engine.Job, out *engine.Output) error {
	return stationary(job, out, mostSolved)
}

func stationary(job *engine.Job, out *engine.Output, mostSolved int) error {
	g, err := factor.New(job)
	if err != nil {
		return err
	}
	for _, graph := range g.Parts() {
		p, err := newPart(graph, choices{joint: true})
		if err == nil {
			err = p.stationary(out, mostSolved)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *part) stationary(out *engine.Output, mostSolved int) error {
	last, w := p.Net.MaxLag, p.newPropagator()
	w.begin(&engine.Share{Span: evidence.Span{End: last + 1}, Out: out, Pace: task.Pace{Task: p.Task}})
	start, _, err := w.filter(opening, 0, last, last)
	if err != nil {
		return err
	}
	probs := slices.Clone(start.probabilities(&w.scratch[0]))
	floats.Scale(1/start.total, probs)
	if len(probs) <= mostSolved && (w.hasMatrix(len(probs)) || float64(len(probs))*w.cost < patience) {
		probs, err = w.solve(last, probs)
	} else {
		err = w.iterate(last, probs)
	}
	if err != nil {
		return err
	}
	if _, _, err = w.filter(plain(probs), last, last, last+1); err != nil {
		return err
	}
	return w.finish()
}

func plain(probs []float64) *message {
	m := &message{values: probs}
	m.total, _, m.least = simd.Survey(probs)
	return m
}

// hasMatrix reports whether the joint chain's states are those of the interface.
func (p *part) hasMatrix(states int) bool { return p.joint != nil && p.joint.size == states }

// follow sets dst to the distribution a step after probs.
func (w *propagator) follow(step int, dst, probs []float64) error {
	next := &w.messages[0]
	if _, err := w.pass(forwards, step, plain(probs), nil, next); err != nil {
		return err
	}
	floats.ScaleTo(dst, 1/next.total, next.probabilities(&w.scratch[0]))
	return nil
}

func (w *propagator) solve(step int, start []float64) ([]float64, error) {
	n := len(start)
	matrix := make([]float64, n*n)
	if j := w.joint; w.hasMatrix(n) {
		j.markov()
		for entry, p := range j.probs {
			matrix[int(j.from[entry])*n+int(j.to[entry])] = p
		}
		return markov.Limit(matrix, start, w.Task)
	}
	certain := make([]float64, n)
	for state := range n {
		certain[state] = 1
		if err := w.follow(step, matrix[state*n:][:n], certain); err != nil {
			return nil, err
		}
		certain[state] = 0
	}
	return markov.Limit(matrix, start, w.Task)
}

// iterate takes steps until no probability changes in its first 13 digits. A share
// stays behind at each, which changes no limit, and lets a periodic chain settle.
func (w *propagator) iterate(step int, probs []float64) error {
	const stays, negligible = 0.1, 1e-100
	next, steps := make([]float64, len(probs)), int(patience/(w.cost+5*float64(len(probs))))
	for range steps {
		if err := w.follow(step, next, probs); err != nil {
			return err
		}
		settled := true
		for i, p := range probs {
			probs[i] = stays*p + (1-stays)*next[i]
			settled = settled && math.Abs(next[i]-p) <= 1e-13*p+negligible
		}
		if settled {
			return nil
		}
	}
	return fmt.Errorf("%s, too many to solve for, and after %d steps their distribution still changes", w.describe(w.frontier), steps)
}
