package dbnkit

import (
	"errors"
	"fmt"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/learn"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/result/each"
)

// EachResult is what [FitEach] learned.
type EachResult struct {
	// Model holds a model for each sequence. The verbs that turn observations into a frame take
	// it, and answer each sequence by its own. [Model.Of] picks one.
	Model *Model
	// Estimates has a row for each sequence: its id, "loglik", "stop", a column for each number that
	// was learned, with ".se" beside it if standard errors were found, "notes", and "error" if its fit failed.
	Estimates dataframe.DataFrame
	// Params is each sequence's [FitResult].Params, one under another.
	Params dataframe.DataFrame
	// Err is the error that FitEach returned.
	Err error
}

// String says how many of the fits succeeded.
func (r EachResult) String() string {
	if r.Model == nil {
		return fmt.Sprint(r.Err)
	}
	return r.Model.each.String()
}

// FitEach runs [Fit] on each sequence alone, in parallel. A sequence whose fit fails has the
// reason in its row, and the rest go on; only if all fail is that an error.
//
// Options: [BurnIn], [Context], [Progress], [Seed], [StandardErrors], and the [Option] values for
// data, inference and fitting.
func FitEach(m *Model, obs dataframe.DataFrame, options ...Option) (EachResult, error) {
	var r EachResult
	err := perform("FitEach", forData|forFit|forErrors|forLikelihood, m, options, func(c *call) error {
		table, err := c.split(c.net, obs)
		if err != nil {
			return err
		}
		fits := make([]each.Fit, table.Sequences())
		err = c.eachSequence(table, func(i int, own *call) error {
			own.net = c.net
			own.fit.Engine = own.engine
			var fitted learn.Result
			err := task.Guard(func() (err error) {
				fitted, err = own.fitFrame(obs)
				return err
			})
			if err != nil {
				fits[i] = own.piece.Unfitted(own.place(err).Error())
			} else {
				fits[i] = own.piece.Fitted(fitted)
			}
			return nil
		})
		if err != nil {
			return err
		}
		models, params, estimates, err := each.Gather(fits, c.net)
		if err == nil {
			r = EachResult{Model: &Model{each: models}, Estimates: estimates.Gota(), Params: params.Gota()}
		}
		return err
	})
	if err != nil {
		failed := dataframe.DataFrame{Err: err}
		r = EachResult{Estimates: failed, Params: failed, Err: err}
	}
	return r, err
}

// Of returns one sequence's model, of those that [FitEach] made.
func (m *Model) Of(sequence string) (*Model, error) {
	if !m.several() {
		return nil, errors.New("this is not a model for each sequence")
	}
	member, err := m.each.Find(sequence)
	if err != nil {
		return nil, err
	}
	if member.Net == nil {
		return nil, fmt.Errorf("the fit of sequence %q failed: %s", sequence, member.Failure)
	}
	return &Model{net: member.Net}, nil
}

func (m *Model) several() bool { return m != nil && m.each != nil }

// invalid says why a model has no network.
func (m *Model) invalid() error {
	if m.several() {
		return errors.New("this takes one model, and was given one for each sequence; pick one with Model.Of (dbnkit convert --of)")
	}
	return errNoModel
}

func (c *call) split(net *network.Network, obs dataframe.DataFrame) (*each.Table, error) {
	input, err := view(obs, "the data")
	if err != nil {
		return nil, err
	}
	future, err := c.futureFrame()
	if err != nil {
		return nil, err
	}
	return task.Await(c.task, func() (*each.Table, error) { return each.Split(net, input, future, c.columns, c.time) })
}

// eachSequence runs work in parallel, on a call of its own for each sequence.
func (c *call) eachSequence(table *each.Table, work func(i int, own *call) error) error {
	c.task.Stage(c.name, table.Sequences())
	return task.Parallel(table.Sequences(), func(i int) error {
		own := &call{name: c.name, task: c.task.Quiet(), piece: table.Piece(i), settings: c.afresh()}
		own.summaries.Task = own.task
		own.time.Settled = table.Settled
		if err := task.Guard(func() error { return work(i, own) }); err != nil {
			return own.place(err)
		}
		return c.task.Advance(1)
	})
}

// afresh returns the call's settings as its options made them, sharing nothing that a verb changes.
func (c *call) afresh() *settings {
	s, _ := settle(c.name, forAll, c.options) // begin has checked them
	return s
}

// answerOn is answer for a verb on observations, which also takes a model for each sequence.
func answerOn(obs dataframe.DataFrame, name string, kind callKind, m *Model, options []Option, body func(*call) (frame.Frame, error)) (dataframe.DataFrame, error) {
	if !m.several() {
		return answer(name, kind, m, options, body)
	}
	byRow := kind&forRows != 0 && kind&forBacktest == 0
	var joined frame.Frame
	err := begin(name, kind, options, func(c *call) error {
		table, err := c.split(m.each.Example, obs)
		if err != nil {
			return err
		}
		answers := make([]each.Answer, table.Sequences())
		err = c.eachSequence(table, func(i int, own *call) (err error) {
			answers[i], err = own.answerBy(m.each, byRow, body)
			return err
		})
		switch {
		case err != nil:
		case byRow:
			joined = each.InInputOrder(answers)
		default:
			joined = each.Stack(answers)
		}
		return err
	})
	return deliver(joined, err)
}

// answerBy runs a verb's body on the call's piece, under that sequence's model.
func (c *call) answerBy(models *each.Models, byRow bool, body func(*call) (frame.Frame, error)) (each.Answer, error) {
	member, err := models.Find(c.piece.ID)
	if err != nil {
		return each.Answer{}, err
	}
	if member.Net == nil {
		return c.piece.Failed("its fit failed: "+member.Failure, byRow), nil
	}
	c.net = member.Net
	if err := needNumbers(c.net); err != nil {
		return each.Answer{}, err
	}
	answered, err := body(c)
	return c.piece.Answer(answered), err
}
