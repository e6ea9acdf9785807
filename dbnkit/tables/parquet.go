package tables

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/parquetfile"
	"github.com/dbnkit/dbn/internal/atomicfile"
)

// ReadParquet reads a table without nested columns. Nulls are missing values. Dates and time
// stamps become text, to the nanosecond and in the time zone that pandas recorded.
// It takes the options of [dbnkit.Clean].
func ReadParquet(path string, options ...dbnkit.Option) (dataframe.DataFrame, error) {
	r, err := OpenParquet(path, options...)
	if err != nil {
		return dataframe.DataFrame{Err: err}, err
	}
	defer r.Close()
	return r.deliver(r.groups.Rest())
}

// ParquetReader reads a file of any length, in the memory of one row group.
type ParquetReader struct {
	file    *os.File
	groups  *parquetfile.Reader
	options []dbnkit.Option
}

// OpenParquet takes the files and options that [ReadParquet] does.
func OpenParquet(path string, options ...dbnkit.Option) (*ParquetReader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &ParquetReader{file: file, options: options}
	info, err := file.Stat()
	if err == nil {
		r.groups, err = parquetfile.Open(file, info.Size())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return r, nil
}

// Next returns the next row group. After the last it returns [io.EOF].
func (r *ParquetReader) Next() (dataframe.DataFrame, error) {
	f, err := r.groups.Next()
	if errors.Is(err, io.EOF) {
		return dataframe.DataFrame{Err: err}, err
	}
	return r.deliver(f, err)
}

// Close closes the file.
func (r *ParquetReader) Close() error { return r.file.Close() }

func (r *ParquetReader) deliver(f frame.Frame, err error) (dataframe.DataFrame, error) {
	df := f.Gota()
	if err == nil && len(r.options) > 0 {
		df, err = dbnkit.Clean(df, r.options...)
	}
	if err != nil {
		return failed(r.file.Name(), err)
	}
	return df, df.Err
}

// WriteParquet saves a frame, with its missing values as nulls. A column of text becomes dates or
// time stamps if [ReadParquet] would give back the same text. If it fails, a file that was at path stays whole.
func WriteParquet(path string, df dataframe.DataFrame) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		table := NewParquetWriter(w)
		if err := table.Write(df); err != nil {
			return err
		}
		return table.Close()
	})
}

// ParquetWriter writes frames with the same columns as one table. The first frame settles their types.
type ParquetWriter struct{ table *parquetfile.Writer }

// NewParquetWriter writes as [WriteParquet] does. The table is whole only after Close.
func NewParquetWriter(w io.Writer) *ParquetWriter { return &ParquetWriter{parquetfile.NewWriter(w)} }

// Write appends the rows of a frame.
func (w *ParquetWriter) Write(df dataframe.DataFrame) error {
	f, err := frame.View(df)
	if err != nil {
		return fmt.Errorf("what should be written is a failed frame: %w", err)
	}
	return w.table.Write(f)
}

// Close ends the table. It leaves the underlying writer open.
func (w *ParquetWriter) Close() error { return w.table.Close() }
