// Package direct is the engine "direct": the direct calculation of Shi and Gao
// (2005), which sums over every path of the unrolled network.
//
// Its time is exponential in the length of a sequence. In return it carries no
// message from step to step, so it checks the other engines, and it can list the
// joint posterior of whole paths.
package direct

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// The limits on one sequence. The last two only bind on long ones with few paths.
const (
	mostPaths   = 1 << 26
	mostWork    = 1 << 30
	mostFactors = 1 << 19
)

type direct struct {
	*factor.Graph
	reader       *factor.Reader
	paths, bytes float64 // the most of any sequence
}

// Open returns the engine, or says why it does not apply or would take too long.
func Open(job *engine.Job) (engine.Engine, error) {
	g, err := factor.New(job)
	if err != nil {
		return nil, err
	}
	if job.Verb == engine.Stream {
		return nil, engine.Unsuited("it does not go step by step")
	}
	if stepwise := g.Stepwise(); stepwise != nil {
		g = stepwise
	}
	d := &direct{Graph: g, reader: g.NewReader()}
	for sequence := range job.Data.Sequences() {
		if err := d.admit(job.Data.Bounds[sequence], job.Data.Bounds[sequence+1]); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// admit sizes up one sequence, and stops at the step that takes it past a limit.
func (d *direct) admit(first, end int) error {
	paths, branches, work, cells, factors := 1.0, 0.0, 0.0, 0.0, 0
	for step := first; step < end; step++ {
		slice := d.At(step, step-first)
		for _, f := range slice.Factors {
			cells += float64(f.Stride)
			if f.Kind == factor.Conditional {
				size := float64(f.Sizes[len(f.Sizes)-1])
				branches += paths * size
				if !d.Net.Families[f.Family].Carried || len(f.Scope) == 1 {
					paths *= size
				}
			}
		}
		factors += len(slice.Factors)
		if d.Verb != engine.Filter {
			work = branches
		} else if slices.ContainsFunc(slice.Factors, hasScope) {
			work += branches + 10*float64(factors)
		}
		switch steps := step - first + 1; {
		case paths > mostPaths:
			return &engine.TooLargeError{Reason: fmt.Sprintf("it enumerates every path, the first %d steps of a sequence of %d have %.3g, and the limit is %d", steps, end-first, paths, mostPaths)}
		case work > mostWork || factors > mostFactors:
			return &engine.TooLargeError{Reason: fmt.Sprintf("it unrolls each sequence whole, which for this model it can do for %d steps, and one has %d", steps-1, end-first)}
		}
	}
	d.paths, d.bytes = max(d.paths, paths), max(d.bytes, 8*cells*(1+min(paths, 2*pieces))+200*float64(factors))
	if d.bytes > engine.MaxBytes {
		return engine.TooLarge(d.bytes, "it keeps the tables of all the steps of a sequence")
	}
	return nil
}

func hasScope(f *factor.Factor) bool { return f.Scope != nil }

// Explain implements engine.Explainer.
func (d *direct) Explain() (string, float64) {
	return fmt.Sprintf("every path of the unrolled network is enumerated, at most %.0f for a sequence", d.paths), d.bytes
}

// each unrolls the sequences in turn, and returns the number that work gives for each.
func (d *direct) each(work func(u *unrolled) (float64, error)) ([]float64, error) {
	results := make([]float64, d.Data.Sequences())
	for sequence := range results {
		u, err := d.unroll(sequence)
		if err == nil {
			results[sequence], err = work(u)
		}
		if err == nil {
			err = d.Task.Advance(u.end - u.first)
		}
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (d *direct) Score() ([]float64, error) {
	return d.each(func(u *unrolled) (float64, error) {
		t := u.inOrder(u.terms)
		total, err := t.total()
		return t.offset + total, err
	})
}

func (d *direct) Filter(out *engine.Output) error {
	_, err := d.each(func(u *unrolled) (loglik float64, err error) {
		for step, from := u.first, 0; step < u.end; step++ {
			factors := d.At(step, step-u.first).Factors
			sofar, before := u.terms[:from+len(factors)], loglik
			posteriors := make([][]float64, len(factors))
			if slices.ContainsFunc(factors, hasScope) {
				posteriors, loglik, err = u.inOrder(sofar).posteriors(from)
			} else {
				loglik, err = u.addKnown(loglik, sofar[from:])
			}
			if err != nil {
				return 0, err
			}
			d.report(out, sofar[from:], posteriors)
			if out.Logliks != nil {
				out.Logliks[step] = loglik - before
			}
			from = len(sofar)
		}
		return loglik, nil
	})
	return err
}

func (d *direct) Smooth(out *engine.Output) error {
	_, err := d.each(func(u *unrolled) (float64, error) {
		posteriors, loglik, err := u.inOrder(u.terms).posteriors(0)
		if err == nil {
			d.report(out, u.terms, posteriors)
		}
		return loglik, err
	})
	return err
}

func (d *direct) report(out *engine.Output, terms []term, posteriors [][]float64) {
	for k, t := range terms {
		if i := slices.Index(out.Nodes, t.Node); i >= 0 && t.Kind != factor.Evidence {
			d.reader.Report(out, i, t.Factor, t.step, t.step+1, posteriors[k])
		}
	}
}

func (d *direct) Expect() (network.Stats, float64, error) {
	stats := d.Net.NewStats()
	logliks, err := d.each(func(u *unrolled) (float64, error) {
		posteriors, loglik, err := u.inOrder(u.terms).posteriors(0)
		for k := 0; err == nil && k < len(u.terms); k++ {
			err = d.reader.Accumulate(stats, u.terms[k].Factor, u.terms[k].step, u.terms[k].step+1, posteriors[k])
		}
		return loglik, err
	})
	return stats, floats.Sum(logliks), err
}
