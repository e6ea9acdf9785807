package frame

import (
	"compress/gzip"
	"errors"
	"io"
	"runtime"
	"strings"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/internal/atomicfile"
)

// textMark tells a spreadsheet that a cell is text.
const textMark = '\''

// looksLikeFormula reports whether a spreadsheet would run text, or would once
// its text marks were gone. A number, or a lone sign, is harmless.
func looksLikeFormula(text string) bool {
	if text == "" || text[0] > '@' {
		return false
	}
	bare := strings.TrimLeft(text, "' \t\r\n")
	if bare == "" || !strings.Contains("=+-@", bare[:1]) || bare == "+" || bare == "-" {
		return false
	}
	_, isNumber := ParseNumber(bare)
	return !isNumber
}

var needsQuotes = [256]bool{',': true, ';': true, '|': true, '\t': true, '"': true, '\r': true, '\n': true}

func appendCell(dst []byte, text string) []byte {
	if looksLikeFormula(text) {
		text = string(textMark) + text
	}
	for i := range len(text) {
		if needsQuotes[text[i]] {
			return append(append(append(dst, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
		}
	}
	return append(dst, text...)
}

// WriteFile writes a file whole or not at all, and gzips it if its name ends in .gz.
func WriteFile(path string, produce func(io.Writer) error) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		if !strings.HasSuffix(path, ".gz") {
			return produce(w)
		}
		packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
		return errors.Join(produce(packed), packed.Close())
	})
}

// WriteHeader writes the names of the columns.
func WriteHeader(w io.Writer, f Frame) error {
	var text []byte
	for i := range f {
		text = appendCell(text, f[i].Name)
		if i < len(f)-1 {
			text = append(text, ',')
		}
	}
	_, err := w.Write(append(text, '\n'))
	return err
}

// RowWriter writes rows, with floats in their shortest exact form. It keeps its buffers between frames.
type RowWriter struct{ pieces [][]byte }

// Write formats pieces of f on all cores, and writes them in order.
func (rw *RowWriter) Write(w io.Writer, f Frame) error {
	const pieceCells = 1 << 12
	if rw.pieces == nil {
		rw.pieces = make([][]byte, 8*runtime.GOMAXPROCS(0))
	}
	size := max(1, pieceCells/max(1, len(f)))
	for first := 0; first < f.Rows(); first += size * len(rw.pieces) {
		rows := min(f.Rows()-first, size*len(rw.pieces))
		err := task.Ranges(rows, size, func(from, end int) error {
			rw.pieces[from/size] = f.appendRows(rw.pieces[from/size][:0], first+from, first+end)
			return nil
		})
		for i := 0; err == nil && i*size < rows; i++ {
			_, err = w.Write(rw.pieces[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f Frame) appendRows(dst []byte, first, end int) []byte {
	for row := first; row < end; row++ {
		start := len(dst)
		for i := range f {
			if c := &f[i]; c.Kind == series.String {
				dst = appendCell(dst, c.Text(row))
			} else {
				dst = c.AppendText(dst, row)
			}
			dst = append(dst, ',')
		}
		dst = dst[:len(dst)-1]
		if len(dst)-start == len(f)-1 {
			dst = append(dst, "NA"...) // an empty row could be taken for spacing
		}
		dst = append(dst, '\n')
	}
	return dst
}
