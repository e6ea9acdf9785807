package frame

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
)

// blockBytes is the text that one goroutine takes at a time. It and its spans stay in the cache.
const blockBytes = 1 << 16

// block is a run of lines, each led by its line break.
type block struct {
	text  string
	first int // its first row, were every line a row
	rows  int
	err   error // about the row after those
	stop  int   // where in text that row's line starts
}

// lineError is about a malformed line, which starts at a position of the text.
type lineError struct {
	at, row int
	err     error
}

func (e *lineError) Error() string { return fmt.Sprintf("row %d: %v", e.row, e.err) }
func (e *lineError) Unwrap() error { return e.err }

// cut divides text into blocks, and returns the number of lines. Unless it minds
// the quotes, a block may end inside one, which reading that block will show.
func (r *Reader) cut(text string, mindQuotes bool) (blocks []block, lines int, err error) {
	size := blockBytes
	if len(text) > blockBytes && len(text) <= 2*chunkBytes {
		size /= 16 // the first block is read twice
	}
	for text != "" {
		end := len(text)
		if size < end && mindQuotes {
			end = lastBreak(text[:size], r.separator)
		} else if size < end {
			end = len(strings.TrimSuffix(text[:max(0, strings.LastIndexAny(text[:size], "\r\n"))], "\r"))
		}
		if end == 0 {
			size *= 2
			if size > MaxLineBytes {
				return nil, 0, r.lineTooLong()
			}
			continue
		}
		blocks = append(blocks, block{text: text[:end], first: lines})
		most := countBreaks(text[:end])
		if r.EmptyRows != MissingEmpty {
			most = min(most, end/len(r.names)) // blank lines under a wide header must not cost memory
		}
		text, size, lines = text[end:], blockBytes, lines+most
	}
	if cells := float64(lines) * float64(len(r.names)); cells > MaxCells {
		return nil, 0, fmt.Errorf("the table has %.3g cells, and the limit for one frame is %d; read it in pieces", cells, MaxCells)
	}
	return blocks, lines, nil
}

var spanPool = sync.Pool{New: func() any { return new([]span) }}

// split passes the cells of a block's rows to use, row after row.
func (r *Reader) split(b *block, use func(cells []span)) {
	kept := spanPool.Get().(*[]span)
	defer spanPool.Put(kept)
	cells, width := (*kept)[:0], len(r.names)
	b.err = nil
	for at := 0; at < len(b.text) && b.err == nil; {
		before := len(cells)
		b.stop = at
		cells, at, b.err = splitLine(cells, b.text, pastBreak(b.text, at), r.separator)
		if b.err != nil {
			cells = cells[:before]
		} else if first := cells[before]; len(cells)-before != width || first.start == first.end || b.text[(first.start+first.end)/2] <= '"' {
			var row []span
			row, b.err = r.mend(b.text, cells[before:])
			cells = append(cells[:before], row...)
		}
	}
	*kept, b.rows = cells, len(cells)/width
	use(cells)
}

// mend takes a line that may be empty or of another width, and returns its row, or none.
func (r *Reader) mend(text string, cells []span) ([]span, error) {
	filled := func(s span) bool { return content(text[s.start:s.end]) != "" }
	width, empty := len(r.names), !slices.ContainsFunc(cells, filled)
	blank := len(cells) == 1 && strings.TrimSpace(text[cells[0].start:cells[0].end]) == ""
	switch {
	case empty && r.EmptyRows == MissingEmpty:
		return make([]span, width), nil
	case blank && width == 1 && r.EmptyRows == "":
		return nil, errors.New(`the line is blank, which in a file of one column may be a missing value or only spacing; EmptyRows("missing") (--empty-rows missing) or EmptyRows("skip") says which, and HeaderLine (--header-line) passes over a title`)
	case blank, empty && (r.EmptyRows == SkipEmpty || r.keyed):
		return nil, nil
	case len(cells) < width || slices.ContainsFunc(cells[width:], filled):
		return nil, fmt.Errorf("it has %d cells and the header names %d, starting with %.60q; if that is not the header or its separator, give HeaderLine (--header-line) or Separator (--separator)", len(cells), width, r.names[0])
	}
	return cells[:width], nil
}

// parse reads lines into a frame.
func (r *Reader) parse(text string) (Frame, error) {
	f, err := r.parseBlocks(text, false)
	if errors.Is(err, errOpenQuote) {
		return r.parseBlocks(text, true)
	}
	return f, err
}

