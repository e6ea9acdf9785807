package frame

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Limits on a file, far above real use.
const (
	MaxColumns   = 1 << 18
	MaxLineBytes = 1 << 26
	MaxCells     = 1<<31 - 1
)

// chunkBytes is the most text that Next takes at a time, unless one line is longer.
const chunkBytes = 1 << 18

// The rules for empty rows.
const (
	SkipEmpty    = "skip"
	MissingEmpty = "missing"
)

// Dialect settles what a file leaves open. The zero value leaves it all to the reader.
type Dialect struct {
	Separator, Decimal byte
	HeaderLine         int // from 1
	EmptyRows          string
	Encoding           encoding.Encoding // nil for UTF-8
	Missing            []string          // further spellings of a missing value
	AsText             []string          // columns
	Sequence, Time     string
}

// IsSequence reports whether a column holds the ids of sequences.
func (d Dialect) IsSequence(name string) bool {
	return SameName(name, "sequence") || SameName(name, d.Sequence)
}

func (d Dialect) isKey(name string) bool {
	return d.IsSequence(name) || name == "t" || SameName(name, d.Time)
}

// Reader reads a table from text, which may be gzipped. A
// column is Int or Float if that loses nothing, and otherwise String.
type Reader struct {
	Dialect
	layout
	source  io.Reader     // the text; nil until the first bytes have shown how to decode it
	arrived *bufio.Reader // the source's own bytes
	fault   error         // of the row after those that Next last returned
	ended   bool
	pending []byte // from the line break before the next row
	rows    int    // already returned
	// commas and points record that some cell has proved its decimal mark.
	commas, points bool
}

// NewReader reads nothing until it is asked for rows.
func NewReader(source io.Reader, dialect Dialect) *Reader {
	return &Reader{Dialect: dialect, arrived: bufio.NewReaderSize(source, chunkBytes)}
}

// NumberSource is a source that holds numbers, and spells them only as it is read.
// It must use the decimal mark that its text is read with.
type NumberSource interface {
	SetDecimal(mark byte)
}

// ReadCSV reads a whole table.
func ReadCSV(source io.Reader, dialect Dialect) (Frame, error) {
	if numbers, ok := source.(NumberSource); ok {
		numbers.SetDecimal(dialect.Decimal)
	}
	r := &Reader{Dialect: dialect, arrived: bufio.NewReader(source)}
	if file, ok := source.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			r.pending = simd.Allocate[byte](int(info.Size()) + 1)[:0]
		}
	} else if sized, ok := source.(interface{ Len() int }); ok {
		r.pending = simd.Allocate[byte](sized.Len() + 1)[:0]
	}
	for !r.ended {
		if err := r.receive(); err != nil {
			return nil, err
		}
	}
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	return r.parse(r.take())
}

// Next returns the rows that have arrived, waiting for one if need be, and then
// io.EOF. Each frame's columns are typed by its own cells. The rows before a
// malformed line are returned before its error.
func (r *Reader) Next() (Frame, error) {
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	for r.fault == nil {
		if text := r.take(); text != "" {
			f, err := r.parse(text)
			if bad, ok := errors.AsType[*lineError](err); ok && bad.at > 0 {
				r.fault = err
				f, err = r.parse(text[:bad.at])
			}
			if err != nil || f.Rows() > 0 {
				return f, err
			} else if r.fault != nil {
				break
			}
		}
		if r.ended {
			return nil, io.EOF
		}
		if len(r.pending) > MaxLineBytes {
			return nil, r.lineTooLong()
		}
		if err := r.receive(); err != nil {
			return nil, err
		}
	}
	return nil, r.fault
}

func (r *Reader) lineTooLong() error {
	return fmt.Errorf("a line has more than %d bytes, which is the limit; a quotation mark may be left open", MaxLineBytes)
}

// text shares the pending bytes, so what outlives a call must be copied from it.
func (r *Reader) text() string { return unsafe.String(unsafe.SliceData(r.pending), len(r.pending)) }

// receive waits for more text.
func (r *Reader) receive() (err error) {
	if r.source == nil {
		if r.source, err = decode(r.arrived, r.Encoding); err != nil {
			return err
		}
	}
	if len(r.pending) == cap(r.pending) {
		r.pending = slices.Grow(r.pending, max(chunkBytes, len(r.pending)))
	}
	// Decoders give little at a time, and more rows settle more doubts.
	for more := true; more; more = err == nil && r.arrived.Buffered() > 0 && len(r.pending) < cap(r.pending) {
		var n int
		n, err = r.source.Read(r.pending[len(r.pending):cap(r.pending)])
		r.pending, r.ended = r.pending[:len(r.pending)+n], errors.Is(err, io.EOF)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed file is cut short")
	} else if r.ended {
		return nil
	}
	return err
}

func (r *Reader) readHeader() error {
	for r.names == nil {
		text := r.text()
		if !r.ended || len(text) > MaxLineBytes {
			text = text[:max(0, strings.LastIndexAny(text[:min(len(text), MaxLineBytes)], "\r\n"))]
		}
		switch found, sure, err := findLayout(text, r.Dialect); {
		case err == nil && (sure || r.ended):
			r.layout, r.pending = found, r.pending[found.end:]
			return r.checkColumns()
		case len(r.pending) > MaxLineBytes:
			return r.lineTooLong()
		case sure || r.ended:
			return err
		}
		// Waiting for a line that holds something keeps a long line, or many empty ones, from being scanned at every read.
		seen := strings.LastIndexAny(r.text(), "\r\n") + 1
		for filled := false; !r.ended && len(r.pending) <= MaxLineBytes; {
			fresh := r.text()[seen:]
			if !filled {
				fresh = strings.TrimLeft(fresh, " \t\r\n,;|\"")
				filled = fresh != ""
			}
			seen = len(r.pending)
			if strings.ContainsAny(fresh, "\r\n") {
				break
			}
			if err := r.receive(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reader) checkColumns() error {
	header := make(Frame, len(r.names))
	for i, name := range r.names {
		header[i].Name = name
	}
	for _, name := range r.AsText {
		if _, err := header.Need(name); err != nil {
			return fmt.Errorf("option AsText: %w", err)
		}
	}
	return nil
}

// take removes the whole lines from the pending text, each led by its line
// break. It leaves empty lines until a row follows them, since at the end of a
// file they mean nothing.
func (r *Reader) take() string {
	text := r.text()
	if !r.ended {
		text = text[:lastBreak(text, r.separator)]
	} else if r.EmptyRows == MissingEmpty {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	}
	if r.EmptyRows != MissingEmpty {
		text = withoutEmptyEnd(text, r.separator)
	}
	r.pending = r.pending[len(text):]
	return text
}
