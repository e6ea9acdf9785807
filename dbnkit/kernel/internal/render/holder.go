package render

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"

	"github.com/dbnkit/dbn/dbnkit"
)

// maxItems is how many frames, models or plots of a slice or map are shown.
const maxItems = 12

var (
	libraryPaths = []string{reflect.TypeFor[dbnkit.Model]().PkgPath(), reflect.TypeFor[dbnkit.Node]().PkgPath()}
	richTypes    = []reflect.Type{reflect.TypeFor[dataframe.DataFrame](), reflect.TypeFor[*dbnkit.Model](), reflect.TypeFor[*plot.Plot](), reflect.TypeFor[dbnkit.FitResult]()}
)

// holder shows structs, slices and maps by their shape, so that a new result type needs no code here.
func holder(value reflect.Value) (page, error) {
	switch target := reflect.Indirect(value); {
	case !target.IsValid():
		return nil, nil
	case isRecord(target.Type()):
		return record(value)
	case target.Kind() != reflect.Slice && target.Kind() != reflect.Map || target.Len() == 0:
		return nil, nil
	case isRich(target.Type().Elem()) || target.Type().Elem() == reflect.TypeFor[dbnkit.Part]():
		return items(target)
	case target.Kind() == reflect.Slice && isRecord(target.Type().Elem()):
		return records(target), nil
	}
	return nil, nil
}

func isRich(t reflect.Type) bool { return slices.Contains(richTypes, t) }

func isLibrary(t reflect.Type) bool { return slices.Contains(libraryPaths, t.PkgPath()) }

// isRecord reports whether t is one of dbnkit's structs, or one that holds a frame, model or plot.
func isRecord(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && (isLibrary(t) ||
		slices.ContainsFunc(exportedFields(t), func(field reflect.StructField) bool { return isRich(field.Type) }))
}

func exportedFields(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(field reflect.StructField) bool { return !field.IsExported() || field.Anonymous })
}

// record shows a struct's String, or else its plain fields, and then each richer field under its name.
// A model shows only its graph there.
func record(value reflect.Value) (page, error) {
	var rich page
	var plain [][]any
	target := reflect.Indirect(value)
	for _, field := range exportedFields(target.Type()) {
		held, err := target.FieldByIndexErr(field.Index)
		if err != nil || held.IsZero() {
			continue
		}
		var parts page
		switch content := held.Interface().(type) {
		case error:
			return nil, fmt.Errorf("the result holds an error: %w", content)
		case *dbnkit.Model:
			parts, err = graph(content)
		default:
			// In a notebook's own struct, a reference may lead back here.
			if isRich(field.Type) || isLibrary(target.Type()) {
				parts, err = show(content)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", field.Name, err)
		}
		if frame, ok := held.Interface().(dataframe.DataFrame); ok && (field.Name == "Params" || field.Name == "Summary") {
			parts = page{frameTable(frame).estimates()}
		}
		if parts == nil {
			plain = append(plain, []any{field.Name, fmt.Sprint(brief(held))})
		} else {
			rich = append(append(rich, heading(field.Name)), parts...)
		}
	}
	switch stringer, speaks := value.Interface().(fmt.Stringer); {
	case speaks && rich == nil:
		return nil, nil
	case speaks:
		return append(summary(stringer.String()), rich...), nil
	case plain != nil:
		return append(page{rowsTable([]string{"field", "value"}, plain).part()}, rich...), nil
	case rich == nil:
		return page{paragraph("a " + value.Type().String())}, nil
	}
	return rich, nil
}

// records shows a slice of structs as a table of their plain fields.
func records(list reflect.Value) page {
	fields := slices.DeleteFunc(exportedFields(list.Type().Elem()), func(field reflect.StructField) bool {
		return isRich(field.Type) || isRecord(field.Type) || field.Type.Kind() == reflect.Func
	})
	if len(fields) == 0 {
		return page{paragraph(fmt.Sprintf("a %s of %d", list.Type(), list.Len()))}
	}
	var names []string
	for _, field := range fields {
		names = append(names, field.Name)
	}
	return page{table{list.Len(), names, func(row, column int) any { return brief(list.Index(row).FieldByIndex(fields[column].Index)) }}.part()}
}

// brief returns a value for a table's cell. It never gives an address, which would differ between runs.
func brief(value reflect.Value) any {
	value = reflect.Indirect(value)
	switch {
	case !value.IsValid():
		return nil
	case value.CanInt() || value.CanFloat():
		return value.Interface()
	case value.Kind() == reflect.Func || value.Kind() == reflect.Struct:
		if stringer, speaks := value.Interface().(fmt.Stringer); speaks {
			return stringer.String()
		}
		return ellipsis
	case value.Kind() == reflect.Slice:
		var first []any
		for i := range min(value.Len(), maxRows) {
			first = append(first, brief(value.Index(i)))
		}
		if value.Len() > maxRows {
			first = append(first, ellipsis)
		}
		return fmt.Sprint(first)
	}
	return fmt.Sprint(value)
}

// items shows the first elements of a slice or map in full, each under its index or key.
func items(list reflect.Value) (page, error) {
	type item struct {
		key   string
		value reflect.Value
	}
	var listed []item
	for key, value := range list.Seq2() {
		listed = append(listed, item{fmt.Sprintf("[%v]", key), value})
	}
	if list.Kind() == reflect.Map {
		slices.SortFunc(listed, func(a, b item) int { return strings.Compare(a.key, b.key) })
	}
	var all page
	for _, item := range listed[:min(len(listed), maxItems)] {
		parts, err := show(item.value.Interface())
		if err != nil {
			return nil, fmt.Errorf("element %s: %w", item.key, err)
		}
		if parts == nil {
			parts = page{paragraph(oneLine(fmt.Sprint(item.value)))}
		}
		all = append(append(all, heading(item.key)), parts...)
	}
	if rest := len(listed) - maxItems; rest > 0 {
		all = append(all, paragraph(fmt.Sprintf("… and %d more", rest)))
	}
	return all, nil
}
