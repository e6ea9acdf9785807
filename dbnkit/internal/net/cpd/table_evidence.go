package cpd

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

type tableEvaluator struct {
	*Table
	stride         int
	logs           func() []float64
	sums, softened []float64
}

// NewEvaluator implements CPD.
func (t *Table) NewEvaluator() (Evaluator, error) {
	return &tableEvaluator{Table: t, stride: simd.Pad(t.Cases), logs: sync.OnceValue(t.LogsByState)}, checkSize(t.Cases, len(t.States))
}

// LogsByState returns the row of log-likelihoods for a missing value, then the
// row for each state.
func (t *Table) LogsByState() []float64 {
	stride := simd.Pad(t.Cases)
	logs := make([]float64, (1+len(t.States))*stride)
	for c := range t.Cases {
		logs[c] = 1
		states, probs := t.Row(c)
		for i, state := range states {
			logs[(1+int(state))*stride+c] = probs[i]
		}
	}
	simd.Log(logs, logs)
	return logs
}

// SoftRow returns the soft evidence of a step, or nil.
func (b Batch) SoftRow(step, states int) []float64 {
	if b.Soft == nil || math.IsNaN(b.Soft[step*states]) {
		return nil
	}
	return b.Soft[step*states:][:states]
}

// State returns the hard evidence of a step, or -1.
func (b Batch) State(step int) int32 {
	if b.States == nil {
		return -1
	}
	return b.States[step]
}

func (t *Table) softLikelihood(c int, soft []float64) float64 {
	sum := 0.0
	states, probs := t.Row(c)
	for i, state := range states {
		sum += probs[i] * soft[state]
	}
	return sum
}

func (e *tableEvaluator) LogLikelihoods(dst []float64, batch Batch) {
	logs := e.logs()
	for step := range batch.Steps {
		row := dst[step*e.stride:][:e.stride]
		soft := batch.SoftRow(step, len(e.States))
		if soft == nil {
			copy(row, logs[int(1+batch.State(step))*e.stride:])
			continue
		}
		clear(row)
		for c := range e.Cases {
			row[c] = e.softLikelihood(c, soft)
		}
		simd.Log(row, row)
		for c, loglik := range row[:e.Cases] {
			if loglik < logTrustedTotal {
				_, row[c] = e.soften(c, soft)
			}
		}
	}
}

func (e *tableEvaluator) Accumulate(stats Stats, batch Batch, weights []float64) {
	// Summing by state first turns the scattered additions into whole rows.
	byState := len(e.States) <= batch.Steps
	if byState {
		e.sums = simd.Resize(e.sums, len(e.States)*e.stride)
		clear(e.sums)
	}
	for step := range batch.Steps {
		row := weights[step*e.stride:][:e.stride]
		switch state, soft := batch.State(step), batch.SoftRow(step, len(e.States)); {
		case soft != nil:
			e.countSoft(stats.Counts, soft, row)
		case state >= 0 && byState:
			sum := e.sums[int(state)*e.stride:][:e.stride]
			simd.Add(sum, sum, row)
		case state >= 0:
			e.count(stats.Counts, state, row)
		}
	}
	if byState {
		for state := range e.States {
			e.count(stats.Counts, int32(state), e.sums[state*e.stride:])
		}
	}
}

func (t *Table) count(counts []float64, state int32, weights []float64) {
	for c, w := range weights[:t.Cases] {
		if entry := t.Entry(c, state); entry >= 0 {
			counts[entry] += w
		}
	}
}

func (e *tableEvaluator) countSoft(counts, soft, weights []float64) {
	for c, w := range weights[:e.Cases] {
		if total := e.softLikelihood(c, soft); total >= trustedTotal {
			for entry := e.Starts[c]; entry < e.Starts[c+1]; entry++ {
				counts[entry] += w * (e.Prob[entry] * soft[e.State[entry]] / total)
			}
		} else if w > 0 {
			posterior, _ := e.soften(c, soft)
			floats.AddScaled(counts[e.Starts[c]:e.Starts[c+1]], w, posterior)
		}
	}
}
