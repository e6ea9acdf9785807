package dbnkit

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/stepping"
	"github.com/dbnkit/dbn/dbnkit/internal/result/stream"
)

// ErrNoStream is wrapped by the error of [NewStream] when no engine can take the
// model row by row. The verbs on whole frames may still serve it.
var ErrNoStream = stepping.ErrNoStream

// Stream is a filter that takes its rows as they come, and gives what [Filter]
// would give on all of them. Rows of several sequences may be interleaved, and
// time is checked across pushes. Its memory grows with the number of sequences,
// never with their length.
//
// A push that fails changes nothing. Goroutines may share a stream.
type Stream struct {
	turns
	filter *stream.Stream
}

// Row is one row of observations, by column name. A cell is a string, a number,
// a bool, a time.Time, or nil where it is missing.
type Row = map[string]any

// NewStream starts a stream.
//
// Options: [Context], [Covariances], [Do], [Entropy], [Expression], [Joint], [Keep], [Lag],
// [Moments], [Nodes], [Progress], [Quantiles], [Seed], and the [Option] values for data and
// inference.
func NewStream(m *Model, options ...Option) (*Stream, error) {
	s := &Stream{}
	err := perform("NewStream", forData|forMarginals|forRows|forNodes|forStream|forQuery|forDo, m, options, func(c *call) (err error) {
		s.opening = c
		s.filter, err = stream.New(engine.Job{Net: c.net, Task: c.task, Settings: c.Settings, Jointly: c.summaries.Joins()}, c.streaming())
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// LoadStream resumes a stream that [Stream.Save] wrote. It needs the same model,
// and the same options for the engine, [Lag], [Gaps] and [Step].
//
// Options: [Context], [Covariances], [Do], [Entropy], [Expression], [Joint], [Keep], [Lag],
// [Moments], [Nodes], [Progress], [Quantiles], [Seed], and the [Option] values for data and
// inference.
func LoadStream(path string, m *Model, options ...Option) (*Stream, error) {
	s, err := NewStream(m, options...)
	if err == nil {
		err = s.do("LoadStream", func() error { return s.filter.Load(path) })
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Save writes a file from which [LoadStream] goes on with the same results, to
// the last bit. If it fails, a file that was at path stays whole.
func (s *Stream) Save(path string) error {
	return s.do("Save", func() error { return s.filter.Save(path) })
}

// Push takes the next rows, and returns the rows that [Filter] has for them.
func (s *Stream) Push(obs dataframe.DataFrame) (dataframe.DataFrame, error) {
	return s.answer("Push", 0, nil, func(*settings) (frame.Frame, error) {
		input, err := view(obs, "the data")
		if err != nil {
			return nil, err
		}
		return s.filter.Push(input)
	})
}

// Absorb is [Stream.Push] without the result, which is faster.
func (s *Stream) Absorb(obs dataframe.DataFrame) error {
	return s.do("Absorb", func() error {
		input, err := view(obs, "the data")
		if err != nil {
			return err
		}
		return s.filter.Absorb(input)
	})
}

// PushRow takes one row, and returns the numbers that [Filter] has for it by
// column name, such as "rain=yes" or "x.mean".
func (s *Stream) PushRow(row Row) (belief map[string]float64, err error) {
	err = s.do("PushRow", func() (err error) {
		belief, err = s.filter.PushRow(row)
		return err
	})
	return belief, err
}

// Belief returns the row that [Filter] has for the latest row of each sequence.
// [Nodes], [Quantiles], [Expression] and [Covariances] replace the stream's own.
//
// Options: [Covariances], [Expression], [Nodes], [Quantiles], [Seed].
func (s *Stream) Belief(options ...Option) (dataframe.DataFrame, error) {
	return s.answer("Belief", forMarginals|forNodes, options, func(given *settings) (frame.Frame, error) {
		return s.filter.Belief(given.streaming().View)
	})
}

// Smooth returns the last k+1 steps of each sequence, for the stream's [Lag](k), as
// [Smooth] would give them on all the rows so far. The first of them is the
// fixed-lag estimate.
//
// Options: [Covariances], [Expression], [Nodes], [Quantiles], [Seed].
func (s *Stream) Smooth(options ...Option) (dataframe.DataFrame, error) {
	return s.answer("Smooth", forMarginals|forNodes, options, func(given *settings) (frame.Frame, error) {
		return s.filter.Smooth(given.streaming().View)
	})
}

// Predict is [Predict] after the rows so far, and leaves the stream as it is.
//
// Options: [Covariances], [Expression], [Future], [Nodes], [Quantiles], [Seed].
func (s *Stream) Predict(steps int, options ...Option) (dataframe.DataFrame, error) {
	return s.answer("Predict", forMarginals|forNodes|forFuture, options, func(given *settings) (frame.Frame, error) {
		future, err := given.futureFrame()
		if err = cmp.Or(checkSteps(steps), err); err != nil {
			return nil, err
		}
		return s.filter.Predict(given.streaming().View, steps, future)
	})
}

// Score is [Score] on the rows so far.
func (s *Stream) Score() (dataframe.DataFrame, error) {
	return s.answer("Score", 0, nil, func(*settings) (frame.Frame, error) { return s.filter.Score() })
}

// End forgets a sequence, to free its memory. Later rows with its id start a new
// one. If there is no sequence column, the id is "".
func (s *Stream) End(id string) error {
	return s.do("End", func() error { return s.filter.End(id) })
}

// Engine names the stream's engine. It was chosen before any row was seen, so it
// may not be the one that [Explain] names for a whole frame.
func (s *Stream) Engine() (name string, exact bool) {
	if s == nil || s.filter == nil {
		return "", false
	}
	return s.filter.Engine()
}

// String says how far the stream has come.
func (s *Stream) String() (text string) {
	err := s.do("String", func() error {
		text = "a stream after " + s.filter.Extent()
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return text
}

func (s *settings) streaming() stream.Settings {
	return stream.Settings{Engine: s.engine, Columns: s.columns, Time: s.time, Queries: s.queries, Lag: s.summaries.lag,
		View: stream.View{Nodes: s.nodes, Summaries: s.summaries.Request}}
}

func (s *Stream) do(name string, body func() error) error {
	if s == nil || s.filter == nil {
		return errors.New("there is no stream: check the error of the call that should have made it")
	}
	return s.take(name, body)
}

// answer is do for the methods that return a frame.
func (s *Stream) answer(name string, kind callKind, options []Option, body func(*settings) (frame.Frame, error)) (dataframe.DataFrame, error) {
	var f frame.Frame
	err := s.do(name, func() error {
		given, err := settle(name, kind, options)
		if err == nil {
			f, err = body(given)
		}
		return err
	})
	return deliver(f, err)
}

// turns runs the methods of a stream or a learner one at a time, each as a task of its own.
type turns struct {
	lock    sync.Mutex
	opening *call
}

func (t *turns) take(name string, body func() error) error {
	t.lock.Lock()
	defer t.lock.Unlock()
	c := t.opening
	// The engine keeps the task's address, and each method must stop with its own notebook cell.
	*c.task = *task.Start(c.ctx, name, c.progress)
	defer c.task.Finish()
	if err := task.Guard(body); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
