// Package jeffrey reads soft evidence by Jeffrey's rule, on top of any exact engine.
//
// The numbers of a soft cell are then the probabilities that it was each state. Every
// combination of states for a sequence's soft cells is answered as hard evidence, and
// the answers are averaged, each weighted by the product of its stated probabilities
// (Shi and Gao 2005, equation 7). The time is exponential in the number of soft cells.
package jeffrey

import (
	"fmt"
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

const (
	// mostSteps limits a sequence's combinations times its steps.
	mostSteps = 1 << 25
	// mostApart limits its combinations, for the verbs that answer each in a call of its own.
	mostApart = 1 << 14
)

type jeffrey struct {
	*engine.Job
	open  func(*engine.Job) (driver.Runner, error)
	trial driver.Runner // opened on one combination
	cells [][]cell      // of each sequence
	most  float64       // combinations of any sequence
}

// CheckVerb refuses the verbs that the rule has on no engine.
func CheckVerb(verb engine.Verb) error {
	switch verb {
	case engine.Stream:
		return engine.Unsuited("Jeffrey's rule does not go step by step")
	case engine.Innovations, engine.Messages:
		return engine.Unsuited("Jeffrey's rule has no %s", verb)
	case engine.Decode:
		return engine.Unsuited("under Jeffrey's rule a path has no joint probability with the evidence, only a posterior one, which JointPosterior lists")
	}
	return nil
}

// Open returns the engine that averages those that open gives.
func Open(job *engine.Job, open func(*engine.Job) (driver.Runner, error)) (driver.Runner, error) {
	if err := CheckVerb(job.Verb); err != nil {
		return nil, err
	}
	j := &jeffrey{Job: job, open: open}
	var firsts batch
	for sequence := range job.Data.Sequences() {
		j.cells = append(j.cells, softCells(job, sequence))
		firsts.add(j, sequence, make([]int, len(j.cells[sequence])), 1)
	}
	var err error
	if j.trial, err = firsts.open(j, job.Seed); err != nil {
		return nil, firsts.place(err)
	}
	for sequence, cells := range j.cells {
		combinations, steps := 1.0, float64(job.Data.Bounds[sequence+1]-job.Data.Bounds[sequence])
		for _, c := range cells {
			combinations *= float64(len(c.states))
		}
		limit := max(1, math.Floor(mostSteps/steps))
		if job.Verb == engine.Fit || job.Verb == engine.List {
			limit = min(limit, mostApart)
		}
		j.most = max(j.most, combinations)
		if combinations > limit && job.Verb != engine.Sample {
			return nil, &engine.TooLargeError{Reason: fmt.Sprintf("Jeffrey's rule answers each combination of states for the %d soft cells of a sequence, "+
				"which have %.3g, and the limit for its %.0f steps is %.0f", len(cells), min(combinations, math.MaxFloat64), steps, limit)}
		}
	}
	return j, nil
}

func (j *jeffrey) Explain() (method string, bytes float64) {
	each, bytes := j.trial.Explain()
	return fmt.Sprintf("Jeffrey's rule averages up to %.0f combinations of hard evidence for a sequence, and in each %s", j.most, each), bytes
}

// Score returns the expected log-likelihood, which is what EM climbs under this rule.
func (j *jeffrey) Score() ([]float64, error) {
	expected := make([]float64, j.Data.Sequences())
	return expected, j.inBatches(batchSteps, func(b *batch, e driver.Runner) error {
		logliks, err := e.Score()
		for i, loglik := range logliks {
			expected[b.sequences[i]] += b.weights[i] * loglik
		}
		return err
	})
}

func (j *jeffrey) Expect() (stats network.Stats, expected float64, err error) {
	stats = j.Net.NewStats()
	err = j.inBatches(1, func(b *batch, e driver.Runner) error {
		own, loglik, err := e.Expect()
		for i := 0; err == nil && i < len(own); i++ {
			stats[i].Merge(own[i].Scaled(b.weights[0]))
		}
		expected += b.weights[0] * loglik
		return err
	})
	return stats, expected, err
}

func (j *jeffrey) Decode(*engine.Output) ([]float64, error) {
	return nil, engine.Unsuited("Jeffrey's rule has no Decode")
}

func (j *jeffrey) Filter(out *engine.Output) error { return j.marginals(out, driver.Runner.Filter) }
func (j *jeffrey) Smooth(out *engine.Output) error { return j.marginals(out, driver.Runner.Smooth) }

func (j *jeffrey) marginals(out *engine.Output, run func(driver.Runner, *engine.Output) error) error {
	widths := make([]int, len(out.Nodes))
	means := make([][]float64, len(out.Nodes))
	rows := make([][]float64, len(out.Nodes))
	for i, node := range out.Nodes {
		widths[i] = len(j.Net.Variables[node].States) + 2*len(j.Net.Variables[node].Columns)
		means[i] = make([]float64, widths[i]*j.Data.Steps())
	}
	clear(out.Logliks)
	totals := make([]float64, j.Data.Sequences())
	err := j.inBatches(batchSteps, func(b *batch, e driver.Runner) error {
		each := b.collect(out.Nodes, widths, rows)
		if out.Logliks != nil {
			each.Logliks = make([]float64, b.steps)
		}
		if err := run(e, each); err != nil {
			return err
		}
		at := 0
		for k, span := range b.spans {
			totals[b.sequences[k]] += b.weights[k]
			for i, width := range widths {
				blend(means[i][span.First*width:span.End*width], rows[i][at*width:], b.weights[k]/totals[b.sequences[k]], j.Net.Variables[out.Nodes[i]].Discrete())
			}
			for step := span.First; each.Logliks != nil && step < span.End; step++ {
				out.Logliks[step] += b.weights[k] * each.Logliks[at+step-span.First]
			}
			at += span.End - span.First
		}
		return nil
	})
	for i := 0; err == nil && i < len(means); i++ {
		out.Wanted(j.Data.Bounds, 0, j.Data.Steps(), func(first, end int) { out.Write(i, first, end, means[i][first*widths[i]:], widths[i]) })
	}
	return err
}

// blend gives new marginals a share in a mixture's: probabilities, or means and sds in turn.
func blend(mixture, added []float64, share float64, discrete bool) {
	for i := 0; i < len(mixture); i++ {
		gap := added[i] - mixture[i]
		mixture[i] += share * gap
		if !discrete {
			i++
			mixture[i] = math.Sqrt((1-share)*(mixture[i]*mixture[i]+share*gap*gap) + share*added[i]*added[i])
		}
	}
}
