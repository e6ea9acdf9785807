package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/tables"
)

// The extensions of the tables that are not text.
const (
	parquetName = ".parquet"
	xlsxName    = ".xlsx"
)

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// checkSheet refuses a sheet for a file that has none.
func checkSheet(path, sheet string) error {
	if sheet != "" && extension(path) != xlsxName {
		return inFile(path, fmt.Errorf("--sheet needs a file that ends in %s", xlsxName))
	}
	return nil
}

// readFile reads a table in the format that its name gives.
func readFile(path, sheet string, options []dbnkit.Option) (dataframe.DataFrame, error) {
	if err := checkSheet(path, sheet); err != nil {
		return dataframe.DataFrame{}, err
	}
	if sheet != "" {
		return tables.ReadXLSX(path, sheet, options...)
	}
	return tables.Read(path, options...)
}

// pieceReader gives a table's rows in turn, and then io.EOF.
type pieceReader interface {
	Next() (dataframe.DataFrame, error)
	Close() error
}

// openPieces reads DATA in as little memory as its format allows.
func (j *job) openPieces(path string) (pieceReader, error) {
	if err := checkSheet(path, j.sheet); err != nil {
		return nil, err
	}
	switch extension(path) {
	case parquetName:
		return tables.OpenParquet(path, j.fileOptions()...)
	case xlsxName:
		rows, err := j.data(path)
		return &onePiece{rows: rows}, err
	}
	source, err := j.open(path)
	if err != nil {
		return nil, err
	}
	return j.textPieces(path, source, source), nil
}

type onePiece struct {
	rows dataframe.DataFrame
	done bool
}

func (p *onePiece) Close() error { return nil }

func (p *onePiece) Next() (dataframe.DataFrame, error) {
	if p.done || p.rows.Nrow() == 0 {
		return dataframe.DataFrame{}, io.EOF
	}
	p.done = true
	return p.rows, nil
}

type csvPieces struct {
	io.Closer
	path   string
	reader *dbnkit.CSVReader
}

func (j *job) textPieces(path string, text io.Reader, source io.Closer) csvPieces {
	return csvPieces{source, path, dbnkit.NewCSVReader(text, j.fileOptions()...)}
}

func (p csvPieces) Next() (dataframe.DataFrame, error) {
	rows, err := p.reader.Next()
	return rows, inFile(p.path, err)
}

// tableWriter joins frames into one table.
type tableWriter interface {
	Write(dataframe.DataFrame) error
}

// writeTable gives produce a writer to standard output, or to the file of -o in the format that its name gives.
func (j *job) writeTable(produce func(tableWriter) error) error {
	return j.writeBytes(func(w io.Writer) error {
		if extension(j.output) != parquetName {
			return produce(dbnkit.NewCSVWriter(w))
		}
		table := tables.NewParquetWriter(w)
		if err := produce(table); err != nil {
			return err
		}
		return table.Close()
	})
}
