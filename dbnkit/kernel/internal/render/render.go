// Package render turns frames, matrices, models and plots, and whatever holds them, into notebook outputs.
package render

import (
	"fmt"
	"reflect"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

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
	parts, err := show(value)
	if err != nil {
		return nil, err
	}
	return parts.outputs(), nil
}

// show returns no page for a value that is best printed as text.
func show(value any) (page, error) {
	held := reflect.ValueOf(value)
	if held.Kind() == reflect.Pointer && held.IsNil() {
		return nil, nil
	}
	switch value := value.(type) {
	case *dataframe.DataFrame:
		return show(*value)
	case dataframe.DataFrame:
		if value.Err != nil {
			return nil, fmt.Errorf("the frame holds an error: %w", value.Err)
		}
		return page{frameTable(value).part()}, nil
	case series.Series:
		if value.Err != nil {
			return nil, fmt.Errorf("the series holds an error: %w", value.Err)
		}
		return page{seriesTable(value).part()}, nil
	case mat.Matrix:
		return page{matrixTable(value).part()}, nil
	case *dbnkit.Model:
		return modelPage(value)
	case dbnkit.Model:
		return modelPage(&value)
	case *dbnkit.FitResult:
		return fitResult(*value)
	case dbnkit.FitResult:
		return fitResult(value)
	case dbnkit.EachResult:
		if value.Err != nil {
			return nil, fmt.Errorf("the fit holds an error: %w", value.Err)
		}
		return append(summary(value.String()), frameTable(value.Estimates).part()), nil
	case *dbnkit.Stream:
		return stream(value), nil
	case *plot.Plot:
		width, height := plots.Size(value)
		return picture(value, width, height)
	case drawing:
		return picture(value, plots.Width, plots.Height)
	}
	return holder(held)
}

// fitResult says how the fit ended and what it estimated. The trace is for plots.Trace.
func fitResult(fit dbnkit.FitResult) (page, error) {
	if fit.Err != nil && (fit.Model == nil || fit.Stop != dbnkit.Cancelled) {
		return nil, fmt.Errorf("the fit holds an error: %w", fit.Err)
	}
	parts := append(summary(fit.String()), filledColumns(fit.Params).estimates())
	if fit.Restarts.Nrow() > 1 {
		parts = append(parts, heading("Restarts"), frameTable(fit.Restarts).part())
	}
	return parts, nil
}

// stream adds the current belief, where the stream has one.
func stream(s *dbnkit.Stream) page {
	parts := summary(s.String())
	if belief, err := s.Belief(); err == nil && belief.Nrow() > 0 {
		parts = append(parts, frameTable(belief).part())
	}
	return parts
}
