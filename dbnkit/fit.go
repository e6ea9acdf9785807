package dbnkit

import (
	"fmt"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/bind"
	"github.com/dbnkit/dbn/dbnkit/internal/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/learn"
)

// The values of [FitResult].Stop.
const (
	// Converged means that the objective gained less than [Tol].
	Converged = string(learn.Converged)
	// IterationLimit means that [MaxIter] ended the fit.
	IterationLimit = string(learn.IterationLimit)
	// ObjectiveFell means that an iteration made things worse, and was undone.
	ObjectiveFell = string(learn.ObjectiveFell)
	// Cancelled means that the context ended the fit.
	Cancelled = string(learn.Cancelled)
)

// FitResult is what [Fit] learned.
type FitResult struct {
	Model *Model
	// Trace has "iteration", "loglik" and "objective". Iteration i is the model
	// after i M-steps, so 0 is the start.
	Trace dataframe.DataFrame
	// Params is Model.Params().
	Params dataframe.DataFrame
	// Stop says why the fit ended.
	Stop string
	// Notes says where a variance floor binds.
	Notes []string
	// Err is the error that Fit returned.
	Err error
}

// Fit learns the parameters of m from obs by expectation-maximisation, which for
// an HMM is Baum-Welch. Its objective is the log-likelihood plus the log prior
// that [Pseudocount] implies.
//
// It starts from the parameters in m, and from the data for blank distributions.
// Zeros in tables stay zero, and a case that the data never visits keeps its
// values. A cancelled fit returns its best model so far along with the error.
func Fit(m *Model, obs dataframe.DataFrame, options ...Option) (FitResult, error) {
	var result learn.Result
	err := perform("Fit", forData|forFit, m, options, func(c *call) error {
		input, err := view(obs, "the data")
		if err != nil {
			return err
		}
		if c.net, err = bind.ListStates(c.net, input); err != nil {
			return err
		}
		if err := c.observe(obs, 0); err != nil {
			return err
		}
		c.fit.Engine = c.engine
		result, err = learn.Fit(*c.job(engine.Fit), c.fit)
		return err
	})
	if result.Net == nil {
		failed := dataframe.DataFrame{Err: err}
		return FitResult{Trace: failed, Params: failed, Err: err}, err
	}
	iterations := make([]int, len(result.Logliks))
	for i := range iterations {
		iterations[i] = i
	}
	trace := frame.Frame{frame.Ints("iteration", iterations), frame.Floats("loglik", result.Logliks), frame.Floats("objective", result.Objectives)}
	fitted := &Model{result.Net}
	return FitResult{fitted, trace.Gota(), fitted.Params(), string(result.Stop), result.Notes, err}, err
}

// String says how the fit ended.
func (r FitResult) String() string {
	if r.Model == nil || r.Trace.Nrow() == 0 {
		return fmt.Sprint(r.Err)
	}
	last := r.Trace.Nrow() - 1
	text := fmt.Sprintf("stopped after %d iterations: %s; log-likelihood %.8g", last, r.Stop, r.Trace.Elem(last, 1).Float())
	for _, note := range r.Notes {
		text += "\n" + note
	}
	return text
}