func (r *Reader) parseBlocks(text string, mindQuotes bool) (Frame, error) {
	blocks, lines, err := r.cut(text, mindQuotes)
	if err != nil {
		return nil, err
	}
	t := newTable(r)
	if len(blocks) > 1 {
		// The first block shows most columns' types, which saves reading the rest twice.
		if err := t.fill(blocks[:1], blocks[1].first); err != nil {
			return nil, err
		}
		t.reopen()
	}
	if err := t.fill(blocks, lines); err != nil {
		return nil, err
	}
	if err := t.settleMarks(blocks, lines); err != nil {
		return nil, err
	}
	if err := t.keepCodesApart(blocks, lines); err != nil {
		return nil, err
	}
	f, err := t.close(blocks)
	if err == nil && r.Encoding != nil {
		err = checkDecoded(f, r.rows)
	}
	if err != nil {
		return nil, err
	}
	r.rows += f.Rows()
	return f, nil
}

// fill reads the open columns, again and again until each has a form that suits all its cells.
func (t *table) fill(blocks []block, lines int) error {
	for t.allocate(lines) {
		if len(blocks) > 0 {
			if err := task.Parallel(len(blocks), func(i int) error {
				t.split(&blocks[i], func(cells []span) { t.readBlock(&blocks[i], cells) })
				return nil
			}); err != nil {
				return err
			}
		}
		row, at := t.rows, 0
		for _, b := range blocks {
			row += b.rows
			if b.err != nil {
				return &lineError{at + b.stop, row + 1, b.err}
			}
			at += len(b.text)
		}
		t.advance()
	}
	return nil
}

// close drops the room that was left for lines that proved not to be rows.
func (t *table) close(blocks []block) (Frame, error) {
	f := make(Frame, len(t.columns))
	for i := range f {
		c := &t.columns[i]
		f[i] = Column{Name: c.Name, Kind: c.Kind, Floats: pack(c.Floats, blocks), Ints: pack(c.Ints, blocks), Strings: pack(c.Strings, blocks)}
		if c.garbled.Load() {
			row := slices.IndexFunc(f[i].Strings, func(cell Cell[string]) bool { return strings.ToValidUTF8(cell.Value, "") != cell.Value })
			return nil, f[i].Fault(t.rows+row, "the cell %s", encodingAdvice)
		}
	}
	if t.rows == 0 && f.startsWithUnits() {
		return nil, errors.New(`row 1 holds only "-", as a row of units may; delete it, or if it is an unobserved step say so with Missing("-") (--missing -)`)
	}
	if f.endsWithTotals() {
		return nil, fmt.Errorf("row %d holds the totals of the rows above, and is not a step; delete it", t.rows+f.Rows())
	}
	return f, nil
}

func pack[T any](cells []T, blocks []block) []T {
	if len(cells) == 0 {
		return nil
	}
	rows := 0
	for _, b := range blocks {
		if rows != b.first {
			copy(cells[rows:], cells[b.first:][:b.rows])
		}
		rows += b.rows
	}
	return cells[:rows:rows]
}

// startsWithUnits reports whether the first row is empty but for dashes, above numbers that have no other dash.
func (f Frame) startsWithUnits() bool {
	if f.Rows() < 2 || slices.ContainsFunc(f, func(c Column) bool { return c.Text(0) != "" && c.Text(0) != "-" }) {
		return false
	}
	return slices.ContainsFunc(f, func(c Column) bool {
		if c.Strings != nil || c.Text(0) != "-" {
			return false
		}
		for row := 1; row < c.Len(); row++ {
			if x, _ := c.Number(row); math.IsNaN(x) && c.Text(row) == "-" {
				return false
			}
		}
		return true
	})
}

// endsWithTotals reports whether the last row is called a total, and has the sum of a column.
func (f Frame) endsWithTotals() bool {
	last := f.Rows() - 1
	if last < 2 || !slices.ContainsFunc(f, func(c Column) bool {
		return c.Strings != nil && slices.Contains([]string{"total", "totals", "grand total", "sum", "合计", "总计"}, Fold(c.Text(last)))
	}) {
		return false
	}
	return slices.ContainsFunc(f, func(c Column) bool {
		if c.Strings != nil {
			return false
		}
		sum := 0.0
		for row := range last {
			if x, _ := c.Number(row); !math.IsNaN(x) {
				sum += x
			}
		}
		total, _ := c.Number(last)
		return sum != 0 && math.Abs(total-sum) <= 1e-4*math.Abs(sum)
	})
}
