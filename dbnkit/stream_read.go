package dbnkit

import (
	"errors"
	"math"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/stepping"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
)

// Belief returns the row that [Filter] has for the latest row of each sequence.
// [Nodes], [Quantiles], [Expression] and [Covariances] replace the stream's own.
func (s *Stream) Belief(options ...Option) (dataframe.DataFrame, error) {
	return s.answer("Belief", forMarginals|forNodes, options, func(c *call) (frame.Frame, error) {
		return s.revisit(c, 1)
	})
}

// Smooth returns the last k+1 steps of each sequence, for the stream's [Lag](k), as
// [Smooth] would give them on all the rows so far. The first of them is the
// fixed-lag estimate. Its options are those of [Stream.Belief].
func (s *Stream) Smooth(options ...Option) (dataframe.DataFrame, error) {
	return s.answer("Smooth", forMarginals|forNodes, options, func(c *call) (frame.Frame, error) {
		if s.call.summaries.lag == nil {
			return nil, errors.New("the stream keeps no past; start it with option Lag")
		}
		return s.revisit(c, s.keep)
	})
}

func (s *Stream) revisit(c *call, steps int) (frame.Frame, error) {
	report, err := s.reporting(c.nodes, false)
	if err != nil {
		return nil, err
	}
	all := s.trails()
	c.line = all.Recall(steps)
	spans := &evidence.Data{Bounds: c.line.Bounds}
	layout := result.Observed(c.line, c.line.Row(c.line.Steps()-1)+1).Counting(func(i int) int { return max(0, all.Trails[i].Steps-steps) })
	builder, out, err := c.beliefs(layout, report.nodes)
	for i := 0; i < len(all.IDs) && err == nil; i++ {
		var track *stepping.Track
		if track, err = s.trackOf(all.IDs[i]); err == nil {
			err = s.window.Revisit(track, spans.Span(i), steps > 1, out)
		}
	}
	return s.finish(report, builder, err)
}

// Predict is [Predict] after the rows so far, and leaves the stream as it is. It
// takes [Future], and the options of [Stream.Belief].
func (s *Stream) Predict(steps int, options ...Option) (dataframe.DataFrame, error) {
	return s.answer("Predict", forMarginals|forNodes|forFuture, options, func(c *call) (frame.Frame, error) {
		all := s.trails()
		report, err := s.reporting(c.nodes, true)
		if err == nil {
			err = checkSteps(steps)
		}
		if err == nil {
			err = result.CheckForecast(c.net, report.nodes, len(all.IDs), steps)
		}
		if err == nil {
			rules := s.call.time
			rules.Settled = s.Settled
			c.line, err = all.Onward(rules, steps)
		}
		if err != nil {
			return nil, err
		}
		c.data = &evidence.Data{Bounds: c.line.Bounds, Series: make([]evidence.Series, len(c.net.Variables))}
		for _, intervention := range c.queries.interventions { // those of the past are in the state already
			c.input = append(c.input, frame.NewStrings(intervention.column, c.line.Steps()))
		}
		if err := c.readFuture(); err != nil {
			return nil, err
		}
		builder, out, err := c.beliefs(result.Ahead(c.line).Counting(func(i int) int { return all.Trails[i].Steps - 1 }), report.nodes)
		for i := 0; i < len(all.IDs) && err == nil; i++ {
			end := c.line.Bounds[i+1]
			var track *stepping.Track
			if track, err = s.trackOf(all.IDs[i]); err == nil {
				err = s.window.Predict(track, c.data, evidence.Span{First: end - steps, End: end}, out)
			}
		}
		return s.finish(report, builder, err)
	})
}

func (s *Stream) finish(report streamReport, builder *result.Builder, err error) (beliefs frame.Frame, _ error) {
	if err == nil {
		beliefs, err = builder.Finish()
	}
	if err != nil {
		return nil, err
	}
	return s.complete(report, beliefs)
}

// Score is [Score] on the rows so far.
func (s *Stream) Score() (dataframe.DataFrame, error) {
	return s.answer("Score", 0, nil, func(_ *call) (frame.Frame, error) {
		count, row := s.sequences.records.Len(), 0
		scores := frame.Frame{{Name: s.SequenceColumn}, frame.NewInts("steps", count), frame.NewFloats("loglik", count)}
		for id, record := range s.sequences.records.All() {
			trail, rest := splitRecord(record)
			track, err := s.unpack(id, rest)
			if err != nil {
				return nil, err
			} else if math.IsNaN(track.Loglik()) {
				return nil, errors.New("the engine gives no likelihood; choose another with Engine (--engine)")
			}
			trail.AppendID(&scores[0], id)
			if row == 0 {
				scores[0] = scores[0].Take(make([]int, count)) // room for all, since growing would leave several copies
				scores[0] = scores[0].Slice(0, 1)
			}
			scores[1].Ints[row].Value, scores[2].Floats[row].Value = trail.Steps, track.Loglik()
			row++
		}
		if s.SequenceColumn == "" {
			return scores[1:], nil
		}
		return scores, nil
	})
}

// answer runs a method that reads the stream, with the stream's options where it is given none.
func (s *Stream) answer(name string, kind callKind, options []Option, body func(*call) (frame.Frame, error)) (dataframe.DataFrame, error) {
	var f frame.Frame
	err := s.do(name, func() (err error) {
		c := &call{name: name, net: s.call.net, task: s.call.task}
		if c.settings, err = settle(name, kind, options); err != nil {
			return err
		}
		if s.sequences.records.Len() == 0 {
			return errors.New("the stream has no rows yet")
		}
		c.columns, c.queries = s.call.columns, s.call.queries
		if c.nodes == nil {
			c.nodes = s.call.nodes
		}
		if c.summaries.Empty() {
			c.summaries = s.call.summaries
		}
		f, err = body(c)
		return c.place(err)
	})
	return deliver(f, err)
}
