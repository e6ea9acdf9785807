package dbnkit

import (
	"fmt"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/learn/posterior"
)

// PosteriorResult is what [Posterior] drew.
type PosteriorResult struct {
	// Summary has a row for each parameter: "parameter", "mean", "sd", "q2.5", "q50",
	// "q97.5", "rhat", and the effective numbers of draws "ess" and "ess_tail".
	Summary dataframe.DataFrame
	// Draws has "chain", "draw", a column for each parameter, and "loglik".
	Draws dataframe.DataFrame
	// Model has the posterior means.
	Model *Model
	// Engine gave the likelihood, with so many Particles if it uses any.
	Engine    string
	Particles int
	// Acceptance is the share of the draws that differ from the one before.
	Acceptance float64
	// Converged means that every R-hat is at most 1.05, with 25 effective draws a chain.
	Converged bool
	// Notes says which parameters have not converged, and what the draws assume.
	Notes []string
	// Err is the error that Posterior returned.
	Err error
}

// Posterior draws the model's named parameters given obs, by Metropolis-Hastings
// with the hidden nodes summed out. It uses a deterministic likelihood where the
// model has one, and otherwise a particle estimate, which leaves the posterior
// exact; the number of particles is then tuned, unless [Particles] gives it.
//
// A parameter without a prior is uniform between its bounds. Fixed parameters, and
// the numbers in tables and Gaussians, keep their values.
//
// Options: [BurnIn], [Chains], [Context], [Draws], [Progress], [Seed], [Warmup], and the [Option]
// values for data and inference.
func Posterior(m *Model, obs dataframe.DataFrame, options ...Option) (PosteriorResult, error) {
	var r *posterior.Result
	err := perform("Posterior", forData|forPosterior|forLikelihood, m, options, func(c *call) (err error) {
		if err = c.observe(obs, 0); err == nil {
			r, err = posterior.Sample(*c.job(engine.Score), c.engine, c.sampling)
		}
		return err
	})
	if err != nil {
		failed := dataframe.DataFrame{Err: err}
		return PosteriorResult{Summary: failed, Draws: failed, Err: err}, err
	}
	return PosteriorResult{Summary: r.Summary.Gota(), Draws: r.Draws.Gota(), Model: &Model{r.Net}, Engine: r.Engine, Particles: r.Particles,
		Acceptance: r.Acceptance, Converged: r.Converged, Notes: r.Notes}, nil
}

// String says how the chains went.
func (r PosteriorResult) String() string {
	if r.Model == nil {
		return fmt.Sprint(r.Err)
	}
	source, verdict := fmt.Sprintf("engine %q", r.Engine), "converged"
	if r.Particles > 0 {
		source += fmt.Sprintf(" and %d particles", r.Particles)
	}
	if !r.Converged {
		verdict = "not converged"
	}
	return strings.Join(append([]string{fmt.Sprintf("%d draws with %s, %.0f%% accepted: %s", r.Draws.Nrow(), source, 100*r.Acceptance, verdict)}, r.Notes...), "\n")
}

const maxChains, maxIterations = 256, 10_000_000

// Chains sets the number of chains of [Posterior], which run in parallel. The default is 4.
func Chains(n int) Option {
	return option("Chains", forPosterior, func(s *settings) { s.sampling.Chains = n }).
		requiring(n >= 1 && n <= maxChains, "the number must be from 1 to %d, not %d", maxChains, n)
}

// Draws sets the number of draws that each chain of [Posterior] keeps. The default is 1000.
func Draws(n int) Option {
	return option("Draws", forPosterior, func(s *settings) { s.sampling.Draws = n }).
		requiring(n >= 10 && n <= maxIterations, "the number must be from 10 to %d, not %d", maxIterations, n)
}

// Warmup sets the number of iterations in which each chain of [Posterior] tunes
// its proposals, before it keeps any. The default is 200.
func Warmup(n int) Option {
	return option("Warmup", forPosterior, func(s *settings) { s.sampling.Warmup = n }).
		requiring(n >= 1 && n <= maxIterations, "the number must be from 1 to %d, not %d", maxIterations, n)
}
