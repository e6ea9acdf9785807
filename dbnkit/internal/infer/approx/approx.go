// Package approx holds the approximate engines for discrete networks that are
// too large for the exact ones. They come in two pairs.
//
// Boyen-Koller and loopy belief propagation go step by step. What one step tells the
// next is a product of small tables, one for each cluster of nodes. They differ in how
// they solve a step: exactly on a junction tree, or by passing messages.
//
// Mean field and Gibbs sampling go chain by chain. Each solves one chain exactly over
// the whole sequence, given the other chains' distributions or one draw of them.
package approx

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// tolerance is the change in any probability under which sweeps have converged.
const tolerance = 1e-6

// base is what the four engines share.
type base struct {
	*factor.Graph
	method string
	bytes  float64
}

func (b base) Explain() (method string, bytes float64) { return b.method, b.bytes }

func newBase(job *engine.Job, verbs ...engine.Verb) (base, error) {
	if !slices.Contains(verbs, job.Verb) {
		return base{}, lacks(job.Verb)
	}
	g, err := factor.New(job)
	if err == nil && !g.Steady() {
		err = engine.Unsuited("an observed parent has gaps that Decode must sum over, which it cannot")
	}
	return base{Graph: g, bytes: math.NaN()}, err
}

func (base) Decode(*engine.Output) ([]float64, error) {
	return nil, lacks(engine.Decode)
}

func lacks(verb engine.Verb) error {
	switch verb {
	case engine.Sample:
		return engine.Unsuited("it does not draw paths")
	case engine.Stream:
		return engine.Unsuited("it does not go step by step")
	}
	return engine.Unsuited("it has no %s", verb)
}

// slices returns the slice at each position in a sequence. The last serves all later ones.
func (b base) slices() []*factor.Slice {
	list := make([]*factor.Slice, 1+b.Net.MaxLag)
	if b.Verb != engine.Stream {
		list = list[:min(len(list), b.longest())]
	}
	for position := range list {
		list[position] = b.At(position, position)
	}
	return list
}

func (b base) longest() (steps int) {
	for i, end := range b.Data.Bounds[1:] {
		steps = max(steps, end-b.Data.Bounds[i])
	}
	return steps
}

// keeps records the numbers that the engine holds for each step of a sequence, and refuses too many.
func (b *base) keeps(perStep int) error {
	b.bytes = 8 * float64(perStep) * float64(b.longest())
	if b.bytes > engine.MaxBytes {
		return engine.TooLarge(b.bytes, "it keeps %d numbers for each of a sequence's %d steps", perStep, b.longest())
	}
	return nil
}

// sink takes the posteriors of factors, as results or as statistics, for one goroutine.
type sink struct {
	*factor.Reader
	out   *engine.Output
	stats network.Stats
}

func (s *sink) wants(f *factor.Factor) bool {
	if s.stats != nil {
		return s.Learns(f)
	}
	return s.out != nil && f.Kind != factor.Evidence && slices.Contains(s.out.Nodes, f.Node)
}

func (s *sink) take(f *factor.Factor, first, end int, posterior []float64) error {
	if s.stats != nil {
		return s.Accumulate(s.stats, f, first, end, posterior)
	}
	s.Report(s.out, slices.Index(s.out.Nodes, f.Node), f, first, end, posterior)
	return nil
}

// solveSequence answers one sequence, and returns its log-likelihood.
type solveSequence func(sequence, first, end int) (float64, error)

// share spreads the sequences over the cores. The shares depend on the data alone,
// so that their sums are the same on any machine.
func (b base) share(out *engine.Output, learn bool, start func(*sink) solveSequence) ([]float64, network.Stats, error) {
	const mostShares = 16
	logliks := make([]float64, b.Data.Sequences())
	stats := make([]network.Stats, min(mostShares, len(logliks)))
	err := task.Parallel(len(stats), func(i int) (err error) {
		if learn {
			stats[i] = b.Net.NewStats()
		}
		solve := start(&sink{b.NewReader(), out, stats[i]})
		for sequence := i * len(logliks) / len(stats); sequence < (i+1)*len(logliks)/len(stats) && err == nil; sequence++ {
			logliks[sequence], err = solve(sequence, b.Data.Bounds[sequence], b.Data.Bounds[sequence+1])
		}
		return err
	})
	for _, more := range stats[1:] {
		stats[0].Merge(more)
	}
	return logliks, stats[0], err
}

// column is a diagnostic, or nil if nobody reads it.
type column []float64

func newColumn(out *engine.Output, name string) column {
	if out == nil || out.Diagnostic == nil {
		return nil
	}
	return out.Diagnostic(name)
}

func (c column) set(first, end int, value float64) {
	for step := first; c != nil && step < end; step++ {
		c[step] = value
	}
}

// convergence is the columns that tell how an iteration ended.
type convergence struct{ converged, sweeps column }

func newConvergence(out *engine.Output) convergence {
	return convergence{newColumn(out, "converged"), newColumn(out, "sweeps")}
}

func (c convergence) set(first, end int, converged bool, sweeps int) {
	c.sweeps.set(first, end, float64(sweeps))
	if converged {
		c.converged.set(first, end, 1)
	}
}
