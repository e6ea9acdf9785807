package timeline

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/base/packed"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// Piece is the timeline of a frame that goes on from earlier ones. Its sequences
// may start with steps that fill a gap.
type Piece struct {
	Timeline
	// IDs and Before describe each sequence as the frame found it.
	IDs    []string
	Before []Trail
	// DT is as from Elapsed, if the rules are Irregular.
	DT []float64

	watched []*frame.Column
	room    pieceRoom
}

// pieceRoom is storage that one piece hands on to the next.
type pieceRoom struct {
	watched           []*frame.Column
	uneven            []bool
	names, marks, ids []byte
	// sources has the piece's row for each joined row, or for an earlier one the complement of its row in the stream.
	sources   []int
	joined    frame.Frame
	runs      []frame.Cell[int]
	numbering func(row int) int
}

// Continue makes p the next frame of a stream, read by the rules of New. It calls
// find for each sequence in turn, to get its trail.
func (p *Piece) Continue(f frame.Frame, rules Rules, find func(id string) Trail) (err error) {
	*p = Piece{IDs: p.IDs[:0], Before: p.Before[:0], room: p.room}
	p.room.watched = p.room.watched[:0]
	p.room.uneven = p.room.uneven[:0]
	p.room.names = p.room.names[:0]
	if err := p.start(f, rules); err != nil {
		return err
	}
	if err := cmp.Or(rules.check(p.Time != nil), p.checkFractionalIDs()); err != nil {
		return err
	}
	p.nameSequences()
	for _, id := range p.IDs {
		p.Before = append(p.Before, find(id))
	}
	for i := range f {
		if column := &f[i]; column == p.Time || p.Time == nil && column != p.Sequence && holdsUnusedDates(column, rules) {
			p.room.watched, p.room.names = append(p.room.watched, column), packed.AppendText(p.room.names, column.Name)
			p.watched = p.room.watched
		}
	}
	if p.watched != nil {
		err = p.follow(rules)
	}
	if err == nil && rules.Irregular && p.Time == nil {
		p.DT = p.Elapsed()
		for sequence, trail := range p.Before {
			if trail.Steps > 0 {
				p.DT[p.Bounds[sequence]] = 1
			}
		}
	}
	return err
}

// checkFractionalIDs guards against ids that a reader kept apart only where it met them in one piece.
func (p *Piece) checkFractionalIDs() error {
	for sequence := 0; p.Sequence != nil && p.Sequence.Kind == series.Float && sequence < p.Sequences(); sequence++ {
		row := p.FirstRow(sequence)
		if id := p.Sequence.Floats[row].Value; id != math.Trunc(id) {
			return p.Sequence.Fault(row, "the id %v is held as a number, so 1.1 and 1.10 would be one sequence; hold it as text, as a reader does with Sequence or AsText (--as-text)", id)
		}
	}
	return nil
}

func (p *Piece) nameSequences() {
	switch {
	case p.Sequence == nil:
		p.IDs = append(p.IDs, "")
	case p.Sequence.Kind == series.String:
		for sequence := range p.Sequences() {
			p.IDs = append(p.IDs, p.Sequence.Text(p.FirstRow(sequence)))
		}
	default: // one allocation serves them all
		p.room.ids = p.room.ids[:0]
		for sequence := range p.Sequences() {
			p.room.ids = append(p.Sequence.AppendText(p.room.ids, p.FirstRow(sequence)), ' ')
		}
		for id := range strings.SplitSeq(string(p.room.ids[:len(p.room.ids)-1]), " ") {
			p.IDs = append(p.IDs, id)
		}
	}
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
	if !bytes.Equal(trail.names, p.room.names) {
		return 0
	}
	return min(most, int(trail.rows))
}

// follow puts each sequence's last rows before its new ones, and has New judge the whole.
func (p *Piece) follow(rules Rules) error {
	joined := p.join()
	rules.Sequence = ""
	rules.continued = true
	if len(p.Before) > 1 {
		rules.Sequence, joined = p.Sequence.Name, append(joined, frame.Column{Name: p.Sequence.Name, Kind: series.Int, Ints: p.room.runs})
	}
	whole, err := New(joined, rules)
	if err != nil {
		return err
	}
	p.settled = whole.settled
	if p.Time != nil {
		p.adopt(whole, p.room.sources, rules.Irregular)
	}
	return nil
}

// join returns the watched columns, with each sequence's earlier rows and then its new ones.
func (p *Piece) join() frame.Frame {
	room := &p.room
	room.sources, room.runs = room.sources[:0], room.runs[:0]
	room.joined = slices.Grow(room.joined[:0], len(p.watched)+1)[:len(p.watched)]
	joined := room.joined
	for i, column := range p.watched {
		if joined[i].Name != column.Name {
			joined[i] = frame.Column{Name: column.Name}
		}
		joined[i] = joined[i].Slice(0, 0)
	}
	for sequence := range p.Before {
		trail := &p.Before[sequence]
		earlier := p.context(trail, TrailRows)
		r := trail.last(earlier, len(joined))
		for range earlier {
			row, _ := r.Count(), r.Count()
			room.sources = append(room.sources, ^row)
			for i := range joined {
				readCell(&r).appendTo(&joined[i])
			}
		}
		for step := p.Bounds[sequence]; step < p.Bounds[sequence+1]; step++ {
			room.sources = append(room.sources, p.Row(step))
			for i, column := range p.watched {
				joined[i].Append(column, p.Row(step))
			}
		}
		for len(p.Before) > 1 && len(room.runs) < len(room.sources) {
			room.runs = append(room.runs, frame.Cell[int]{Value: sequence})
		}
	}
	if room.numbering == nil {
		room.numbering = func(row int) int {
			if source := room.sources[row]; source >= 0 {
				return p.numbered.RowNumber(source) - 1
			}
			return ^room.sources[row]
		}
	}
	for i := range joined {
		joined[i].Numbering = room.numbering
	}
	return joined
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
	for sequence := range p.Before {
		trail := &p.Before[sequence]
		first := whole.Bounds[sequence]
		end := whole.Bounds[sequence+1]
		p.room.uneven = append(p.room.uneven, trail.uneven || end-first > 1 && math.IsNaN(whole.spacing[sequence]))
		for earlier := p.context(trail, TrailRows); earlier > 0; first++ {
			if whole.Row(first) >= 0 {
				earlier--
			}
		}
		for step := first; filled && step < end; step++ {
			p.Rows = append(p.Rows, whole.Row(step))
			if whole.Row(step) >= 0 {
				p.Rows[len(p.Rows)-1] = sources[whole.Row(step)]
			}
		}
		p.Bounds[sequence+1] = p.Bounds[sequence] + end - first
		if irregular {
			p.DT = append(p.DT, dt[first:end]...)
		}
	}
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
