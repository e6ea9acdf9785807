package frame

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"
)

// form is a way to read a column. They are tried in this order.
type form int

const (
	asInt     form = iota
	asPlain        // 1234.5
	asGrouped      // 1,234.5
	asComma        // 1234,5 or 1.234,5
	asText
)

// table is a frame that is being read.
type table struct {
	*Reader
	columns []draft
	marks   Marks
}

type draft struct {
	Column
	form            form
	ids             bool // so 1.1 and 1.10 differ
	done            bool
	misfit, garbled atomic.Bool
	places          placesSeen
}

func newTable(r *Reader) *table {
	t := &table{r, make([]draft, len(r.names)), MarksOf(r.Missing)}
	for i, name := range r.names {
		c := &t.columns[i]
		c.Name, c.ids = name, r.IsSequence(name)
		if slices.Contains(r.AsText, name) {
			c.form = asText
		}
	}
	return t
}

func (t *table) reopen() {
	for i := range t.columns {
		t.columns[i].done = false
	}
}

// allocate makes room for the open columns, and reports whether there are any.
func (t *table) allocate(rows int) (open bool) {
	for i := range t.columns {
		switch c := &t.columns[i]; {
		case c.done:
			continue
		case c.form == asInt:
			c.Column = NewInts(c.Name, rows)
		case c.form == asText:
			c.Column = NewStrings(c.Name, rows)
		default:
			c.Column = NewFloats(c.Name, rows)
		}
		open = true
	}
	return open
}

// advance closes the columns that suited their form, and gives the others the next.
func (t *table) advance() {
	for i := range t.columns {
		c := &t.columns[i]
		c.done = !c.misfit.Swap(false)
		if c.done {
			continue
		}
		c.form++
		switch {
		case c.ids, c.form == asComma && t.Decimal == '.':
			c.form = asText
		case c.form == asPlain && t.Decimal == ',':
			c.form = asComma
		}
	}
}

// cellList is one column of a block.
type cellList struct {
	text   string
	spans  []span
	stride int
}

func (l cellList) at(row int) string {
	s := l.spans[row*l.stride]
	return l.text[s.start:s.end]
}

func (t *table) readBlock(b *block, spans []span) {
	for i := 0; i < len(t.columns) && b.rows > 0; i++ {
		c := &t.columns[i]
		cells := cellList{b.text, spans[i:], len(t.columns)}
		suits := true
		switch {
		case c.done || c.misfit.Load():
		case c.form == asInt:
			suits = t.readInts(c.Ints[b.first:][:b.rows], cells, c.ids)
		case c.form != asText:
			suits = t.readFloats(c.Floats[b.first:][:b.rows], cells, c.form, &c.places)
		case !t.readTexts(c.Strings[b.first:][:b.rows], cells):
			c.garbled.Store(true)
		}
		if !suits {
			c.misfit.Store(true)
		}
	}
}

// clean returns a cell's content, which is empty if the user called it missing.
func (t *table) clean(cell string) string {
	cell = content(cell)
	if slices.Contains(t.Missing, cell) {
		return ""
	}
	return cell
}

func (t *table) readInts(dst []Cell[int], cells cellList, ids bool) bool {
	for row := range dst {
		x, ok := parseInt(cells.at(row))
		if !ok || t.Missing != nil {
			text := t.clean(cells.at(row))
			x, ok = parseInt(text)
			if ok && t.marks.HasInt(x) {
				text, ok = "", false
			}
			if !ok {
				spelling := slices.Index(missingSpellings, text)
				if spelling < 0 || ids && text != "" {
					return false
				}
				x = spelledInt + spelling
			}
		}
		dst[row] = Cell[int]{x, !ok}
	}
	return true
}

func (t *table) readFloats(dst []Cell[float64], cells cellList, f form, seen *placesSeen) bool {
	mark := byte('.')
	if f == asComma {
		mark = ','
	}
	var seenHere uint64
	for row := range dst {
		text := cells.at(row)
		x, places, ok := parseDecimal(text, mark)
		if !ok || t.Missing != nil {
			text = t.clean(text)
			x, places, ok = parseDecimal(text, mark)
		}
		if ok {
			seenHere |= placesBits(text, places)
		} else {
			x, ok = readUnusualFloat(text, mark, f != asPlain)
		}
		if !ok {
			return false
		}
		if t.marks != nil && t.marks.HasFloat(x) {
			x = math.NaN()
		}
		dst[row] = FloatCell(x)
	}
	seen.Or(seenHere)
	return true
}

