package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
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
		if rows.Nrow() == 0 {
			return &heldPieces{}, err
		}
		return &heldPieces{held: []dataframe.DataFrame{rows}}, err
	}
	source, err := j.open(path)
	if err != nil {
		return nil, err
	}
	return j.textPieces(path, source, source), nil
}

// heldPieces gives pieces that are read already, and then those of any further reader, which it leaves open.
type heldPieces struct {
	held []dataframe.DataFrame
	rest pieceReader
}

func (p *heldPieces) Close() error { return nil }

func (p *heldPieces) Next() (dataframe.DataFrame, error) {
	switch {
	case len(p.held) > 0:
		rows := p.held[0]
		p.held = slices.Delete(p.held, 0, 1)
		return rows, nil
	case p.rest != nil:
		return p.rest.Next()
	}
	return dataframe.DataFrame{}, io.EOF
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
