package bind

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
	"github.com/dbnkit/dbn/dbnkit/internal/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/task"
	"github.com/dbnkit/dbn/dbnkit/internal/timeline"
)

const missing = -1

// labelReader finds the state that a cell names.
type labelReader struct {
	column *frame.Column
	node   *model.Variable
	exact  map[string]int32
}

func readStates(column *frame.Column, node *model.Variable, line *timeline.Timeline) (states []int32, complete bool, err error) {
	r := labelReader{column, node, make(map[string]int32, len(node.States))}
	for state, label := range node.States {
		r.exact[label] = int32(state)
	}
	states = make([]int32, line.Steps())
	var gaps atomic.Bool
	err = task.Ranges(len(states), pieceCells, func(first, end int) error {
		var err error
		switch piece := states[first:end]; column.Kind {
		case series.String:
			err = readCells(piece, first, line, column.Strings, hashText, r.state)
		case series.Int:
			err = readCells(piece, first, line, column.Ints, func(x int) uint8 { return uint8(x) }, r.state)
		case series.Float:
			err = readCells(piece, first, line, column.Floats, func(x float64) uint8 { return uint8(int(x)) }, r.state)
		case series.Bool:
			err = readCells(piece, first, line, column.Bools, func(bool) uint8 { return 0 }, r.state)
		}
		if slices.Contains(states[first:end], missing) {
			gaps.Store(true)
		}
		return err
	})
	return states, !gaps.Load(), err
}

func hashText(text string) uint8 {
	n := len(text)
	if n == 0 {
		return 0
	}
	return text[n-1] + 37*text[n/2] + 101*text[0] + 16*uint8(n)
}

// readCells resolves each distinct cell once. A small direct-mapped cache in
// front of the map is several times faster than the map alone.
func readCells[T comparable](states []int32, first int, line *timeline.Timeline, cells []frame.Cell[T], hash func(T) uint8, resolve func(row int) (int32, error)) error {
	var recent [256]struct {
		cell   frame.Cell[T]
		state  int32
		filled bool
	}
	known := map[frame.Cell[T]]int32{}
	for i := range states {
		row := line.Row(first + i)
		if row < 0 {
			states[i] = missing
			continue
		}
		cell := &cells[row]
		slot := &recent[hash(cell.Value)]
		if !slot.filled || slot.cell.NA != cell.NA || slot.cell.Value != cell.Value {
			state, ok := known[*cell]
			if !ok {
				var err error
				if state, err = resolve(row); err != nil {
					return err
				}
				if !cell.NA { // NaN is never found again
					known[*cell] = state
				}
			}
			slot.cell, slot.state, slot.filled = *cell, state, true
		}
		states[i] = slot.state
	}
	return nil
}

func (r labelReader) state(row int) (int32, error) {
	text := r.column.Text(row)
	if state, ok := r.exact[text]; ok && r.column.Kind == series.String {
		return state, nil
	}
	text = strings.TrimSpace(text)
	var matches []string
	for _, label := range r.node.States {
		if r.sameValue(label, text) {
			matches = append(matches, label)
		}
	}
	switch state, exact := r.exact[text]; {
	case len(matches) == 1:
		return r.exact[matches[0]], nil
	case exact && r.column.Kind != series.Float:
		return state, nil
	case len(matches) > 1:
		return 0, r.column.Fault(row, "%s could be any of the states %s; hold the column as text", text, phrase.List(matches))
	case frame.IsMissing(text):
		return missing, nil
	}
	return 0, r.column.Fault(row, "%.60q is not a state of node %q %s", text, r.node.Name, phrase.Choices(text, "states", r.node.States))
}

// sameValue makes 1, 1.0 and "1" one label, since frames hold labels in any type.
func (r labelReader) sameValue(label, text string) bool {
	if r.column.Kind == series.Bool {
		return strings.EqualFold(label, text) || label == "1" && text == "true" || label == "0" && text == "false"
	}
	x, isNumber := frame.ParseNumber(text)
	if !isNumber {
		return label == text
	}
	y, isNumber := frame.ParseNumber(label)
	return isNumber && x == y && (x < 1<<53 || label == text)
}

// Labels returns the distinct labels of a column: numbers in order of value, then the rest alphabetically.
func Labels(column *frame.Column) ([]string, error) {
	seen := map[string]bool{}
	for row := 0; row < column.Len(); row = column.RunEnd(row) {
		if text := strings.TrimSpace(column.Text(row)); !frame.IsMissing(text) {
			seen[text] = true
		}
	}
	if len(seen) == 0 {
		return nil, fmt.Errorf("column %q has no labels", column.Name)
	}
	return slices.SortedFunc(maps.Keys(seen), func(a, b string) int {
		x, aIsNumber := frame.ParseNumber(a)
		y, bIsNumber := frame.ParseNumber(b)
		switch {
		case aIsNumber && !bIsNumber:
			return -1
		case bIsNumber && !aIsNumber:
			return 1
		}
		return cmp.Or(cmp.Compare(x, y), strings.Compare(a, b))
	}), nil
}

// ListStates gives the nodes that were declared without states those in their columns.
func ListStates(net *model.Network, f frame.Frame) (*model.Network, error) {
	if !slices.ContainsFunc(net.Variables, func(v model.Variable) bool { return v.Unlisted }) {
		return net, nil
	}
	declared := net.Spec()
	for i, v := range net.Nodes() {
		if !v.Unlisted {
			continue
		}
		column, err := f.Need(v.Name)
		if err == nil {
			declared.Nodes[i].States, err = Labels(column)
		}
		if err != nil {
			return nil, fmt.Errorf("node %q takes its states from the data: %w", v.Name, err)
		}
	}
	return model.Compile(declared)
}