func readUnusualFloat(text string, mark byte, thousands bool) (float64, bool) {
	if x, ok := parseWritten(text, mark, thousands); ok {
		return x, true
	}
	switch spelling := slices.Index(missingSpellings, text); {
	case spelling >= 0:
		return math.Float64frombits(spelledFloat + uint64(spelling)), true
	case text == "+Inf":
		return math.Inf(1), true
	}
	return math.Inf(-1), text == "-Inf"
}

// readTexts copies cells out of the file's text, and reports whether they are
// UTF-8. Repeated labels share their bytes, so they compare at once.
func (t *table) readTexts(dst []Cell[string], cells cellList) (valid bool) {
	var recent [256]struct{ raw, value string }
	var arena strings.Builder
	valid = true
	for row := range dst {
		raw := cells.at(row)
		slot := &recent[HashText(raw)]
		if slot.raw != raw {
			text := t.clean(raw)
			if arena.Cap()-arena.Len() < len(text) {
				size := max(len(text), min(max(2*arena.Cap(), 64), 1<<14))
				arena = strings.Builder{}
				arena.Grow(size)
			}
			arena.WriteString(text)
			slot.raw, slot.value, valid = raw, arena.String()[arena.Len()-len(text):], valid && utf8.ValidString(text)
		}
		dst[row] = Cell[string]{slot.value, slot.value == ""}
	}
	return valid
}

// HashText spreads short labels over a small cache.
func HashText(text string) uint8 {
	n := len(text)
	if n < 2 {
		if n == 0 {
			return 0
		}
		return text[0]
	}
	return text[n-1] + 10*text[n-2] + 37*text[n/2] + 101*text[0] + 16*uint8(n)
}

// settleMarks decides the columns in which every number, like 1,234 or 1.234,
// reads two ways. The file's other numbers tell which mark it uses.
func (t *table) settleMarks(blocks []block, lines int) error {
	grouped := false
	for i := range t.columns {
		grouped = grouped || t.columns[i].form == asGrouped
		t.commas = t.commas || t.columns[i].form == asComma
	}
	if t.Decimal != 0 || !grouped && !t.commas {
		return nil
	}
	doubts := make([]string, len(t.columns))
	for i := range t.columns {
		if f := t.columns[i].form; f == asPlain || f == asGrouped {
			doubts[i] = t.doubtfulCell(blocks, i)
		}
	}
	for i, doubt := range doubts {
		switch c := &t.columns[i]; {
		case doubt == "" || t.points && !t.commas:
		case c.form == asPlain && t.commas:
			return fmt.Errorf("column %q: the point in %q may mark decimals or thousands, since other numbers have a decimal comma; give the decimal mark with Decimal (--decimal)", c.Name, doubt)
		case c.form == asPlain:
		case !t.points && (t.commas || t.separator == ';'):
			c.form, c.done = asComma, false
		default:
			c.form, c.done = asText, false // whoever needs its numbers is told of Decimal
		}
	}
	return t.fill(blocks, lines)
}

// doubtfulCell returns a cell of a column that reads two ways, unless another proves the decimal point.
func (t *table) doubtfulCell(blocks []block, column int) (doubt string) {
	proved := false
	for i := 0; i < len(blocks) && !proved; i++ {
		t.split(&blocks[i], func(spans []span) {
			for row := 0; row < blocks[i].rows && !proved; row++ {
				text := t.clean(cellList{blocks[i].text, spans[column:], len(t.columns)}.at(row))
				x, isNumber := parseWritten(text, '.', true)
				y, withComma := parseWritten(text, ',', true)
				proved = isNumber && !withComma
				if isNumber && x != y {
					doubt = text
				}
			}
		})
	}
	t.points = t.points || proved
	if proved {
		return ""
	}
	return doubt
}
