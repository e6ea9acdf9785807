package dbnkit

import (
	"fmt"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
)

// SamplePaths draws whole paths of the hidden nodes given all of obs. Each draw
// has a row for each row of obs, laid out as by [Decode], after a "draw" column
// that counts from 1. With [Nodes] it also draws the missing values of observed nodes.
func SamplePaths(m *Model, obs dataframe.DataFrame, draws int, options ...Option) (dataframe.DataFrame, error) {
	return answer("SamplePaths", forData|forNodes, m, options, func(c *call) (frame.Frame, error) {
		opened, nodes, err := c.prepare(obs, 0, engine.Sample)
		if err != nil {
			return nil, err
		}
		if most := result.MaxCells / c.line.Steps(); draws < 1 || draws > most {
			return nil, fmt.Errorf("the number of draws must be from 1 to %d for this data, not %d", most, draws)
		}
		sampler, ok := opened.(engine.PathSampler)
		if !ok {
			return nil, fmt.Errorf("engine %q draws no paths; engine \"particle\" does", c.engine)
		}
		once := result.Observed(c.line, c.input.Rows())
		builder, out, err := result.Values(once.Repeated("draw", draws), c.net, nodes)
		if err == nil {
			err = sampler.SamplePaths(once.Share(out, draws))
		}
		if err != nil {
			return nil, err
		}
		return builder.Finish()
	})
}
