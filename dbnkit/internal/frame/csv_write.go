package frame

import (
	"encoding/csv"
	"io"
)

// WriteCSV writes a header and rows, with floats in their shortest exact form.
func WriteCSV(w io.Writer, f Frame) error {
	writer := csv.NewWriter(w)
	record := f.Names()
	for row := 0; ; row++ {
		if len(record) == 1 && record[0] == "" {
			record[0] = "NA" // readers skip a blank line
		}
		if err := writer.Write(record); err != nil {
			return err
		}
		if row == f.Rows() {
			writer.Flush()
			return writer.Error()
		}
		for i := range f {
			record[i] = f[i].Text(row)
		}
	}
}
