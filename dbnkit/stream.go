package dbnkit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/bind"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/stepping"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
	"github.com/dbnkit/dbn/dbnkit/internal/result/query"
	"github.com/dbnkit/dbn/dbnkit/internal/result/summary"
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
	lock   sync.Mutex
	call   *call // the model and the options
	window *stepping.Window
	// declared is the model's own network. The call's may have more, for joints and interventions.
	declared *network.Network
	joints   []query.Joint
	report   streamReport
	summary  *summary.Plan
	keep     int // how many of each sequence's last steps can be revisited
	streamState
	sequences streamSequences
	room      pushRoom
	// binding points into columns, where each push puts its own.
	binding   *bind.Binding
	columns   frame.Frame
	numbering func(row int) int
	rows      rowBuffer
}

// streamState is what a saved stream holds besides its sequences.
type streamState struct {
	Rows int
	// SequenceColumn and TimeColumn are those of the first push, or empty.
	SequenceColumn, TimeColumn string
	Settled                    timeline.Settled
}

// NewStream starts a stream. It takes the options of [Filter], and [Lag].
func NewStream(m *Model, options ...Option) (*Stream, error) {
	s := &Stream{sequences: streamSequences{bulk: map[string][]stepping.Checkpoint{}}}
	err := perform("NewStream", forData|forMarginals|forRows|forNodes|forStream|forQuery|forDo, m, options, func(c *call) (err error) {
		s.call, s.keep, s.Settled = c, 1+*cmp.Or(c.summaries.lag, new(0)), c.time.Settled
		if err := s.answerQueries(); err != nil {
			return err
		}
		if s.report, err = s.reporting(c.nodes, false); err != nil {
			return err
		}
		if s.summary, err = summary.New(c.summaries.Request, c.net, s.report.nodes); err != nil {
			return err
		}
		if s.window, err = stepping.Open(engine.Job{Net: c.net, Task: c.task, Settings: c.Settings}, c.engine); err != nil || s.keep == 1 {
			return err
		}
		return s.window.CanSmooth()
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// do runs the body of a method.
func (s *Stream) do(name string, body func() error) error {
	if s == nil || s.call == nil {
		return errors.New("there is no stream: check the error of the call that should have made it")
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	// The engine keeps the task's address, and each method must stop with its own notebook cell.
	*s.call.task = *task.Start(s.call.ctx, name, s.call.progress)
	defer s.call.task.Finish()
	if err := task.Guard(body); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Push takes the next rows, and returns the rows that [Filter] has for them.
func (s *Stream) Push(obs dataframe.DataFrame) (dataframe.DataFrame, error) {
	var beliefs frame.Frame
	err := s.do("Push", func() error {
		input, err := view(obs, "the data")
		if err == nil {
			beliefs, err = s.push(input, s.call.columns.Keep)
		}
		return err
	})
	return deliver(beliefs, err)
}

// Absorb is [Stream.Push] without the result, which is faster.
func (s *Stream) Absorb(obs dataframe.DataFrame) error {
	return s.do("Absorb", func() error {
		input, err := view(obs, "the data")
		if err != nil {
			return err
		}
		piece, data, err := s.read(input)
		if err != nil {
			return err
		}
		return s.advance(piece, data, nil, func() error { return nil })
	})
}

// read turns the next rows into evidence.
func (s *Stream) read(input frame.Frame) (piece *timeline.Piece, data *evidence.Data, err error) {
	c := s.call
	if s.binding == nil || !slices.EqualFunc(input, s.columns, func(a, b frame.Column) bool { return a.Name == b.Name }) {
		s.columns = slices.Clone(input)
		if s.binding, err = bind.Match(c.net, s.columns, c.columns); err != nil {
			return nil, nil, err
		}
		c.time.Used = s.binding.Used
		c.time.Taken = s.binding.Taken
		c.time.Irregular = c.net.DT >= 0
	}
	if s.numbering == nil {
		s.numbering = func(row int) int { return s.Rows + row }
	}
	for i := range input {
		s.columns[i] = input[i]
		s.columns[i].Numbering = s.numbering
	}
	c.time.Settled = s.Settled
	piece = &s.room.piece
	s.room.changes = s.room.changes[:0]
	s.room.tracks = s.room.tracks[:0]
	if err := piece.Continue(s.columns, c.time, s.find); err != nil {
		return nil, nil, err
	}
	if sequence, time := nameOf(piece.Sequence), nameOf(piece.Time); s.Rows > 0 && (sequence != s.SequenceColumn || time != s.TimeColumn) {
		return nil, nil, fmt.Errorf("the sequence and time columns are %q and %q here, but were %q and %q in the earlier rows", sequence, time, s.SequenceColumn, s.TimeColumn)
	}
	if data, err = s.binding.Read(&piece.Timeline); err == nil && c.net.DT >= 0 {
		data.Series[c.net.DT].Values = piece.DT
	}
	if err == nil && c.queries.interventions != nil {
		_, err = (&call{settings: c.settings, net: c.net, input: s.columns, line: &piece.Timeline, data: data}).readInterventions(nil)
	}
	return piece, data, err
}

func nameOf(column *frame.Column) string {
	if column == nil {
		return ""
	}
	return column.Name
}

func (s *Stream) push(input frame.Frame, keep []string) (beliefs frame.Frame, err error) {
	piece, data, err := s.read(input)
	if err != nil {
		return nil, err
	}
	layout := result.Observed(&piece.Timeline, input.Rows()).Counting(func(sequence int) int { return piece.Before[sequence].Steps })
	builder, out, err := result.Marginals(layout, s.call.net, s.report.nodes)
	if err == nil {
		err = builder.Summarise(s.summary, out)
	}
	if err == nil {
		err = s.advance(piece, data, out, func() (err error) {
			if beliefs, err = builder.Finish(); err == nil {
				beliefs, err = s.complete(s.report, result.Keep(beliefs, s.columns, &piece.Timeline, keep))
			}
			return err
		})
	}
	return beliefs, err
}

// advance filters a piece, and takes it in only if that and finish succeed.
func (s *Stream) advance(piece *timeline.Piece, data *evidence.Data, out *engine.Output, finish func() error) (err error) {
	s.call.task.Stage("Push", data.Steps())
	for i := 0; i < len(piece.IDs) && err == nil; i++ {
		var track *stepping.Track
		if track, err = s.unpack(piece.IDs[i], s.room.changes[i].track); err == nil {
			err = s.window.Push(track, data, data.Span(i), s.keep, out)
		}
		if err == nil {
			s.room.stage(&s.room.changes[i], track)
		}
	}
	if err == nil {
		err = finish()
	}
	if atStep, ok := errors.AsType[*evidence.StepError](err); ok {
		return fmt.Errorf("%s: %w", piece.Place(atStep.Step), atStep.Err)
	} else if err != nil {
		return err
	}
	s.commit(piece)
	return nil
}

// Engine names the stream's engine. It was chosen before any row was seen, so it
// may not be the one that [Explain] names for a whole frame.
func (s *Stream) Engine() (name string, exact bool) {
	if s == nil || s.window == nil {
		return "", false
	}
	return s.window.Name, s.window.Exact
}

// String says how far the stream has come.
func (s *Stream) String() (text string) {
	if err := s.do("String", func() error {
		text = fmt.Sprintf("a stream after %d rows; sequences: %d", s.Rows, s.sequences.records.Len())
		return nil
	}); err != nil {
		return err.Error()
	}
	return text
}
