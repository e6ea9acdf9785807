package dbnkit

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/result/summary"
)

// summaries holds the options that shape beliefs and forecasts.
type summaries struct {
	summary.Request
	lag *int
}

// Quantiles adds a column for each level and each continuous column of a result,
// named in percent: Quantiles(0.025, 0.5) gives "x.q2.5" and "x.q50". They come from
// the whole belief, so they are right for mixtures, counts and heavy tails too.
func Quantiles(levels ...float64) Option {
	return option("Quantiles", forMarginals|forBands, func(s *settings) { s.summaries.Levels = append(s.summaries.Levels, levels...) }).
		requiring(len(levels) > 0 && !slices.ContainsFunc(levels, func(p float64) bool { return !(p > 0 && p < 1) }), "give levels between 0 and 1, such as 0.95, not %v", levels)
}

// Expression adds "name.mean", "name.sd" and any [Quantiles] of a formula over
// continuous nodes and parameters, such as "exp(h/2)". The mean of a comparison,
// such as "x > 3", is its probability. In [Filter], [Smooth] and [Predict] it may also
// mention inputs and earlier steps, as in "level - level[t-1]".
func Expression(name, formula string) Option {
	return option("Expression", forMarginals|forBands, func(s *settings) {
		s.summaries.Expressions = append(s.summaries.Expressions, summary.Named{Name: name, Text: formula})
	}).requiring(name != "", "the name is empty")
}

// Covariances adds "cov(x,y)" for each pair of continuous columns of a result.
func Covariances() Option {
	return option("Covariances", forMarginals, func(s *settings) { s.summaries.Covariances = true })
}
