package timeline

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/base/packed"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// TrailRows is how many earlier rows show a sequence's spacing. Two would not
// tell four weeks from February.
const TrailRows = 3

// Trail is what a stream remembers of one sequence's time. It is a view of the
// bytes that Piece.AppendTrail wrote. The zero Trail starts a sequence.
type Trail struct {
	// Steps counts the steps so far.
	Steps int
	// names lists the time column, or else any unused dates. marks has the last
	// rows: each one's row in the stream, step in the sequence, and cells in those columns.
	names, marks []byte
	rows         int32
	idKind       cellKind
	uneven       bool
}

// ReadTrail undoes Piece.AppendTrail.
func ReadTrail(r *packed.Reader) Trail {
	steps, flags := r.Count(), r.Count()
	return Trail{Steps: steps, uneven: flags&1 != 0, idKind: cellKind(flags >> 1 & 3), rows: int32(flags >> 3), names: r.Text(), marks: r.Text()}
}

// AppendTrail appends a sequence's trail once the piece is in, with up to keep rows.
func (p *Piece) AppendTrail(dst []byte, sequence, keep int) []byte {
	before := &p.Before[sequence]
	first := p.Bounds[sequence]
	end := p.Bounds[sequence+1]
	from, fresh := end, 0
	for p.watched != nil && from > first && fresh < keep {
		from--
		if p.Row(from) >= 0 {
			fresh++
		}
	}
	old := p.context(before, keep-fresh)
	earlier := before.last(old, len(p.watched))
	marks := append(p.room.marks[:0], earlier.Rest()...)
	for step := from; step < end; step++ {
		if row := p.Row(step); row >= 0 {
			marks = packed.AppendCount(packed.AppendCount(marks, p.numbered.RowNumber(row)-1), before.Steps+step-first)
			for _, column := range p.watched {
				marks = packCell(marks, column, row)
			}
		}
	}
	p.room.marks = marks
	idKind := before.idKind
	if p.Sequence != nil && before.Steps == 0 {
		idKind = kindOf(p.Sequence)
	}
	flags := (old+fresh)<<3 | int(idKind)<<1
	if len(p.room.uneven) > 0 && p.room.uneven[sequence] {
		flags |= 1
	}
	dst = packed.AppendCount(packed.AppendCount(dst, before.Steps+end-first), flags)
	return packed.AppendText(packed.AppendText(dst, p.room.names), marks)
}

// last returns a reader of the last n rows, which have so many cells each.
func (t *Trail) last(n, cells int) (r packed.Reader) {
	if n == 0 {
		return r
	}
	r.Bytes = t.marks
	for range int(t.rows) - n {
		_, _ = r.Count(), r.Count()
		for range cells {
			readCell(&r)
		}
	}
	return r
}

// AppendID adds the sequence's id to a column, in the kind that it first had.
func (t *Trail) AppendID(column *frame.Column, id string) {
	c := cell{kind: t.idKind, text: id}
	switch c.kind { // the id was written from such a cell, so it parses
	case wholeCell:
		c.whole, _ = strconv.Atoi(id)
	case numberCell:
		c.number, _ = strconv.ParseFloat(id, 64)
	case truthCell:
		if id == "true" {
			c.whole = 1
		}
	default:
	}
	c.appendTo(column)
}

type cellKind uint8

const (
	textCell cellKind = iota
	wholeCell
	numberCell
	truthCell
	missingText
)

var seriesKinds = [...]series.Type{series.String, series.Int, series.Float, series.Bool, series.String}

func kindOf(column *frame.Column) cellKind {
	if column.Ints != nil {
		return wholeCell
	}
	return cellKind(slices.Index(seriesKinds[:], column.Kind))
}

// cell keeps its own kind, since each piece of a file is typed by its own cells.
type cell struct {
	kind   cellKind
	whole  int
	number float64
	text   string
}

