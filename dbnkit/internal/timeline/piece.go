package timeline

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/frame"
)

// TrailRows is how many earlier rows show a sequence's spacing. Two would not
// tell four weeks from February.
const TrailRows = 3

// Trail is what a stream remembers of one sequence's time. Its slices are never changed.
type Trail struct {
	// ID has the one cell that names the sequence, if there is a sequence column.
	ID frame.Column
	// Steps counts the steps so far.
	Steps int
	// Times has the last rows of the time column, or else of any unused dates.
	Times frame.Frame
	// Marks has the place of each of those rows.
	Marks  []Mark
	Uneven bool
}

// Mark is a row of a stream, and its step in its sequence.
type Mark struct{ Row, Step int }

// Piece is the timeline of a frame that goes on from earlier ones. Its sequences
// may start with steps that fill a gap.
type Piece struct {
	Timeline
	// IDs and Before describe each sequence as the frame found it.
	IDs    []string
	Before []*Trail
	// DT is as from Elapsed, if the rules are Irregular.
	DT []float64

	watched []*frame.Column
	uneven  []bool
}

// Continue reads a frame of a stream by the rules of New. find returns a
// sequence's trail, which is empty for a new one.
func Continue(f frame.Frame, rules Rules, find func(id string) *Trail) (p *Piece, err error) {
	if f.Rows() == 0 {
		return nil, errors.New("the data has no rows")
	}
	p = &Piece{Timeline: Timeline{Bounds: []int{0, f.Rows()}, numbered: &f[0], settled: rules.Settled}}
	if p.Sequence, p.Time, err = Keys(f, rules); err != nil {
		return nil, err
	}
	if p.Sequence != nil {
		if err := p.group(); err != nil {
			return nil, err
		}
	}
	p.IDs, p.Before = make([]string, p.Sequences()), make([]*Trail, p.Sequences())
	for sequence := range p.IDs {
		if p.Sequence != nil {
			p.IDs[sequence] = p.Sequence.Text(p.FirstRow(sequence))
		}
		p.Before[sequence] = find(p.IDs[sequence])
	}
	for i := range f {
		if column := &f[i]; column == p.Time || p.Time == nil && column != p.Sequence && holdsUnusedDates(column, rules) {
			p.watched = append(p.watched, column)
		}
	}
	if p.watched != nil {
		err = p.follow(rules)
	} else if rules.Gaps != "" {
		_, err = New(f, rules) // for its complaint
	}
	if err == nil && rules.Irregular && p.Time == nil {
		p.DT = p.Elapsed()
		for sequence, trail := range p.Before {
			if trail.Steps > 0 {
				p.DT[p.Bounds[sequence]] = 1
			}
		}
	}
	return p, err
}

func holdsUnusedDates(column *frame.Column, rules Rules) bool {
	if column.Kind != series.String || rules.Used(column.Name) {
		return false
	}
	readings, _ := readDates(column, rules.Settled.Dates)
	return len(readings) > 0
}

// context returns how many rows of a trail can go before this piece's, up to most.
func (p *Piece) context(trail *Trail, most int) int {
	if !slices.EqualFunc(trail.Times, p.watched, func(a frame.Column, b *frame.Column) bool { return a.Name == b.Name }) {
		return 0
	}
	return min(most, len(trail.Marks))
}

// follow puts each sequence's last rows before its new ones, and has New judge the whole.
func (p *Piece) follow(rules Rules) error {
	// sources has the piece's row for each joined row, or for an earlier one the complement of its row in the stream.
	sources, bounds := make([]int, 0, p.Steps()+TrailRows*p.Sequences()), make([]int, 1, len(p.Bounds))
	for sequence, trail := range p.Before {
		for _, mark := range trail.Marks[len(trail.Marks)-p.context(trail, TrailRows):] {
			sources = append(sources, ^mark.Row)
		}
		for step := p.Bounds[sequence]; step < p.Bounds[sequence+1]; step++ {
			sources = append(sources, p.Row(step))
		}
		bounds = append(bounds, len(sources))
	}
	joined := make(frame.Frame, len(p.watched), len(p.watched)+1)
	for i, column := range p.watched {
		grouped, parts := *column, make([]frame.Column, 0, 2*len(p.Before))
		if p.Rows != nil {
			grouped = column.Take(p.Rows)
		}
		for sequence, trail := range p.Before {
			if n := p.context(trail, TrailRows); n > 0 {
				parts = append(parts, trail.Times[i].Slice(len(trail.Marks)-n, len(trail.Marks)))
			}
			parts = append(parts, grouped.Slice(p.Bounds[sequence], p.Bounds[sequence+1]))
		}
		joined[i] = frame.Join(parts...)
		joined[i].Numbering = func(row int) int {
			if sources[row] < 0 {
				return ^sources[row]
			}
			return column.RowNumber(sources[row]) - 1
		}
	}
	if rules.Sequence = ""; len(p.Before) > 1 {
		rules.Sequence, joined = p.Sequence.Name, append(joined, numberRuns(p.Sequence.Name, bounds))
	}
	whole, err := New(joined, rules)
	if err != nil {
		return err
	}
	if p.settled = whole.settled; p.Time != nil {
		p.adopt(whole, sources, rules.Irregular)
	}
	return nil
}

func numberRuns(name string, bounds []int) frame.Column {
	column := frame.NewInts(name, bounds[len(bounds)-1])
	for run, end := range bounds[1:] {
		for row := bounds[run]; row < end; row++ {
			column.Ints[row].Value = run
		}
	}
	return column
}

