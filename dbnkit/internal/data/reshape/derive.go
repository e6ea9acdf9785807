// Package reshape makes frames from frames: new columns, parts and summaries.
// No result shares storage with its input.
package reshape

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/data/bind"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
)

// Two names have a meaning in a formula unless a column has them.
const (
	elapsedName = "dt"
	missingName = "NA"
)

// derivation gathers what a formula reads: a slot for each distinct mention, with a value for each row.
type derivation struct {
	*formula.Formula
	input    frame.Frame
	rules    timeline.Rules
	line     *timeline.Timeline // nil unless the formula looks back
	meanings map[string]formula.Meaning
	names    []string
	slots    [][]float64
}

// Derive returns the input with a column that a formula computes. It replaces any of the same name.
func Derive(input frame.Frame, name, text string, rules timeline.Rules, ignored []string) (frame.Frame, error) {
	if strings.TrimSpace(name) == "" {
		return nil, errors.New("the new column's name is empty")
	}
	parsed, err := formula.Parse(text)
	if err != nil {
		return nil, err
	}
	d := derivation{Formula: parsed, input: input, rules: rules, meanings: map[string]formula.Meaning{}}
	if err := d.readSteps(ignored); err != nil {
		return nil, err
	}
	expr, err := parsed.Bind(d.resolve)
	if err != nil {
		return nil, err
	}
	values := make([]float64, input.Rows())
	formula.Compile(expr).NewMachine().Over([][]float64{values}, d.slots, len(values))
	column := frame.Floats(name, values)
	if err := d.check(&column); err != nil {
		return nil, err
	}
	result := input.Take(nil)
	if old := result.Find(name); old != nil {
		*old = column
		return result, nil
	}
	return append(result, column), nil
}

func (d *derivation) mentions(name string) bool {
	return slices.ContainsFunc(d.Mentions, func(m formula.Mention) bool { return m.Name == name })
}

func (d *derivation) usesBuiltin(name string) bool {
	return d.mentions(name) && d.input.Find(name) == nil
}

// readSteps reads time as the verbs do, if the formula depends on the order of the rows.
func (d *derivation) readSteps(ignored []string) (err error) {
	d.rules.Irregular = d.usesBuiltin(elapsedName)
	d.rules.Used = func(column string) bool { return slices.Contains(ignored, column) || d.mentions(column) }
	d.rules.Taken = func(column string) bool { return slices.Contains(ignored, column) }
	if d.rules.Irregular || slices.ContainsFunc(d.Mentions, func(m formula.Mention) bool { return m.Lag > 0 }) {
		d.line, err = timeline.New(d.input, d.rules)
	}
	return err
}

func (d *derivation) resolve(m formula.Mention) (formula.Meaning, error) {
	if meaning, known := d.meanings[m.String()]; known {
		return meaning, nil
	}
	values, labels, err := d.read(m)
	if err != nil {
		return formula.Meaning{}, err
	}
	meaning := formula.Meaning{Value: formula.Slot(len(d.slots)), States: labels}
	d.meanings[m.String()] = meaning
	d.names = append(d.names, m.String())
	d.slots = append(d.slots, values)
	return meaning, nil
}

// read returns what a mention is in each row: a number, or the place of a label among labels.
func (d *derivation) read(m formula.Mention) (values []float64, labels []string, err error) {
	switch {
	case m.Name == missingName && d.usesBuiltin(m.Name):
		return slices.Repeat([]float64{math.NaN()}, d.input.Rows()), nil, nil
	case m.Name == elapsedName && d.usesBuiltin(m.Name):
		dt := d.line.Elapsed()
		return d.lagged(m.Lag, func(step int) float64 { return dt[step] }), nil, nil
	}
	column := d.input.FindLike(m.Name)
	if column == nil {
		_, err := d.input.Need(m.Name)
		return nil, nil, err
	}
	values, err = column.Numbers()
	if err != nil && (strings.ContainsAny(d.Text, `'"`) || strings.Contains(d.Text, "pick")) {
		values, labels, err = labelPlaces(column, d.rules.Literal)
	}
	if err != nil || m.Lag == 0 {
		return values, labels, err
	}
	return d.lagged(m.Lag, func(step int) float64 {
		if row := d.line.Row(step); row >= 0 {
			return values[row]
		}
		return math.NaN()
	}), labels, nil
}

// lagged gives each row the value that is lag steps earlier in its sequence, or NaN.
func (d *derivation) lagged(lag int, at func(step int) float64) []float64 {
	values := slices.Repeat([]float64{math.NaN()}, d.input.Rows())
	for sequence := range d.line.Sequences() {
		end := d.line.Bounds[sequence+1]
		for earlier := d.line.Bounds[sequence]; earlier < end-lag; earlier++ {
			if row := d.line.Row(earlier + lag); row >= 0 {
				values[row] = at(earlier)
			}
		}
	}
	return values
}

func labelPlaces(column *frame.Column, literal []string) (places []float64, labels []string, err error) {
	labels, err = bind.Labels(column, literal)
	if err != nil {
		return nil, nil, err
	}
	index := make(map[string]int, len(labels))
	for place, label := range labels {
		index[label] = place
	}
	places = make([]float64, column.Len())
	for row := range places {
		places[row] = math.NaN()
		if place, ok := index[strings.TrimSpace(column.Text(row))]; ok {
			places[row] = float64(place)
		}
	}
	return places, labels, nil
}

// check refuses a result that is no finite number, unless it is missing because something that it reads is.
func (d *derivation) check(column *frame.Column) error {
	for row, cell := range column.Floats {
		if !cell.NA && !math.IsInf(cell.Value, 0) {
			continue
		}
		if cell.NA && slices.ContainsFunc(d.slots, func(slot []float64) bool { return math.IsNaN(slot[row]) }) {
			continue
		}
		var given strings.Builder
		for i, name := range d.names {
			if d.meanings[name].States == nil {
				fmt.Fprintf(&given, ", %s is %v", name, d.slots[i][row])
			}
		}
		return column.Fault(row, "the formula gives %v%s; if(condition, value, NA) leaves such rows missing", cell.Value, given.String())
	}
	return nil
}
