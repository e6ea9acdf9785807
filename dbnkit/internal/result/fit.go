package result

import (
	"math"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/learn"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Trace has a row for each iteration of a run.
func Trace(run learn.Run) frame.Frame {
	iterations := make([]int, len(run.Logliks))
	for i := range iterations {
		iterations[i] = i
	}
	return frame.Frame{frame.Ints("iteration", iterations), frame.Floats("loglik", run.Logliks), frame.Floats("objective", run.Objectives)}
}

// Restarts has a row for each run of a fit.
func Restarts(fitted learn.Result) frame.Frame {
	n := len(fitted.Runs)
	numbers := make([]int, n)
	iterations := make([]int, n)
	best := make([]int, n)
	logliks := make([]float64, n)
	objectives := make([]float64, n)
	stops := make([]string, n)
	for i, run := range fitted.Runs {
		numbers[i], iterations[i], logliks[i], objectives[i], stops[i] = i+1, max(0, len(run.Logliks)-1), run.Loglik, run.Objective, string(run.Stop)
		if run.Net == nil && run.Stop != learn.Cancelled {
			stops[i] = "failed: " + run.Err.Error()
		}
		if run.Net == nil || len(run.Logliks) == 0 {
			logliks[i], objectives[i] = math.NaN(), math.NaN()
		}
	}
	best[fitted.Best] = 1
	return frame.Frame{frame.Ints("restart", numbers), frame.Ints("iterations", iterations), frame.Floats("loglik", logliks),
		frame.Floats("objective", objectives), frame.Strings("stop", stops), frame.Ints("best", best)}
}

// Estimates is Parameters with any standard errors, and a note on those that are missing.
func Estimates(fitted learn.Result) (frame.Frame, []string) {
	params := Parameters(fitted.Net)
	if fitted.Uncertainty == nil {
		return params, nil
	}
	errs, undetermined := fitted.Uncertainty.Errors(func(net *network.Network) (values []float64) {
		eachParameter(net, func(_, _, _ string, p cpd.Parameter) { values = append(values, p.Value) })
		return values
	})
	var names []string
	for _, row := range undetermined {
		name := params[0].Text(row) + " " + params[3].Text(row)
		if params[1].Text(row) != "cpd" {
			name = params[1].Text(row) + " " + name
		}
		if given := params[2].Text(row); given != "" {
			name += " | " + given
		}
		names = append(names, strings.TrimSpace(name))
	}
	params = append(params, frame.Floats("se", errs))
	if names == nil {
		return params, nil
	}
	return params, []string{"these are on a bound, or the data cannot tell them apart, so they have no standard error: " + phrase.List(names)}
}
