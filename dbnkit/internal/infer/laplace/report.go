package laplace

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/points"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"gonum.org/v1/gonum/floats"
)

// probabilityGoal is to a probability what momentGoal is to a moment.
const probabilityGoal = momentGoal * engine.ProbabilityTolerance / engine.MomentTolerance

// shortfallOf returns a step's errors as a share of their goals.
func shortfallOf(e engine.Estimate) float64 {
	return max(e.Moment/momentGoal, e.Probability/probabilityGoal)
}

// report writes the marginals of the stage that the draws are at, and returns their errors.
func (w *worker) report(stage int, weights []float64) (estimate engine.Estimate, err error) {
	out, step := w.share.Out, w.stepOf(stage)+w.shift
	if len(w.reporter.Summaries) < len(out.Nodes) {
		w.reporter.Summaries = make([]points.Summary, len(out.Nodes))
	}
	for i, node := range out.Nodes {
		var own engine.Estimate
		if w.Column(node) >= 0 {
			own = w.summariseState(&w.reporter.Summaries[i], node, stage, weights)
		} else {
			own, err = w.summariseReading(&w.reporter.Summaries[i], node, stage, weights)
		}
		if err != nil {
			return estimate, err
		}
		estimate = estimate.Max(own)
	}
	w.reporter.Write(out, w.Net, step, weights)
	squares, _ := simd.Deviations(weights, weights, 0)
	w.share.Note(0, step, step+1, 1/squares)
	return estimate, nil
}

func (w *worker) summariseState(s *points.Summary, node, stage int, weights []float64) (estimate engine.Estimate) {
	first := w.Column(node)
	columns := w.state.columns[first:][:len(w.Net.Variables[node].Columns)]
	s.Direct(0, false, weights, columns, points.Describing(w.share.Out))
	for j, column := range columns {
		if w.unresolved(stage, first+j) {
			markUnresolved(s, j)
			continue
		}
		estimate.Moment = max(estimate.Moment, w.measure(weights, column, nil).error)
	}
	return estimate
}

func (w *worker) summariseReading(s *points.Summary, node, stage int, weights []float64) (estimate engine.Estimate, err error) {
	family := w.Net.FamilyAt(node, w.sliceOf(stage))
	r := w.readings[slices.IndexFunc(w.readings, func(r *reading) bool { return r.family == family })]
	r.visit(w.window, stage, w.state.columns)
	states, describing := len(r.kernel.Shape.States), points.Describing(w.share.Out)
	if !slices.ContainsFunc(r.y, points.Missing) {
		s.Direct(states, false, weights, r.y, describing)
		return estimate, nil
	}
	if err := s.Child(r.kernel, weights, r.y, nil, &r.at, describing); err != nil {
		return estimate, r.fault(w.window, stage, err)
	}
	switch {
	case states > 0:
		// No probability varies more between the draws than a fair coin does.
		estimate.Probability = 0.5 / math.Sqrt(2*w.families(weights))
	case w.readsUnresolved(r, stage):
		for j, y := range r.y {
			if points.Missing(y) {
				markUnresolved(s, j)
			}
		}
	case len(r.y) == 1:
		w.outputs = points.Columns(w.outputs, 2, w.draws)
		err = r.kernel.Moments(w.outputs[0], w.outputs[1], &r.at)
		estimate.Moment = w.measure(weights, w.outputs[0], w.outputs[1]).error
	default:
		for _, j := range r.hidden {
			estimate.Moment = max(estimate.Moment, w.measure(weights, r.at.Continuous[j], nil).error)
		}
	}
	return estimate, err
}

// readsUnresolved reports whether a visited reading's mean or variance changes along a direction that is still diffuse.
func (w *worker) readsUnresolved(r *reading, stage int) bool {
	for direction := range slices.Chunk(w.marginals[stage].Diffuse, w.Stride) {
		pair := make([][]float64, w.N)
		for i, x := range w.row(w.states, stage) {
			pair[i] = []float64{x, x + direction[i]/max(slices.Max(direction), -slices.Min(direction))}
		}
		if r.differs(w.window, stage, pair) {
			return true
		}
	}
	return false
}

// differs reports whether a reading's moments differ between two states. It leaves the reading as it was visited.
func (r *reading) differs(w *window, stage int, pair [][]float64) bool {
	probe := newReading(w.job, r.family, r.readingForm)
	probe.visit(w, stage, pair)
	var rows [2]points.Summary
	for i, weights := range [][]float64{{1, 0}, {0, 1}} {
		if rows[i].Child(probe.kernel, weights, probe.y, nil, &probe.at, false) != nil {
			return true
		}
	}
	return !floats.EqualApprox(rows[0].Row, rows[1].Row, 1e-6)
}

// markUnresolved gives a column an infinite variance, as the Kalman engines do.
func markUnresolved(s *points.Summary, column int) {
	s.Row[2*column+1] = math.Inf(1)
	dim := len(s.Row) / 2
	belief := engine.Belief{Weights: one, Covs: make([]float64, dim*dim)}
	for j := range dim {
		belief.Means = append(belief.Means, s.Row[2*j])
		belief.Covs[j*(dim+1)] = s.Row[2*j+1] * s.Row[2*j+1]
	}
	s.Belief = belief
}
