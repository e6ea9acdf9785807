package kernel

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/cosmos72/gomacro/imports"
	"github.com/cosmos72/gomacro/xreflect"
	"gonum.org/v1/plot"

	"github.com/dbnkit/dbn/dbnkit/kernel/internal/render"
	"github.com/dbnkit/dbn/plots"
)

// maxPlainText stops a long slice from flooding the browser.
const maxPlainText = 10_000

// show is the notebook's function Show. It takes a call's (value, error)
// whole, and fails the cell by panicking.
func (s *session) show(values ...any) {
	if err := trailingError(values); err != nil {
		panic(err)
	}
	for _, value := range values {
		last, err := s.display([]any{value}, []xreflect.Type{nil})
		if err == nil {
			err = s.emit(last)
		}
		if err != nil {
			panic(err)
		}
	}
}

// display renders values. It emits every output but the last, which it returns.
func (s *session) display(values []any, types []xreflect.Type) (last Data, err error) {
	var outputs []Data
	plain := true
	for i, value := range values {
		rich, err := render.Value(value)
		if err != nil {
			return Data{}, err
		}
		if function := reflect.ValueOf(value); function.Kind() == reflect.Func && !function.IsNil() && rich == nil {
			values[i] = fmt.Sprintf("a %T: add (...) to call it", value) // its address tells nothing
			types[i] = s.ir.Comp.TypeOfString()
		}
		plain = plain && rich == nil
		if rich == nil && value != nil && len(values) > 1 {
			rich = []Data{clip(s.host.Fallback(values[i:i+1], types[i:i+1]))}
		}
		outputs = append(outputs, rich...)
	}
	if plain {
		return clip(s.host.Fallback(values, types)), nil
	}
	for _, output := range outputs[:len(outputs)-1] {
		if err := s.emit(output); err != nil {
			return Data{}, err
		}
	}
	return outputs[len(outputs)-1], nil
}

// emit sends an output to the notebook, after the text printed before it.
func (s *session) emit(output Data) error {
	if len(output.Data) == 0 {
		return nil
	}
	s.console.flush()
	s.shown.Store(true)
	return (*s.broadcast.Load())("display_data", map[string]any{
		"data": output.Data, "metadata": orEmpty(output.Metadata), "transient": orEmpty(output.Transient),
	})
}

// orEmpty keeps a nil map from being sent as null.
func orEmpty(fields map[string]any) map[string]any {
	if fields == nil {
		return map[string]any{}
	}
	return fields
}

// watchSavedPlots replaces the notebook's plots.Save with one that remembers the plot,
// so that a program which ends by saving one has something to show in a cell.
func (s *session) watchSavedPlots(plotsPackage imports.Package) {
	plotsPackage.Binds["Save"] = reflect.ValueOf(func(p *plot.Plot, file string) error {
		err := plots.Save(p, file)
		if err == nil {
			s.savedPlot.Store(p)
		}
		return err
	})
}

func clip(output Data) Data {
	if text, _ := output.Data["text/plain"].(string); len(text) > maxPlainText {
		head := strings.ToValidUTF8(text[:maxPlainText], "")
		output.Data["text/plain"] = fmt.Sprintf("%s … (%d more bytes; fmt.Println prints them all)", head, len(text)-len(head))
	}
	return output
}

func trailingError(values []any) error {
	if len(values) == 0 {
		return nil
	}
	err, _ := values[len(values)-1].(error)
	return err
}
