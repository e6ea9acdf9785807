// Package render turns frames, matrices, models, fit results and plots into notebook outputs.
package render

import (
	"fmt"
	"reflect"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/plots"
)

// Data is one output: its forms by MIME type, and their metadata. It is
// identical to gophernotes' type of that name.
type Data = struct {
	Data      map[string]any
	Metadata  map[string]any
	Transient map[string]any
}

// Value returns the outputs that show value, or none if it is not of a type
// known here. A value that holds an error, or whose rendering panics, gives an error.
func Value(value any) (outputs []Data, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			outputs, err = nil, fmt.Errorf("cannot show this %T: %v", value, cause)
		}
	}()
	if pointer := reflect.ValueOf(value); pointer.Kind() == reflect.Pointer && pointer.IsNil() {
		return nil, nil
	}
	switch value := value.(type) {
	case *dataframe.DataFrame:
		return Value(*value)
	case dataframe.DataFrame:
		if value.Err != nil {
			return nil, fmt.Errorf("the frame holds an error: %w", value.Err)
		}
		return page{frameTable(value)}.outputs(), nil
	case series.Series:
		if value.Err != nil {
			return nil, fmt.Errorf("the series holds an error: %w", value.Err)
		}
		return page{seriesTable(value)}.outputs(), nil
	case mat.Matrix:
		return page{matrixTable(value)}.outputs(), nil
	case *dbnkit.Model:
		return model(value)
	case *dbnkit.FitResult:
		return fitResult(*value)
	case dbnkit.FitResult:
		return fitResult(value)
	case drawing:
		return picture(value, plots.Width, plots.Height)
	}
	return nil, nil
}
