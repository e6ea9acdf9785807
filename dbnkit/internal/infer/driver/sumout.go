package driver

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/law"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// sumOut applies Decode's rule to the path of an engine that maximised every parent.
// It empties the values that are to be summed out, and corrects each sequence's log
// probability by the log-likelihood of the path without them, less that with them.
// For a Gaussian the rest of the path is then still the best. Discrete nodes are decoded again.
func (r *Run) sumOut(path engine.Path, logProbs []float64) error {
	if !slices.ContainsFunc(r.Net.Families, r.hasGappedParent) {
		return nil
	}
	hidden := gappedNodes(path)
	for node, v := range r.Net.Nodes() {
		hidden[node] = hidden[node] && !v.Observed
	}
	if err := r.fillGaps(path, hidden, bestPath); err != nil {
		return err
	}
	var fates evidence.Fates
	var numbers, states batch
	filled := r.asData(path)
	for sequence := range logProbs {
		span := r.Data.Span(sequence)
		fates.Find(r.Net, r.Data, span)
		summed := r.summedCells(path, span, &fates)
		var chosen *batch
		for _, c := range summed {
			switch {
			case !filled.Known(r.Net, c.node, c.step):
			case r.Net.Variables[c.node].Discrete():
				chosen = &states
			case chosen == nil:
				chosen = &numbers
			}
		}
		if chosen != nil {
			chosen.sequences = append(chosen.sequences, sequence)
			chosen.spans = append(chosen.spans, span)
			chosen.summed = append(chosen.summed, summed...)
		}
	}
	if err := r.sumOutBatch(path, numbers, false, logProbs); err != nil {
		return evidence.Uncut(err, numbers.spans...)
	}
	return evidence.Uncut(r.sumOutBatch(path, states, true, logProbs), states.spans...)
}

// cell is a node at a step.
type cell struct{ node, step int }

// batch is sequences that are summed out together, since opening an engine costs more than a short sequence.
type batch struct {
	sequences []int
	spans     []evidence.Span
	summed    []cell
}

// summedCells lists the gaps of a sequence that are to be summed out. It erases the
// barren numbers instead, which are in no engine's log probability even if it gave them a value.
func (r *Run) summedCells(path engine.Path, span evidence.Span, fates *evidence.Fates) (summed []cell) {
	for node, v := range r.Net.Nodes() {
		for step := span.First; path[node].Open && step < span.End; step++ {
			switch fate := fates.Of(node, step-span.First); {
			case fate == evidence.Maximised || r.Data.Known(r.Net, node, step):
			case fate == evidence.Barren && !v.Discrete():
				r.erase(path, cell{node, step})
			default:
				summed = append(summed, cell{node, step})
			}
		}
	}
	return summed
}

func (r *Run) sumOutBatch(path engine.Path, b batch, hasStates bool, logProbs []float64) error {
	if b.sequences == nil {
		return nil
	}
	whole := r.asData(path).Cut(r.Net, b.spans...)
	if hasStates {
		if err := r.decodeStates(path, b.spans, whole); err != nil {
			return err
		}
	}
	r.erase(path, b.summed...)
	before, err := r.scorePaths(whole)
	if err != nil {
		return err
	}
	after, err := r.scorePaths(r.asData(path).Cut(r.Net, b.spans...))
	if err != nil {
		return err
	}
	for i, sequence := range b.sequences {
		logProbs[sequence] += after[i] - before[i]
	}
	return nil
}

// decodeStates gives some sequences the best states for the numbers in whole, if an engine that sums by itself can.
func (r *Run) decodeStates(path engine.Path, spans []evidence.Span, whole *evidence.Data) error {
	data, out := r.Data.Cut(r.Net, spans...), &engine.Output{}
	for node, v := range r.Net.Nodes() {
		if !v.Discrete() {
			data.Series[node] = whole.Series[node]
		} else if path[node].Open {
			out.Nodes = append(out.Nodes, node)
		}
	}
	out.Write = func(i, first, end int, rows []float64, stride int) {
		for step := first; step < end; step++ {
			own := evidence.SequenceOf(data.Bounds, step)
			path.Set(out.Nodes[i], spans[own].First+step-data.Bounds[own], rows[(step-first)*stride])
		}
	}
	exact, err := r.reopen(engine.Decode, data, func(m *engine.Method) bool { return m.SumsInDecode })
	if engine.IsUnsuited(err) || engine.IsTooLarge(err) {
		return nil
	}
	if err == nil {
		_, err = exact.Decode(out)
	}
	return err
}

func (r *Run) reopen(verb engine.Verb, data *evidence.Data, capable func(*engine.Method) bool) (Runner, error) {
	job := &engine.Job{Verb: verb, Net: r.Net, Data: data, Task: r.Task.Quiet(), Settings: engine.Settings{Seed: r.Seed}}
	if r.Reopen != nil {
		return r.Reopen(job, capable)
	}
	if capable != nil && !capable(r.Method) {
		return nil, engine.Unsuited("no other engine is known")
	}
	return Opener(r.Method)(job)
}

func (r *Run) hasGappedParent(f network.Family) bool {
	return slices.ContainsFunc(f.Parents, func(p network.Parent) bool {
		return r.Net.Variables[p.Variable].Observed && !r.Data.Series[p.Variable].Complete
	})
}

// erase puts back some of the evidence's gaps.
func (r *Run) erase(path engine.Path, cells ...cell) {
	for _, c := range cells {
		dim := len(r.Net.Variables[c.node].Columns)
		if dim == 0 {
			path[c.node].States[c.step] = -1
			continue
		}
		own := path[c.node].Values[c.step*dim:][:dim]
		simd.Fill(own, math.NaN())
		if given := r.Data.Series[c.node].Values; given != nil {
			copy(own, given[c.step*dim:])
		}
	}
}

// scorePaths returns the log-likelihood of each sequence's path, taken as evidence.
func (r *Run) scorePaths(data *evidence.Data) ([]float64, error) {
	for node, v := range r.Net.Nodes() {
		series, own := &data.Series[node], &r.Net.Families[v.Families[len(v.Families)-1]]
		// A state hides the soft evidence beside it, so the two are joined in the soft row.
		for step := 0; series.Soft != nil && step < data.Steps(); step++ {
			if state := int(series.States[step]); state >= 0 {
				row := series.Soft[step*len(v.States):][:len(v.States)]
				weight := row[state]
				clear(row)
				row[state] = weight
				if math.IsNaN(weight) {
					row[state] = 1
				}
				series.States[step] = -1
			}
		}
		// What is only computed has no density.
		if formula := cpd.AsFormula(own.CPD); !v.Observed && formula != nil && formula.Law == law.Deterministic {
			*series = evidence.Series{}
		}
	}
	scorer, err := r.reopen(engine.Score, data, nil)
	if err != nil {
		return nil, whileSumming(err)
	}
	logliks, err := scorer.Score()
	if fault, atStep := errors.AsType[*evidence.StepError](err); atStep {
		fault.Err = whileSumming(fault.Err)
	}
	return logliks, err
}

func whileSumming(err error) error {
	return fmt.Errorf("summing out the missing values that have only hidden nodes below them: %w", err)
}
