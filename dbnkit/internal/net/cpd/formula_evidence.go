package cpd

import (
	"errors"
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/net/law"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

type formulaEvaluator struct {
	*FormulaMachine
	stride  int
	present []int // the rows that have a value
	columns [][]float64
	y, logs []float64
	counts  []float64 // the row of each small count, where rows depend on nothing else
	scorer  formulaScorer
}

// NewEvaluator implements CPD.
func (f *Formula) NewEvaluator() (Evaluator, error) {
	if !f.HasDensity() {
		return nil, errNoLogDensity
	}
	return &formulaEvaluator{FormulaMachine: f.NewMachine(), stride: simd.Pad(f.Cases), columns: make([][]float64, len(f.Regressors))}, nil
}

func (e *formulaEvaluator) Accumulate(stats Stats, batch Batch, weights []float64) {
	if e.Learns() {
		e.scorer.add(stats, e.Formula, batch.Values, batch.Regressors, weights)
	}
}

func (e *formulaEvaluator) LogLikelihoods(dst []float64, batch Batch) {
	if !e.lookUp(dst, batch) {
		e.evaluate(dst, batch)
	}
}

// lookUp serves a batch of counts from a table, if that is the smaller.
func (e *formulaEvaluator) lookUp(dst []float64, batch Batch) bool {
	if e.Law == nil || e.Law.Support != law.Counts || len(e.Regressors) > 0 {
		return false
	}
	top := 0.0
	for _, y := range batch.Values {
		if y < 0 || y > math.Floor(y) {
			return false
		} else if y > top {
			top = y
		}
	}
	if top+2 > float64(len(e.counts)/e.stride) {
		if top > float64(batch.Steps) {
			return false
		}
		values := []float64{math.NaN()}
		for y := 0.0; y <= top; y++ {
			values = append(values, y)
		}
		e.counts = make([]float64, len(values)*e.stride)
		e.evaluate(e.counts, Batch{First: batch.First, Steps: len(values), Values: values})
	}
	for step, y := range batch.Values {
		row := 0
		if y >= 0 {
			row = int(y) + 1
		}
		copy(dst[step*e.stride:][:e.stride], e.counts[row*e.stride:])
	}
	return true
}

func (e *formulaEvaluator) evaluate(dst []float64, batch Batch) {
	simd.Fill(dst[:batch.Steps*e.stride], simd.Never)
	e.present, e.y = e.present[:0], e.y[:0]
	for step, y := range batch.Values {
		if math.IsNaN(y) {
			clear(dst[step*e.stride:][:e.Cases])
		} else {
			e.present, e.y = append(e.present, step), append(e.y, y)
		}
	}
	for k := range e.columns {
		e.columns[k] = e.columns[k][:0]
		for _, step := range e.present {
			e.columns[k] = append(e.columns[k], batch.Regressors[step*len(e.columns)+k])
		}
	}
	e.logs = simd.Resize(e.logs, len(e.y))
	for c := 0; c < e.Cases && len(e.y) > 0; c++ {
		at := e.point(c, nil)
		at.N, at.Continuous = len(e.y), append(at.Continuous, e.columns...)
		if err := e.LogDensity(e.logs, e.y, at); err != nil {
			if fault, ok := errors.AsType[*PointError](err); ok {
				task.Abort(&StepError{batch.First + e.present[fault.Point], e.named(err)})
			}
			task.Abort(e.named(err))
		}
		for i, step := range e.present {
			dst[step*e.stride+c] = e.logs[i]
		}
	}
}
