package driver

import (
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/law"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"gonum.org/v1/gonum/floats"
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
	for sequence := range logProbs {
		span := r.Data.Span(sequence)
		fates.Find(r.Net, r.Data, span)
		gain, err := r.sumOutSequence(path, span, &fates)
		if err != nil {
			return evidence.Uncut(err, span)
		}
		logProbs[sequence] += gain
	}
	return nil
}

func (r *Run) sumOutSequence(path engine.Path, span evidence.Span, fates *evidence.Fates) (float64, error) {
	// A barren number is in no engine's log probability, even if the engine gave it a value.
	r.erase(path, span, func(node, slice int) bool {
		return fates.Of(node, slice) == evidence.Barren && !r.Net.Variables[node].Discrete()
	})
	whole := r.asData(path).Cut(r.Net, span)
	summed := func(node, slice int) bool { return fates.Of(node, slice) != evidence.Maximised }
	states, numbers := r.erase(path, span, summed)
	if !states && !numbers {
		return 0, nil
	}
	if states {
		if err := r.decodeStates(path, span, whole); err != nil {
			return 0, err
		}
		r.erase(path, span, summed)
	}
	before, err := r.scorePath(whole)
	if err != nil {
		return 0, err
	}
	after, err := r.scorePath(r.asData(path).Cut(r.Net, span))
	return after - before, err
}

// decodeStates gives a sequence the best states for the numbers in whole, if an engine that sums by itself can.
func (r *Run) decodeStates(path engine.Path, span evidence.Span, whole *evidence.Data) error {
	data, out := r.Data.Cut(r.Net, span), &engine.Output{}
	for node, v := range r.Net.Nodes() {
		if !v.Discrete() {
			data.Series[node] = whole.Series[node]
		} else if path[node].Open {
			out.Nodes = append(out.Nodes, node)
		}
	}
	out.Write = func(i, first, end int, rows []float64, stride int) {
		for t := range end - first {
			path.Set(out.Nodes[i], span.First+first+t, rows[t*stride])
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

// erase puts back some of the evidence's gaps, and reports whether any held states or numbers.
func (r *Run) erase(path engine.Path, sequence evidence.Span, chosen func(node, slice int) bool) (states, numbers bool) {
	filled := r.asData(path)
	for node, v := range r.Net.Nodes() {
		given, dim := r.Data.Series[node].Values, len(v.Columns)
		for step := sequence.First; path[node].Open && step < sequence.End; step++ {
			if !chosen(node, step-sequence.First) || r.Data.Known(r.Net, node, step) || !filled.Known(r.Net, node, step) {
				continue
			}
			if v.Discrete() {
				path[node].States[step] = -1
				states = true
				continue
			}
			own := path[node].Values[step*dim:][:dim]
			simd.Fill(own, math.NaN())
			if given != nil {
				copy(own, given[step*dim:])
			}
			numbers = true
		}
	}
	return states, numbers
}

// scorePath returns the log-likelihood of one sequence's path, taken as evidence.
func (r *Run) scorePath(data *evidence.Data) (float64, error) {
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
		return 0, fmt.Errorf("summing out the missing values that have only hidden nodes below them: %w", err)
	}
	logliks, err := scorer.Score()
	return floats.Sum(logliks), err
}
