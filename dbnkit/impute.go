package dbnkit

import (
	"errors"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
)

// Impute fills the missing cells of the observed nodes, or of those in [Nodes],
// from all the rest of each sequence. After the sequence and time, a continuous
// column "y" has the posterior mean, and "y.sd" its sd. A discrete one has the
// likeliest label, and "y.prob" its probability. Cells that were there are
// unchanged, with sd 0 or probability 1.
//
// Options: [Context], [Covariances], [Expression], [Keep], [Nodes], [Progress], [Quantiles],
// [Seed], and the [Option] values for data and inference.
func Impute(m *Model, obs dataframe.DataFrame, options ...Option) (dataframe.DataFrame, error) {
	return answerOn(obs, "Impute", forData|forMarginals|forRows|forNodes, m, options, func(c *call) (frame.Frame, error) {
		if c.nodes == nil {
			for _, v := range c.net.Nodes() {
				if v.Observed {
					c.nodes = append(c.nodes, v.Name)
				}
			}
		}
		if c.nodes == nil {
			return nil, errors.New("the model has no observed node")
		}
		opened, nodes, err := c.prepare(obs, 0, engine.Smooth)
		if err != nil {
			return nil, err
		}
		builder, out, err := c.beliefs(result.Observed(c.line, c.input.Rows()), nodes)
		if err == nil {
			err = opened.Smooth(out)
		}
		if err != nil {
			return nil, err
		}
		builder.Fill(c.net, c.data, nodes)
		return c.finish(builder)
	})
}
