package frame

import (
	"errors"
	"math/bits"
	"strings"
)

// This file cuts text into lines and cells. encoding/csv does that several
// times slower, drops blank lines, and cannot work on two cores.

// noSeparator stands for the separator of a file of one column.
const noSeparator = '\n'

var errOpenQuote = errors.New("a quotation mark opens a cell and none closes it; the file may be cut short")

// span is where a cell lies in the text, with its quotes and stray spaces.
type span struct{ start, end int32 }

const eachByte = 0x0101_0101_0101_0101

// word loads the first eight bytes of text.
func word(text string) uint64 {
	_ = text[7]
	return uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
		uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56
}

func isBreak(b byte) bool { return b == '\n' || b == '\r' }

// pastBreak steps over the line break at a position.
func pastBreak(text string, at int) int {
	if strings.HasPrefix(text[at:], "\r\n") {
		return at + 2
	}
	return min(at+1, len(text))
}

// splitLine appends the cells of the line that starts at a position, and returns where it ends.
func splitLine(cells []span, text string, at int, separator byte) ([]span, int, error) {
	for start := at; ; at++ {
		// Pass eight bytes at a time while none is the separator, or as low as a quote or a line break.
		for at+8 <= len(text) {
			w := word(text[at:])
			other := w ^ uint64(separator)*eachByte
			if found := ((other-eachByte)&^other | (w-('"'+1)*eachByte)&^w) & (0x80 * eachByte); found != 0 {
				at += bits.TrailingZeros64(found) / 8
				break
			}
			at += 8
		}
		switch {
		case at == len(text) || isBreak(text[at]):
			return append(cells, span{int32(start), int32(at)}), at, nil
		case text[at] == separator:
			cells, start = append(cells, span{int32(start), int32(at)}), at+1
		case text[at] == '"' && (at == start || opensCell(text, at, separator)):
			end := closingQuote(text, at)
			if end < 0 {
				return cells, at, errOpenQuote
			}
			if end+1 < len(text) && text[end+1] == separator && separator != noSeparator {
				cells = append(cells, span{int32(start), int32(end + 1)})
				start = end + 2
				at = end + 1
				continue
			}
			// A stray quote must not swallow the rows up to the next one.
			if rest := strings.TrimLeft(text[end+1:], " "); rest != "" && rest[0] != separator && !isBreak(rest[0]) && strings.ContainsAny(text[at:end], "\r\n") {
				return cells, at, errOpenQuote
			}
			at = end
		}
	}
}

// opensCell reports whether only spaces come before a quote in its cell. Other quotes, as in 5" disk, are text.
func opensCell(text string, quote int, separator byte) bool {
	for quote > 0 && text[quote-1] == ' ' && separator != ' ' {
		quote--
	}
	return quote == 0 || text[quote-1] == separator || isBreak(text[quote-1])
}

// closingQuote returns the partner of an opening quote, or -1.
func closingQuote(text string, at int) int {
	for {
		i := 8
		if at+9 <= len(text) {
			other := word(text[at+1:]) ^ '"'*eachByte
			i = bits.TrailingZeros64((other-eachByte)&^other&(0x80*eachByte)) / 8
		}
		if i == 8 {
			i = strings.IndexByte(text[at+1:], '"')
		}
		if i < 0 {
			return -1
		}
		at += i + 2
		if at == len(text) || text[at] != '"' {
			return at - 1
		}
	}
}

// lastBreak returns the start of the last line break outside quotes, or 0.
func lastBreak(text string, separator byte) int {
	var last int
	for at := 0; at < len(text); at++ {
		quote := len(text)
		if i := strings.IndexByte(text[at:], '"'); i >= 0 {
			quote = at + i
		}
		for i := quote - 1; i >= at; i-- {
			if isBreak(text[i]) {
				last = i
				break
			}
		}
		at = quote
		if at < len(text) && opensCell(text, at, separator) {
			at = closingQuote(text, at)
			if at < 0 {
				break
			}
		}
	}
	if last > 0 && text[last-1:last+1] == "\r\n" {
		last--
	}
	return last
}

// countBreaks counts line breaks of all three kinds.
func countBreaks(text string) int {
	n := strings.Count(text, "\n")
	if strings.Contains(text, "\r") {
		n += strings.Count(text, "\r") - strings.Count(text, "\r\n")
	}
	return n
}

// content strips a cell of its quotes, its stray spaces and the mark that kept it from being a formula.
func content(cell string) string {
	cell = strings.TrimSpace(cell)
	if len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
		cell = strings.TrimSpace(cell[1 : len(cell)-1])
		if strings.IndexByte(cell, '"') >= 0 {
			cell = strings.ReplaceAll(cell, `""`, `"`)
		}
	}
	if cell != "" && cell[0] == textMark && looksLikeFormula(cell[1:]) {
		return cell[1:]
	}
	return cell
}
