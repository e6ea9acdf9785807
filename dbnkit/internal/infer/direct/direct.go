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

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
)

// The limits on one sequence. The last two only bind on long ones with few paths.
const (
	mostPaths   = 1 << 26
	mostWork    = 1 << 30
	mostFactors = 1 << 19
)

// Method declares the engine.
var Method = &engine.Method{
	Name:  "direct",
	Verbs: []engine.Verb{engine.Filter, engine.Predict, engine.Smooth, engine.Score, engine.Fit, engine.Decode, engine.Sample, engine.List},
	Exact: true, Faithful: true, Scoring: true, NeedsRegressors: true, SumsInDecode: true,
	Open: func(job *engine.Job) ([]engine.Engine, error) { return engine.Whole(open(job)) },
}

type direct struct {
	*factor.Graph
	paths, bytes float64 // the most of any sequence
	// plans is set if variables are eliminated instead, which costs so many nanoseconds.
	plans *plans
	cost  float64
}

// open says why the engine does not apply, or would take too long.
func open(job *engine.Job) (*direct, error) {
	g, err := factor.New(job)
	if err != nil {
		return nil, err
	}
	if stepwise := g.Stepwise(); stepwise != nil {
		g = stepwise
	}
	d := &direct{Graph: g}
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

func (d *direct) Describe() string {
	if d.plans != nil {
		return "each sequence is unrolled and summed a variable at a time, the static ones among them"
	}
	return fmt.Sprintf("every path of the unrolled network is enumerated, at most %.0f for a sequence", d.paths)
}

// Profile is serial for enumeration, since the cores share the branches of each sequence.
func (d *direct) Profile() engine.Profile {
	return engine.Profile{StepCost: d.cost / float64(d.Data.Steps()), Bytes: d.bytes, Serial: d.plans == nil}
}

func (d *direct) NewWorker() (engine.Worker, error) {
	return &worker{direct: d, reader: d.NewReader()}, nil
}

type worker struct {
	*direct
	reader *factor.Reader
	share  *engine.Share
}

func (w *worker) Begin(share *engine.Share) error {
	w.share = share
	return nil
}

func (w *worker) Finish() error { return nil }

func (w *worker) Forward(b *engine.Block) error {
	u, err := w.unroll(b)
	if err != nil {
		return err
	}
	if w.share.Out != nil {
		b.LogProbs[0], err = w.filter(u)
		return err
	}
	b.LogProbs[0], err = u.solver(u.terms).loglik()
	return err
}

// filter enumerates the paths up to each step in turn.
func (w *worker) filter(u *unrolled) (loglik float64, err error) {
	for step, from := u.first, 0; step < u.end; step++ {
		factors := w.At(step, step-u.first).Factors
		sofar, before := u.terms[:from+len(factors)], loglik
		posteriors := make([][]float64, len(factors))
		if slices.ContainsFunc(factors, hasScope) {
			posteriors, loglik, err = u.solver(sofar).posteriors(from)
		} else {
			loglik, err = u.addKnown(loglik, sofar[from:])
		}
		if err == nil {
			err = w.deliver(sofar[from:], posteriors)
		}
		if err != nil {
			return 0, err
		}
		w.share.Out.AddLoglik(step, loglik-before)
		from = len(sofar)
	}
	return loglik, nil
}

func (w *worker) Smooth(b *engine.Block) error {
	u, err := w.unroll(b)
	if err != nil {
		return err
	}
	posteriors, loglik, err := u.solver(u.terms).posteriors(0)
	if err != nil {
		return err
	}
	b.LogProbs[0] = loglik
	return w.deliver(u.terms, posteriors)
}

func (w *worker) deliver(terms []term, posteriors [][]float64) error {
	sink := factor.Sink{Reader: w.reader, Out: w.share.Out, Stats: w.share.Stats}
	for k, t := range terms {
		if !sink.Wants(t.Factor) {
			continue
		}
		if err := sink.Take(t.Factor, t.step, t.step+1, posteriors[k]); err != nil {
			return err
		}
	}
	return nil
}
