package chain

import (
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/markov"
)

// stream is what Advance keeps between calls.
type stream struct {
	lane    *lane
	stepper *markov.Stepper
}

func (c *chain) Advance(from engine.State, first, end int, out *engine.Output) (engine.State, error) {
	if c.stream.stepper == nil {
		m, err := c.markov(nil)
		if err != nil {
			return nil, err
		}
		c.stream.lane = c.blankLane()
		c.stream.stepper = m.NewStepper(c.stream.lane)
	}
	if err := c.checkRegressors(first, end); err != nil {
		return nil, err
	}
	c.findWitnesses()
	if err := c.stream.lane.equip(reporter(out)); err != nil {
		return nil, err
	}
	state, err := c.stream.stepper.Advance(from, first, end)
	return state, c.blame(err)
}

// checkRegressors does for a stretch of a stream what Open does for whole data.
func (c *chain) checkRegressors(first, end int) (err error) {
	for node := range c.Net.Nodes() {
		c.Data.Runs(c.Net, node, first, end, func(family, from, to int) {
			f := &c.Net.Families[family]
			for _, p := range f.Continuous {
				parent, gap := &c.Net.Variables[p.Variable], 0
				if values, dim := c.Data.Series[p.Variable].Values, len(parent.Columns); values != nil {
					gap = slices.IndexFunc(values[(from-p.Lag)*dim:(to-p.Lag)*dim], math.IsNaN)
				}
				if gap >= 0 && !parent.Input && err == nil {
					err = &evidence.StepError{Step: from + gap/len(parent.Columns), Err: fmt.Errorf(
						"%s depends on %q, which is unknown here; engine \"chain\" needs it at every step, and \"particle\" does not", f.Title, c.Net.ParentName(p))}
				}
			}
		})
	}
	return err
}
