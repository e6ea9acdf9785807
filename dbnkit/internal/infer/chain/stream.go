package chain

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/markov"
)

// stream is what lasts between the calls of a stream.
type stream struct {
	lane    *lane
	stepper *markov.Stepper
	out     *engine.Output
}

func (c *chain) Advance(from engine.State, first, end int, out *engine.Output) (engine.State, error) {
	if err := c.rebind(first, end, out); err != nil {
		return nil, err
	}
	state, err := c.stream.stepper.Advance(from, first, end)
	return state, c.blame(err)
}

func (c *chain) SmoothFrom(from engine.State, first, end int, out *engine.Output) error {
	if err := c.rebind(first, end, out); err != nil {
		return err
	}
	return c.blame(c.stream.stepper.Smooth(from, first, end))
}

// rebind takes in the data as the caller has rewritten it.
func (c *chain) rebind(first, end int, out *engine.Output) error {
	s := &c.stream
	s.out = out
	if s.stepper == nil {
		visit := func(l *lane, b *markov.Block) { l.report(b, s.out) }
		m, err := c.markov(visit)
		if err != nil {
			return err
		}
		s.lane = c.blankLane(visit)
		s.stepper = m.NewStepper(s.lane)
	}
	c.findWitnesses()
	return cmp.Or(c.checkRegressors(first, end), s.lane.equip())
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