func packCell(dst []byte, column *frame.Column, row int) []byte {
	kind := kindOf(column)
	if kind == textCell && column.Strings[row].NA {
		return append(dst, byte(missingText))
	}
	dst = append(dst, byte(kind))
	switch kind {
	case wholeCell:
		return binary.AppendVarint(dst, int64(column.Ints[row].Value))
	case numberCell:
		return packed.AppendFloats(dst, column.Floats[row].Value)
	case truthCell:
		if column.Bools[row].Value {
			return binary.AppendVarint(dst, 1)
		}
		return binary.AppendVarint(dst, 0)
	default:
		return packed.AppendText(dst, column.Strings[row].Value)
	}
}

// readCell shares a text's bytes with the trail, so what outlives a push must be copied from it.
func readCell(r *packed.Reader) (c cell) {
	c.kind = cellKind(r.Count())
	switch c.kind {
	case wholeCell, truthCell:
		c.whole = r.Int()
	case numberCell:
		c.number = r.Float()
	case textCell:
		text := r.Text()
		c.text = unsafe.String(unsafe.SliceData(text), len(text))
	default:
		c.kind = missingText
	}
	return c
}

func (c cell) appendTo(column *frame.Column) {
	if kind := seriesKinds[c.kind]; column.Kind != kind && column.Len() > 0 {
		var alone frame.Column
		c.appendTo(&alone)
		column.Append(&alone, 0)
		return
	} else if column.Kind != kind {
		*column = frame.Column{Name: column.Name, Kind: kind}
	}
	switch c.kind {
	case wholeCell:
		column.Ints = append(column.Ints, frame.Cell[int]{Value: c.whole})
	case numberCell:
		column.Floats = append(column.Floats, frame.FloatCell(c.number))
	case truthCell:
		column.Bools = append(column.Bools, frame.Cell[bool]{Value: c.whole != 0})
	default:
		column.Strings = append(column.Strings, frame.Cell[string]{Value: c.text, NA: c.kind == missingText})
	}
}

// Trails are all the sequences of a stream.
type Trails struct {
	IDs    []string
	Trails []Trail
	// Sequence and Time name the stream's columns, if it has them.
	Sequence, Time string
}

// Recall returns the timeline of the rows among each sequence's last steps.
func (all *Trails) Recall(steps int) *Timeline {
	var numbers []int
	t := &Timeline{Bounds: []int{0}, Rows: []int{}, numbered: &frame.Column{Numbering: func(row int) int { return numbers[row] }}}
	if all.Sequence != "" {
		t.Sequence = &frame.Column{Name: all.Sequence}
	}
	if all.Time != "" {
		t.Time = &frame.Column{Name: all.Time}
	}
	for i := range all.Trails {
		trail, start := &all.Trails[i], -1
		add := func(row, step int) {
			if start < 0 {
				start = step
			}
			for len(t.Rows)-t.Steps() < step-start {
				t.Rows = append(t.Rows, -1)
			}
			t.Rows, numbers = append(t.Rows, len(numbers)), append(numbers, row)
			if t.Sequence != nil {
				trail.AppendID(t.Sequence, all.IDs[i])
			}
		}
		for step := max(0, trail.Steps-steps); step < trail.Steps && t.Time == nil; step++ {
			add(step, step)
		}
		for r := (packed.Reader{Bytes: trail.marks}); t.Time != nil && len(r.Rest()) > 0; {
			if row, step, when := r.Count(), r.Count(), readCell(&r); step >= trail.Steps-steps {
				when.text = strings.Clone(when.text)
				when.appendTo(t.Time)
				add(row, step)
			}
		}
		t.Bounds = append(t.Bounds, len(t.Rows))
	}
	return t
}

// Onward returns the timeline of each sequence's last rows, extended by k steps.
func (all *Trails) Onward(rules Rules, k int) (*Timeline, error) {
	if all.Time == "" {
		return all.Recall(1).Extend(k)
	}
	last := all.Recall(math.MaxInt32)
	keys := frame.Frame{*last.Time}
	if last.Sequence != nil {
		keys = append(keys, *last.Sequence)
	}
	t, err := New(keys, rules)
	if err != nil {
		return nil, err
	}
	for sequence := range all.Trails {
		if all.Trails[sequence].uneven {
			t.spacing[sequence] = math.NaN()
		}
	}
	return t.Extend(k)
}
