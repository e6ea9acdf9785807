package dbnkit

import (
	"errors"
	"math"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
	"github.com/dbnkit/dbn/dbnkit/internal/timeline"
)

// Belief returns the row that [Filter] has for the latest row of each sequence.
// [Nodes], [Quantiles], [Expression] and [Covariances] replace the stream's own.
func (s *Stream) Belief(options ...Option) (dataframe.DataFrame, error) {
	return s.answer("Belief", forMarginals|forNodes, options, func(c *call, trails []*timeline.Trail) (frame.Frame, error) {
		return s.revisit(c, trails, 1)
	})
}

// Smooth returns the last k+1 steps of each sequence, for the stream's [Lag](k), as
// [Smooth] would give them on all the rows so far. The first of them is the
// fixed-lag estimate. Its options are those of [Stream.Belief].
func (s *Stream) Smooth(options ...Option) (dataframe.DataFrame, error) {
	return s.answer("Smooth", forMarginals|forNodes, options, func(c *call, trails []*timeline.Trail) (frame.Frame, error) {
		if s.call.summaries.lag == nil {
			return nil, errors.New("the stream keeps no past; start it with option Lag")
		}
		return s.revisit(c, trails, s.keep)
	})
}

func (s *Stream) revisit(c *call, trails []*timeline.Trail, steps int) (frame.Frame, error) {
	report, err := s.reporting(c.nodes, false)
	if err != nil {
		return nil, err
	}
	c.line = timeline.Recall(trails, s.TimeColumn != "", steps)
	spans := &evidence.Data{Bounds: c.line.Bounds}
	layout := result.Observed(c.line, c.line.Row(c.line.Steps()-1)+1).Counting(func(i int) int { return max(0, trails[i].Steps-steps) })
	builder, out, err := c.beliefs(layout, report.nodes)
	for i := 0; i < len(trails) && err == nil; i++ {
		err = s.window.Revisit(&s.Sequences[i].Track, spans.Span(i), steps > 1, out)
	}
	return s.finish(report, builder, err)
}

// Predict is [Predict] after the rows so far, and leaves the stream as it is. It
// takes [Future], and the options of [Stream.Belief].
func (s *Stream) Predict(steps int, options ...Option) (dataframe.DataFrame, error) {
	return s.answer("Predict", forMarginals|forNodes|forFuture, options, func(c *call, trails []*timeline.Trail) (frame.Frame, error) {
		report, err := s.reporting(c.nodes, true)
		if err == nil {
			err = checkSteps(steps)
		}
		if err == nil {
			err = result.CheckForecast(c.net, report.nodes, len(trails), steps)
		}
		if err == nil {
			rules := s.call.time
			rules.Settled = s.Settled
			c.line, err = timeline.Onward(trails, s.TimeColumn != "", rules, steps)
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
		builder, out, err := c.beliefs(result.Ahead(c.line).Counting(func(i int) int { return trails[i].Steps - 1 }), report.nodes)
		for i := 0; i < len(trails) && err == nil; i++ {
			end := c.line.Bounds[i+1]
			err = s.window.Predict(&s.Sequences[i].Track, c.data, evidence.Span{First: end - steps, End: end}, out)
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
	return s.answer("Score", 0, nil, func(_ *call, trails []*timeline.Trail) (frame.Frame, error) {
		ids, steps, logliks := make([]frame.Column, len(trails)), make([]int, len(trails)), make([]float64, len(trails))
		for i, sequence := range s.Sequences {
			ids[i], steps[i], logliks[i] = trails[i].ID, trails[i].Steps, sequence.Track.Loglik+sequence.Track.Rounding
			if math.IsNaN(logliks[i]) {
				return nil, errors.New("the engine gives no likelihood; choose another with Engine (--engine)")
			}
		}
		scores := frame.Frame{frame.Join(ids...), frame.Ints("steps", steps), frame.Floats("loglik", logliks)}
		if s.SequenceColumn == "" {
			return scores[1:], nil
		}
		return scores, nil
	})
}

// answer runs a method that reads the stream, with the stream's options where it is given none.
func (s *Stream) answer(name string, kind callKind, options []Option, body func(*call, []*timeline.Trail) (frame.Frame, error)) (dataframe.DataFrame, error) {
	var f frame.Frame
	err := s.do(name, func() (err error) {
		c := &call{name: name, net: s.call.net, task: s.call.task}
		if c.settings, err = settle(name, kind, options); err != nil {
			return err
		}
		if len(s.Sequences) == 0 {
			return errors.New("the stream has no rows yet")
		}
		if c.columns, c.queries = s.call.columns, s.call.queries; c.nodes == nil {
			c.nodes = s.call.nodes
		}
		if c.summaries.Empty() {
			c.summaries = s.call.summaries
		}
		trails := make([]*timeline.Trail, len(s.Sequences))
		for i, sequence := range s.Sequences {
			trails[i] = &sequence.Trail
		}
		f, err = body(c, trails)
		return c.place(err)
	})
	return deliver(f, err)
}
