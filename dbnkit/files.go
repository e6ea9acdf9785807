package dbnkit

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/internal/atomicfile"
)

// ReadCSV reads a table as people save it: with commas, semicolons or tabs;
// decimal points or commas; UTF-8, UTF-16 or an [Encoding]; gzipped or not; perhaps
// below a title. Where a file can be read two ways, the error names the option that
// settles it: [Separator], [Decimal], [HeaderLine] or [EmptyRows]. It also takes
// [Missing] and [AsText], and [Sequence] and [Time], which mark the key columns.
//
// A column is Int or Float where that loses nothing, and otherwise String, so an
// id such as 007, or 1.10 beside 1.1, stays text. An empty cell, NA, NaN, N/A, null and the like are
// missing values, unless a model declares them as labels.
//
// Options: [Seed], and the [Option] values for files.
func ReadCSV(path string, options ...Option) (dataframe.DataFrame, error) {
	if err := checkTextName(path); err != nil {
		return deliver(nil, err)
	}
	file, err := os.Open(path)
	if err != nil {
		return deliver(nil, err)
	}
	defer file.Close()
	df, err := ParseCSV(file, options...)
	if err != nil {
		return deliver(nil, fmt.Errorf("%s: %w", path, err))
	}
	return df, nil
}

func checkTextName(path string) error {
	if slices.Contains([]string{".parquet", ".xlsx"}, strings.ToLower(filepath.Ext(path))) {
		return fmt.Errorf("%s is not named as a CSV file; package github.com/dbnkit/dbn/dbnkit/tables reads Parquet and xlsx, and writes Parquet", path)
	}
	return nil
}

// ParseCSV is [ReadCSV] from a reader.
//
// Options: [Seed], and the [Option] values for files.
func ParseCSV(r io.Reader, options ...Option) (dataframe.DataFrame, error) {
	dialect, err := dialectOf(options)
	if err != nil {
		return deliver(nil, err)
	}
	return deliver(frame.ReadCSV(r, dialect))
}

func dialectOf(options []Option) (frame.Dialect, error) {
	s, err := settle("ReadCSV", forFile, options)
	if err != nil {
		return frame.Dialect{}, err
	}
	return s.dialect(), nil
}

func (s *settings) dialect() frame.Dialect {
	dialect := s.columns.File
	dialect.Sequence = s.time.Sequence
	dialect.Time = s.time.Time
	return dialect
}

// CSVReader reads a table of any length in pieces, in constant memory.
type CSVReader struct {
	reader *frame.Reader
	err    error
}

// NewCSVReader takes the files and options that [ReadCSV] does.
//
// Options: [Seed], and the [Option] values for files.
func NewCSVReader(r io.Reader, options ...Option) *CSVReader {
	dialect, err := dialectOf(options)
	return &CSVReader{frame.NewReader(r, dialect), err}
}

// Next returns the rows that have arrived, waiting only if there are none. After
// the last it returns [io.EOF]. Each frame's columns are typed by its own cells.
func (r *CSVReader) Next() (dataframe.DataFrame, error) {
	var f frame.Frame
	if r.err == nil {
		f, r.err = r.reader.Next()
	}
	return deliver(f, r.err)
}

// WriteCSV saves a frame with every float in its shortest exact form; Gota's own
// writer keeps six decimals. Text that a spreadsheet would run as a formula gets
// a leading apostrophe, which [ReadCSV] removes. A path that ends in .gz is
// gzipped. If it fails, a file that was at path stays whole.
func WriteCSV(path string, df dataframe.DataFrame) error {
	if err := checkTextName(path); err != nil {
		return err
	}
	return frame.WriteFile(path, func(w io.Writer) error { return PrintCSV(w, df) })
}

// PrintCSV is [WriteCSV] to a writer.
func PrintCSV(w io.Writer, df dataframe.DataFrame) error { return NewCSVWriter(w).Write(df) }

// CSVWriter writes frames with the same columns as one table.
type CSVWriter struct {
	w     io.Writer
	names string
	rows  frame.RowWriter
}

// NewCSVWriter writes as [WriteCSV] does. It holds nothing back, so it needs no flush.
func NewCSVWriter(w io.Writer) *CSVWriter { return &CSVWriter{w: w} }

// Write appends the rows of a frame, below a header if it is the first.
func (w *CSVWriter) Write(df dataframe.DataFrame) error {
	f, err := view(df, "what should be written")
	if err != nil {
		return err
	}
	names := fmt.Sprintf("%q", f.Names())
	if w.names == "" {
		w.names, err = names, frame.WriteHeader(w.w, f)
	} else if names != w.names {
		err = fmt.Errorf("the frame has the columns %s, and the table has %s", names, w.names)
	}
	if err != nil {
		return err
	}
	return w.rows.Write(w.w, f)
}

func writeFile(path string, text []byte) error { return atomicfile.WriteBytes(path, text, 0o666) }

// Separator gives the character between a file's cells: ",", ";", "\t", "|" or " ".
// By default the first lines show it.
func Separator(character string) Option {
	character = strings.NewReplacer("space", " ", "tab", "\t", `\t`, "\t").Replace(character)
	return option("Separator", forFile, func(s *settings) { s.columns.File.Separator = character[0] }).among(character, ",", ";", "\t", "|", " ")
}

// Decimal gives a file's decimal mark, "." or ",". The other may set thousands apart.
func Decimal(mark string) Option {
	return option("Decimal", forFile, func(s *settings) { s.columns.File.Decimal = mark[0] }).among(mark, ".", ",")
}

// Encoding names a file's text encoding as the WHATWG Encoding Standard does, such as "gbk",
// "shift_jis" or "windows-1252". The default is UTF-8. A byte-order mark overrules it.
func Encoding(name string) Option {
	encoding, err := frame.FindEncoding(name)
	return option("Encoding", forFile, func(s *settings) { s.columns.File.Encoding = encoding }).requiring(err == nil, "%v", err)
}

// HeaderLine gives the line of a file, counted from 1, that names the columns.
// By default a title above it is recognised.
func HeaderLine(n int) Option {
	return option("HeaderLine", forFile, func(s *settings) { s.columns.File.HeaderLine = n }).requiring(n >= 1, "lines count from 1, and this is %d", n)
}

// EmptyRows says whether a file's lines without values are unobserved steps
// ("missing") or only spacing ("skip"). By default a blank line is spacing, and a
// line of bare separators is a step unless the table has times or sequences, or no
// row follows it. In a file of one column a blank line could be either, and is refused.
func EmptyRows(rule string) Option {
	return option("EmptyRows", forFile, func(s *settings) { s.columns.File.EmptyRows = rule }).among(rule, frame.MissingEmpty, frame.SkipEmpty)
}

// Missing names further texts that mean a missing value in a file, such as "-999".
// In a column of numbers it goes by value, and so covers -999.0 too.
func Missing(texts ...string) Option {
	return option("Missing", forFile|forCells, func(s *settings) { s.columns.File.Missing = append(s.columns.File.Missing, texts...) })
}

// AsText reads columns of a file as text, even if they look like numbers.
func AsText(columns ...string) Option {
	return option("AsText", forFile|forCells, func(s *settings) { s.columns.File.AsText = append(s.columns.File.AsText, columns...) })
}
