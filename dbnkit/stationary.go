package dbnkit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
	"github.com/dbnkit/dbn/dbnkit/internal/result/query"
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
		err = plan.Stationary(c.job(engine.Filter), out)
		if _, unsuited := errors.AsType[*engine.UnsuitedError](err); unsuited {
			err = c.runUntilSettled(nodes, func(i int, row []float64) { out.Write(i, steps-1, steps, row, len(row)) })
		}
		if err != nil {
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

// runUntilSettled predicts ever further, until the last marginals equal those a step before and halfway.
func (c *call) runUntilSettled(nodes []int, write func(i int, row []float64)) error {
	const mostSteps = 1 << 18
	for steps := 64 + 4*c.net.MaxLag; steps <= 2*mostSteps; steps *= 4 {
		if err := c.observeNothing(steps); err != nil {
			return err
		}
		choice, err := plan.Choose(c.job(engine.Filter), plan.Auto)
		if err != nil {
			return err
		}
		if !choice.Exact {
			return errors.New("no exact engine applies to this model when nothing is observed; Predict many steps ahead, or Simulate")
		}
		probe := query.NewProbe(c.net, nodes, steps/2, steps-2, steps-1)
		if err := choice.Filter(probe.Output(steps)); err != nil {
			return fmt.Errorf("the model has no stationary distribution: %s", err.Error()) // its steps are no rows
		}
		if rows := probe.Settled(); rows != nil {
			for i, row := range rows {
				write(i, row)
			}
			return nil
		}
	}
	return fmt.Errorf("the distribution still changes after %d steps, as that of a random walk or a trend does for ever", c.data.Steps())
}
