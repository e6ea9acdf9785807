// Package tables reads Parquet files and xlsx workbooks as Gota frames, and writes Parquet.
// It is apart from package dbnkit so that a program that needs only CSV links neither format.
package tables

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/data/workbook"
)

// Read is [ReadParquet] or [ReadXLSX] for a path that ends in .parquet or .xlsx, and otherwise [dbnkit.ReadCSV].
func Read(path string, options ...dbnkit.Option) (dataframe.DataFrame, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".parquet":
		return ReadParquet(path, options...)
	case ".xlsx":
		return ReadXLSX(path, "", options...)
	}
	return dbnkit.ReadCSV(path, options...)
}

// FileShards returns a shard for each file, which [Read] reads with the options.
func FileShards(paths []string, options ...dbnkit.Option) []dbnkit.Shard {
	shards := make([]dbnkit.Shard, len(paths))
	for i, path := range paths {
		shards[i] = dbnkit.Shard{Name: path, Read: func() (dataframe.DataFrame, error) { return Read(path, options...) }}
	}
	return shards
}

// ReadXLSX reads a sheet of a workbook as [dbnkit.ReadCSV] reads a file, with its options.
// If sheet is "", only one visible sheet may have cells.
//
// Numbers keep all their digits, whatever the sheet shows. Dates and times become text such as
// 2024-01-31 14:05:00, or dates if a column has only midnights. [dbnkit.Decimal] concerns cells of text alone.
// A formula gives its stored result. A cell that is merged down one column fills its rows.
func ReadXLSX(path, sheet string, options ...dbnkit.Option) (dataframe.DataFrame, error) {
	file, err := os.Open(path)
	if err != nil {
		return dataframe.DataFrame{Err: err}, err
	}
	defer file.Close()
	df, err := dbnkit.ParseCSV(workbook.NewCSV(file, sheet), append(slices.Clip(options), dbnkit.Separator(","))...)
	if err != nil {
		return failed(path, err)
	}
	return df, nil
}

func failed(path string, err error) (dataframe.DataFrame, error) {
	err = fmt.Errorf("%s: %w", path, err)
	return dataframe.DataFrame{Err: err}, err
}
