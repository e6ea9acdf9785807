package driver

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
)

// The columns in which a checked result carries its estimated errors.
const (
	ProbabilityError = "prob_error"
	MomentError      = "moment_error"
	LoglikError      = "loglik_error"
)

// Estimator is a Runner that may have checked its last Score.
type Estimator interface {
	// LoglikErrors returns the estimated error of each sequence's log-likelihood, or nil.
	LoglikErrors() []float64
}

// clearEstimates readies a checked run for a pass.
func (r *Run) clearEstimates() {
	if r.Checked {
		r.estimates = append(r.estimates[:0], make([]engine.Estimate, r.Data.Steps())...)
	}
}

// showEstimates raises the output's error columns to the estimates, at the steps from first to end.
func (r *Run) showEstimates(out *engine.Output, first, end int) {
	if !r.Checked || out == nil || out.Diagnostic == nil {
		return
	}
	for _, node := range out.Nodes {
		discrete := r.Net.Variables[node].Discrete()
		name := MomentError
		if discrete {
			name = ProbabilityError
		}
		column := out.Diagnostic(name)
		for step := first; step < end; step++ {
			estimate := r.estimates[step].Moment
			if discrete {
				estimate = r.estimates[step].Probability
			}
			column[step] = max(column[step], estimate)
		}
	}
}

// LoglikErrors implements Estimator.
func (r *Run) LoglikErrors() []float64 {
	if r.estimates == nil {
		return nil
	}
	errs := make([]float64, r.Data.Sequences())
	for sequence := range errs {
		span := r.Data.Span(sequence)
		for _, e := range r.estimates[span.First:span.End] {
			errs[sequence] += e.Loglik * e.Loglik
		}
		errs[sequence] = math.Sqrt(errs[sequence])
	}
	return errs
}

// judgeLogliks returns a miss if a log-likelihood may break the promise. It blames the step with the largest part.
func (r *Run) judgeLogliks() error {
	for sequence, estimate := range r.LoglikErrors() {
		span := r.Data.Span(sequence)
		tolerance := max(engine.LoglikTolerance, engine.LoglikToleranceAStep*float64(span.End-span.First))
		if engine.Margin*estimate <= tolerance {
			continue
		}
		worst := span.First
		for step := span.First; step < span.End; step++ {
			if r.estimates[step].Loglik > r.estimates[worst].Loglik {
				worst = step
			}
		}
		return engine.Miss(worst, "the log-likelihood may be off by %.2g", engine.Margin*estimate)
	}
	return nil
}
