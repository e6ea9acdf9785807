package dbnkit

import (
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
)

// Stationary returns one row with the long-run distribution of every node when
// nothing is observed, laid out as by [Filter]. For a periodic chain it is the average
// over time, and for one with several closed classes it depends on the first slice.
//
// Options: [Context], [Entropy], [Joint], [Moments], [Nodes], [Progress], [Seed].
func Stationary(m *Model, options ...Option) (dataframe.DataFrame, error) {
	return answer("Stationary", forNodes|forQuery|forModel, m, options, queried(true, func(c *call) (frame.Frame, error) {
		if inputs := c.net.Variables[len(c.net.Nodes()):]; len(inputs) > 0 {
			return nil, fmt.Errorf("the long run depends on input %q; use Predict with Future", inputs[0].Name)
		}
		nodes, err := c.reported(true)
		if err != nil {
			return nil, err
		}
		steps := c.net.MaxLag + 1
		if err := c.observeNothing(steps); err != nil {
			return nil, err
		}
		last := append(slices.Repeat([]int{-1}, steps-1), 0)
		builder, out, err := result.Marginals(result.Layout{Line: c.line, Rows: 1, RowOf: last, Keys: func() frame.Frame { return nil }}, c.net, nodes)
		if err != nil {
			return nil, err
		}
		if err := plan.Stationary(c.job(engine.Filter), out); err != nil {
			return nil, err
		}
		return builder.Finish()
	}))
}

func (c *call) observeNothing(steps int) (err error) {
	if c.line, err = timeline.Blank(1, steps); err == nil {
		c.data = &evidence.Data{Bounds: c.line.Bounds, Series: make([]evidence.Series, len(c.net.Variables))}
	}
	return err
}
