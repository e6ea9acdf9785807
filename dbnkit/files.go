package dbnkit

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/go-gota/gota/dataframe"
	"github.com/google/renameio/v2/maybe"

	"github.com/dbnkit/dbn/dbnkit/internal/frame"
)

// ReadCSV reads a file with a header. A column is Int or Float where that loses
// nothing, and otherwise String, so an id such as 007 stays text. An empty cell,
// NA and NaN are missing values.
func ReadCSV(path string) (dataframe.DataFrame, error) {
	file, err := os.Open(path)
	if err != nil {
		return deliver(nil, err)
	}
	defer file.Close()
	f, err := frame.ReadCSV(file)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return deliver(f, err)
}

// ParseCSV is [ReadCSV] from a reader.
func ParseCSV(r io.Reader) (dataframe.DataFrame, error) { return deliver(frame.ReadCSV(r)) }

// WriteCSV saves a frame with every float in its shortest exact form; Gota's own
// writer keeps six decimals. If it fails, a file that was at path stays whole.
func WriteCSV(path string, df dataframe.DataFrame) error {
	var text bytes.Buffer
	if err := PrintCSV(&text, df); err != nil {
		return err
	}
	return writeFile(path, text.Bytes())
}

// PrintCSV is [WriteCSV] to a writer.
func PrintCSV(w io.Writer, df dataframe.DataFrame) error {
	f, err := view(df, "what should be written")
	if err != nil {
		return err
	}
	return frame.WriteCSV(w, f)
}

func writeFile(path string, text []byte) error {
	if err := maybe.WriteFile(path, text, 0o666); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// files holds the options of the calls that read files.
type files struct{}
