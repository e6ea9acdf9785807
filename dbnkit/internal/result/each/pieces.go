package each

import (
	"errors"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/bind"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Table is observations that are taken a sequence at a time.
type Table struct {
	line          *timeline.Timeline
	input, future frame.Frame
	// futureRows has each sequence's rows of future, or is nil if all share them.
	futureRows map[string][]int
	// Settled is what the whole table says of its dates and its step, which one sequence might leave open.
	Settled timeline.Settled
}

// Piece is one sequence's rows. They keep their numbers in messages.
type Piece struct {
	ID            string
	Rows          []int
	Input, Future frame.Frame
	keys          frame.Frame // the sequence, and any time
}

// Split groups the rows of the input, and of any future inputs, by sequence.
func Split(net *network.Network, input, future frame.Frame, columns bind.Rules, time timeline.Rules) (*Table, error) {
	t := &Table{input: input, future: future, Settled: time.Settled}
	// A fault in either of these is met again, and reported, by the sequence that has it.
	if binding, err := bind.Match(net, input, columns); err == nil {
		time = binding.Timing(time)
		if whole, err := timeline.New(input, time); err == nil {
			t.Settled = whole.Settled()
		}
	}
	var err error
	t.line, err = timeline.Grouped(input, time)
	if err != nil {
		return nil, err
	}
	if t.line.Sequence == nil {
		return nil, errors.New("a model for each sequence needs a sequence column; name one with Sequence (--sequence)")
	}
	if ids := future.FindLike(t.line.Sequence.Name); ids != nil {
		t.futureRows = map[string][]int{}
		for row := range future.Rows() {
			t.futureRows[ids.Text(row)] = append(t.futureRows[ids.Text(row)], row)
		}
	}
	return t, nil
}

// Sequences returns their number.
func (t *Table) Sequences() int { return t.line.Sequences() }

// Piece copies a sequence's rows.
func (t *Table) Piece(sequence int) *Piece {
	p := &Piece{ID: t.line.Sequence.Text(t.line.FirstRow(sequence)), Future: t.future}
	for step := t.line.Bounds[sequence]; step < t.line.Bounds[sequence+1]; step++ {
		p.Rows = append(p.Rows, t.line.Row(step))
	}
	p.Input = numbered(t.input, p.Rows)
	p.keys = frame.Frame{*p.Input.Find(t.line.Sequence.Name)}
	if t.line.Time != nil {
		p.keys = append(p.keys, *p.Input.Find(t.line.Time.Name))
	}
	if t.futureRows != nil {
		p.Future = numbered(t.future, append([]int{}, t.futureRows[p.ID]...))
	}
	return p
}

func numbered(f frame.Frame, rows []int) frame.Frame {
	taken := f.Take(rows)
	for i := range taken {
		taken[i].Numbering = func(row int) int { return rows[row] }
	}
	return taken
}

// Answer is the result for one sequence.
type Answer struct {
	// Key is the sequence's id, in one row.
	Key frame.Frame
	// Frame may be nil if there is a Failure.
	Frame   frame.Frame
	Failure string
	rows    []int
}

// Answer returns a result as this sequence's.
func (p *Piece) Answer(f frame.Frame) Answer {
	return Answer{Key: p.keys[:1].Take([]int{0}), Frame: f, rows: p.Rows}
}

// Failed stands in for a result: with one row, or with one for each of the sequence's.
func (p *Piece) Failed(failure string, byRow bool) Answer {
	answer := p.Answer(nil)
	answer.Failure = failure
	if byRow {
		answer.Frame = p.keys
	}
	return answer
}

// whole returns the result with the sequence's id and any failure.
func (a Answer) whole() frame.Frame {
	f := slices.Clip(a.Frame)
	if f == nil {
		f = slices.Clip(a.Key)
	}
	if f.Find(a.Key[0].Name) == nil {
		f = append(a.Key.Take(make([]int, f.Rows())), f...)
	}
	if a.Failure != "" {
		f = append(f, frame.Strings("error", slices.Repeat([]string{a.Failure}, f.Rows())))
	}
	return f
}

// Stack puts the results one under another. A column that one lacks is empty there.
func Stack(answers []Answer) frame.Frame {
	frames := make([]frame.Frame, len(answers))
	for i, answer := range answers {
		frames[i] = answer.whole()
	}
	var stacked frame.Frame
	seen := map[string]bool{}
	for _, failed := range []bool{false, true} { // the sound results set the order of the columns
		for i, f := range frames {
			for _, column := range f {
				if failed == (answers[i].Failure != "") && !seen[column.Name] {
					seen[column.Name] = true
					stacked = append(stacked, stackColumn(column, frames))
				}
			}
		}
	}
	return stacked
}

// stackColumn joins the columns that have the name of one of them, which has a row.
func stackColumn(example frame.Column, frames []frame.Frame) frame.Column {
	parts := make([]frame.Column, len(frames))
	for i, f := range frames {
		if own := f.Find(example.Name); own != nil {
			parts[i] = *own
			continue
		}
		parts[i] = example.Take(make([]int, f.Rows()))
		for row := range f.Rows() {
			parts[i].SetMissing(row)
		}
	}
	return frame.Join(parts...)
}

// InInputOrder is Stack for results that have a row for each of the input's.
func InInputOrder(answers []Answer) frame.Frame {
	stacked := Stack(answers)
	order := make([]int, stacked.Rows())
	at := 0
	for _, answer := range answers {
		for _, row := range answer.rows {
			order[row] = at
			at++
		}
	}
	return stacked.Take(order)
}
