package dbnkit

import (
	"errors"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
)

// Anomalies returns the sequence and time of each row, and "loglik": the log
// probability of its observations given the rows before. The lower, the more
// surprising. A row with nothing observed has 0, and a sequence's sum is its [Score].
//
// Options: [Context], [Keep], [Progress], [Seed], and the [Option] values for data and
// inference.
func Anomalies(m *Model, obs dataframe.DataFrame, options ...Option) (dataframe.DataFrame, error) {
	return answerOn(obs, "Anomalies", forData|forRows, m, options, func(c *call) (frame.Frame, error) {
		opened, _, err := c.prepare(obs, 0, engine.Filter)
		if err != nil {
			return nil, err
		}
		builder, out, err := result.Marginals(result.Observed(c.line, c.input.Rows()), c.net, nil)
		if err != nil {
			return nil, err
		}
		out.Logliks = slices.Repeat([]float64{math.NaN()}, c.data.Steps())
		if err := opened.Filter(out); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(out.Logliks, math.IsNaN) {
			return nil, errors.New("the engine gives no likelihood for each row; choose another with Engine (--engine)")
		}
		return c.finish(builder, builder.ByStep("loglik", out.Logliks))
	})
}