// adopt takes from the joined timeline the steps after each sequence's earlier rows.
func (p *Piece) adopt(whole *Timeline, sources []int, irregular bool) {
	var dt []float64
	if irregular {
		dt = whole.Elapsed()
	}
	filled := whole.Steps() > len(sources)
	if filled {
		p.Rows = nil
	}
	for sequence, trail := range p.Before {
		first, end := whole.Bounds[sequence], whole.Bounds[sequence+1]
		p.uneven = append(p.uneven, trail.Uneven || end-first > 1 && math.IsNaN(whole.spacing[sequence]))
		for earlier := p.context(trail, TrailRows); earlier > 0; first++ {
			if whole.Row(first) >= 0 {
				earlier--
			}
		}
		for step := first; filled && step < end; step++ {
			if p.Rows = append(p.Rows, whole.Row(step)); whole.Row(step) >= 0 {
				p.Rows[len(p.Rows)-1] = sources[whole.Row(step)]
			}
		}
		if p.Bounds[sequence+1] = p.Bounds[sequence] + end - first; irregular {
			p.DT = append(p.DT, dt[first:end]...)
		}
	}
}

// After returns a sequence's trail once the piece is in, with up to keep rows.
func (p *Piece) After(sequence, keep int) Trail {
	before, first, end := p.Before[sequence], p.Bounds[sequence], p.Bounds[sequence+1]
	after := Trail{ID: before.ID, Steps: before.Steps + end - first, Uneven: p.uneven != nil && p.uneven[sequence]}
	if p.Sequence != nil && before.Steps == 0 {
		after.ID = detach(p.Sequence.Take([]int{p.Row(end - 1)}))
	}
	if p.watched == nil {
		return after
	}
	from, rows := end, make([]int, 0, TrailRows)
	for from > first && len(rows) < keep {
		if from--; p.Row(from) >= 0 {
			rows = append(rows, p.Row(from))
		}
	}
	slices.Reverse(rows)
	old := len(before.Marks) - p.context(before, keep-len(rows))
	after.Marks = append(make([]Mark, 0, len(before.Marks)-old+len(rows)), before.Marks[old:]...)
	for step := from; step < end; step++ {
		if p.Row(step) >= 0 {
			after.Marks = append(after.Marks, Mark{p.numbered.RowNumber(p.Row(step)) - 1, before.Steps + step - first})
		}
	}
	for i, column := range p.watched {
		if after.Times = append(after.Times, detach(column.Take(rows))); old < len(before.Marks) {
			after.Times[i] = frame.Join(before.Times[i].Slice(old, len(before.Marks)), after.Times[i])
		}
	}
	return after
}

// detach copies a column's texts, which might otherwise keep a whole file's worth in memory.
func detach(column frame.Column) frame.Column {
	for i := range column.Strings {
		column.Strings[i].Value = strings.Clone(column.Strings[i].Value)
	}
	return column
}

// Place names a step for a message.
func (p *Piece) Place(step int) string {
	place := ""
	if p.Sequence != nil {
		place = fmt.Sprintf("sequence %q, ", p.IDs[evidence.SequenceOf(p.Bounds, step)])
	}
	if p.Row(step) < 0 {
		place += "the gap before "
	}
	for p.Row(step) < 0 {
		step++
	}
	return fmt.Sprintf("%srow %d", place, p.numbered.RowNumber(p.Row(step)))
}

// Recall returns the timeline of the rows among each sequence's last steps.
// timed says whether the trails hold a time column.
func Recall(trails []*Trail, timed bool, steps int) *Timeline {
	t := &Timeline{Bounds: []int{0}, Rows: []int{}}
	var ids, times []frame.Column
	var numbers []int
	for _, trail := range trails {
		var marks []Mark
		for step := max(0, trail.Steps-steps); step < trail.Steps && !timed; step++ {
			marks = append(marks, Mark{step, step})
		}
		if timed {
			marks = trail.Marks[slices.IndexFunc(trail.Marks, func(m Mark) bool { return m.Step >= trail.Steps-steps }):]
			times = append(times, trail.Times[0].Slice(len(trail.Marks)-len(marks), len(trail.Marks)))
		}
		for _, mark := range marks {
			for len(t.Rows)-t.Steps() < mark.Step-marks[0].Step {
				t.Rows = append(t.Rows, -1)
			}
			t.Rows, numbers, ids = append(t.Rows, len(numbers)), append(numbers, mark.Row), append(ids, trail.ID)
		}
		t.Bounds = append(t.Bounds, len(t.Rows))
	}
	if t.numbered = (&frame.Column{Numbering: func(row int) int { return numbers[row] }}); ids[0].Len() > 0 {
		t.Sequence = new(frame.Join(ids...))
	}
	if timed {
		t.Time = new(frame.Join(times...))
	}
	return t
}

// Onward returns the timeline of each sequence's last rows, extended by k steps.
func Onward(trails []*Trail, timed bool, rules Rules, k int) (*Timeline, error) {
	if !timed {
		return Recall(trails, false, 1).Extend(k)
	}
	last := Recall(trails, true, math.MaxInt32)
	keys := frame.Frame{*last.Time}
	if last.Sequence != nil {
		keys = append(keys, *last.Sequence)
	}
	t, err := New(keys, rules)
	if err != nil {
		return nil, err
	}
	for sequence, trail := range trails {
		if trail.Uneven {
			t.spacing[sequence] = math.NaN()
		}
	}
	return t.Extend(k)
}
