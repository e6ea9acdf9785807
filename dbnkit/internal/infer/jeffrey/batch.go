package jeffrey

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// cell is the soft evidence on a node at a step: its possible states and their probabilities.
type cell struct {
	node, step int
	states     []int32
	probs      []float64
}

func softCells(job *engine.Job, sequence int) (cells []cell) {
	for node, v := range job.Net.Nodes() {
		all := cpd.Batch{States: job.Data.Series[node].States, Soft: job.Data.Series[node].Soft}
		for step := job.Data.Bounds[sequence]; all.Soft != nil && step < job.Data.Bounds[sequence+1]; step++ {
			row := all.SoftRow(step, len(v.States))
			if row == nil || all.State(step) >= 0 {
				continue
			}
			c, top := cell{node: node, step: step}, floats.Max(row)
			for state, p := range row {
				if p > 0 {
					c.states, c.probs = append(c.states, int32(state)), append(c.probs, p/top)
				}
			}
			floats.Scale(1/floats.Sum(c.probs), c.probs)
			cells = append(cells, c)
		}
	}
	return cells
}

// batchSteps is enough steps that opening an engine for them costs little.
const batchSteps = 1 << 15

// batch is copies of sequences, each with one combination of states for its soft cells.
type batch struct {
	sequences []int
	spans     []evidence.Span
	weights   []float64
	choices   []int // for each cell of each copy, a place in its states
	steps     int
}

func (b *batch) add(j *jeffrey, sequence int, choices []int, weight float64) {
	span := j.Data.Span(sequence)
	b.sequences = append(b.sequences, sequence)
	b.spans = append(b.spans, span)
	b.weights = append(b.weights, weight)
	b.choices, b.steps = append(b.choices, choices...), b.steps+span.End-span.First
}

// open returns the engine for the copies.
func (b *batch) open(j *jeffrey, seed uint64) (driver.Runner, error) {
	job := *j.Job
	job.Data, job.Task, job.Jeffrey, job.Seed = j.Data.Cut(j.Net, b.spans...), j.Task.Quiet(), false, seed
	for node := range job.Data.Series {
		if s := &job.Data.Series[node]; s.Soft != nil && s.States == nil {
			s.States = slices.Repeat([]int32{-1}, b.steps)
		}
	}
	choices := b.choices
	for i, sequence := range b.sequences {
		for _, c := range j.cells[sequence] {
			job.Data.Series[c.node].States[job.Data.Bounds[i]+c.step-b.spans[i].First] = c.states[choices[0]]
			choices = choices[1:]
		}
	}
	for node := range job.Data.Series {
		if s := &job.Data.Series[node]; s.Soft != nil {
			s.Soft, s.Complete = nil, !slices.Contains(s.States, -1)
		}
	}
	return j.open(&job)
}

// place moves a fault in the copies to its step in the data.
func (b *batch) place(err error) error {
	fault, ok := errors.AsType[*evidence.StepError](evidence.Uncut(err, b.spans...))
	if !ok {
		return err
	}
	if errors.Is(err, evidence.ErrImpossible) {
		fault.Err = fmt.Errorf("%w; Jeffrey's rule needs every combination of the soft states to be possible, and likelihoods need only one", fault.Err)
	}
	return fault
}

// collect returns an output that fills rows, which it resizes, for each node.
func (b *batch) collect(nodes, widths []int, rows [][]float64) *engine.Output {
	for i, width := range widths {
		rows[i] = simd.Resize(rows[i], width*b.steps)
	}
	return &engine.Output{Nodes: nodes, Diagnostic: func(string) []float64 { return make([]float64, b.steps) },
		Write: func(i, first, end int, written []float64, stride int) {
			for t := range end - first {
				copy(rows[i][(first+t)*widths[i]:][:widths[i]], written[t*stride:])
			}
		}}
}

// inBatches gives work every combination of every sequence, in batches of at least so many steps.
func (j *jeffrey) inBatches(steps int, work func(b *batch, e driver.Runner) error) error {
	var b batch
	flush := func() error {
		if b.steps == 0 {
			return nil
		}
		e, err := b.open(j, j.Seed)
		if err == nil {
			err = work(&b, e)
		}
		err = b.place(err)
		b = batch{b.sequences[:0], b.spans[:0], b.weights[:0], b.choices[:0], 0}
		return err
	}
	for sequence, cells := range j.cells {
		for choices, more := make([]int, len(cells)), true; more; more = next(choices, cells) {
			weight := 1.0
			for i, c := range cells {
				weight *= c.probs[choices[i]]
			}
			if weight > 0 {
				b.add(j, sequence, choices, weight)
			}
			if b.steps >= steps {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		if err := j.Task.Advance(j.Data.Bounds[sequence+1] - j.Data.Bounds[sequence]); err != nil {
			return err
		}
	}
	return flush()
}

// next steps to the following combination, and reports whether there is one.
func next(choices []int, cells []cell) bool {
	for i, c := range slices.Backward(cells) {
		choices[i]++
		if choices[i] < len(c.states) {
			return true
		}
		choices[i] = 0
	}
	return false
}
