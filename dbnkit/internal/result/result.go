// Package result builds result frames. Engines write straight into their columns.
package result

import (
	"fmt"
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/result/summary"
)

// MaxCells limits the size of a result: 16 GiB of numbers.
const MaxCells = 1 << 30

// Layout says which steps a result has rows for.
type Layout struct {
	Line *timeline.Timeline
	// Rows is the number of rows, and RowOf the row of each step, or -1. RowOf
	// is nil if step i is row i.
	Rows  int
	RowOf []int
	// Keys makes the columns that identify the rows.
	Keys func() frame.Frame
	tail int
}

// Builder is a result under construction.
type Builder struct {
	Layout
	keys        frame.Frame
	columns     []frame.Frame // for each node
	added       frame.Frame   // by Summarise
	check       func() error
	diagnostics []diagnostic
	lock        sync.Mutex // of diagnostics
	states      [][]string // for each node that is reported as labels
}

// Marginals starts a result with "node=state", or "x.mean" and "x.sd", columns.
func Marginals(layout Layout, net *network.Network, nodes []int) (*Builder, *engine.Output, error) {
	r := &Builder{Layout: layout, states: make([][]string, len(nodes))}
	for _, node := range nodes {
		v := &net.Variables[node]
		columns := make(frame.Frame, 0, len(v.States)+2*len(v.Columns))
		for _, state := range v.States {
			columns = append(columns, frame.Column{Name: v.Name + "=" + state})
		}
		for _, name := range v.Columns {
			columns = append(columns, frame.Column{Name: name + ".mean"}, frame.Column{Name: name + ".sd"})
		}
		r.columns = append(r.columns, columns)
	}
	return r.allocate(nodes)
}

// Values starts a result with a label column, or number columns, for each node.
func Values(layout Layout, net *network.Network, nodes []int) (*Builder, *engine.Output, error) {
	r := &Builder{Layout: layout}
	for _, node := range nodes {
		v := &net.Variables[node]
		var columns frame.Frame
		if v.Discrete() {
			columns = append(columns, frame.Column{Name: v.Name})
		}
		for _, name := range v.Columns {
			columns = append(columns, frame.Column{Name: name})
		}
		r.columns, r.states = append(r.columns, columns), append(r.states, v.States)
	}
	return r.allocate(nodes)
}

func (r *Builder) allocate(nodes []int) (*Builder, *engine.Output, error) {
	type place struct{ node, column int }
	var places []place
	for i, columns := range r.columns {
		for j := range columns {
			places = append(places, place{i, j})
		}
	}
	if err := checkSize(r.Rows, len(places)); err != nil {
		return nil, nil, err
	}
	// Clearing fresh memory is a large part of a fast call, so the cores share it.
	err := task.Ranges(1+len(places), max(1, 1<<16/max(1, r.Rows)), func(first, end int) error {
		for i := first; i < end; i++ {
			if i == 0 {
				r.keys = r.Keys()
				continue
			}
			p := places[i-1]
			if column := &r.columns[p.node][p.column]; r.states[p.node] != nil {
				*column = frame.NewStrings(column.Name, r.Rows)
			} else {
				*column = frame.NewFloats(column.Name, r.Rows)
			}
		}
		return nil
	})
	return r, &engine.Output{Nodes: nodes, Tail: r.tail, Write: r.write, Diagnostic: r.diagnostic}, err
}

func (r *Builder) write(i, first, end int, rows []float64, stride int) {
	if r.RowOf == nil && r.states[i] == nil {
		r.columns[i].SetFloats(first, end, rows, stride)
		return
	}
	if r.RowOf == nil {
		cells, labels := r.columns[i][0].Strings[first:end], r.states[i]
		for row := range cells {
			cells[row].Value = labels[int(rows[row*stride])]
		}
		return
	}
	for step := first; step < end; step++ {
		row, values := r.RowOf[step], rows[(step-first)*stride:]
		switch {
		case row < 0:
		case r.states[i] != nil:
			r.columns[i][0].Strings[row].Value = r.states[i][int(values[0])]
		default:
			for j := range r.columns[i] {
				r.columns[i][j].Floats[row] = frame.FloatCell(values[j])
			}
		}
	}
}

// Summarise adds the plan's columns, which out then fills.
func (r *Builder) Summarise(plan *summary.Plan, out *engine.Output) error {
	if plan == nil {
		return nil
	}
	if err := checkSize(r.Rows, len(plan.Names)); err != nil {
		return err
	}
	for _, name := range plan.Names {
		r.added = append(r.added, frame.NewFloats(name, r.Rows))
	}
	r.check = plan.Attach(out, func(step, first int, values []float64) {
		if r.RowOf != nil {
			step = r.RowOf[step]
		}
		for j := 0; step >= 0 && j < len(values); j++ {
			r.added[first+j].Floats[step] = frame.FloatCell(values[j])
		}
	})
	return nil
}

// CheckForecast refuses a forecast that would be too large, before its steps are laid out.
func CheckForecast(net *network.Network, nodes []int, sequences, steps int) error {
	columns := 0
	for _, node := range nodes {
		columns += len(net.Variables[node].States) + 2*len(net.Variables[node].Columns)
	}
	if err := checkSize(steps, columns); err != nil {
		return err
	}
	return checkSize(sequences*steps, columns)
}

func checkSize(rows, columns int) error {
	if float64(rows)*float64(columns) > MaxCells {
		return fmt.Errorf("the result would have %d rows of %d columns, and the limit is %d cells; report fewer nodes, or split the data", rows, columns, MaxCells)
	}
	return nil
}

// diagnostic is a number for each step that an engine reports about itself.
type diagnostic struct {
	name   string
	values []float64
}

func (r *Builder) diagnostic(name string) []float64 {
	r.lock.Lock()
	defer r.lock.Unlock()
	if i := slices.IndexFunc(r.diagnostics, func(d diagnostic) bool { return d.name == name }); i >= 0 {
		return r.diagnostics[i].values
	}
	r.diagnostics = append(r.diagnostics, diagnostic{name, make([]float64, r.Line.Steps())})
	return r.diagnostics[len(r.diagnostics)-1].values
}

// ByStep returns a column that gives each row its step's value.
func (l Layout) ByStep(name string, values []float64) frame.Column {
	column := frame.NewFloats(name, l.Rows)
	l.eachRow(func(row, _, step int) { column.Floats[row] = frame.FloatCell(values[step]) })
	return column
}

// BySequence returns a column that gives each row its sequence's value.
func (l Layout) BySequence(name string, values []float64) frame.Column {
	column := frame.NewFloats(name, l.Rows)
	if l.RowOf != nil {
		l.eachRow(func(row, sequence, _ int) { column.Floats[row] = frame.FloatCell(values[sequence]) })
		return column
	}
	_ = task.Ranges(l.Rows, 1<<16, func(first, end int) error { // nothing in it can fail
		for sequence := evidence.SequenceOf(l.Line.Bounds, first); first < end; sequence++ {
			cell := frame.FloatCell(values[sequence])
			cells := column.Floats[first:min(end, l.Line.Bounds[sequence+1])]
			for row := range cells {
				cells[row] = cell
			}
			first += len(cells)
		}
		return nil
	})
	return column
}

// Finish joins the keys, the nodes' columns and any others.
func (r *Builder) Finish(others ...frame.Column) (frame.Frame, error) {
	if r.check != nil {
		if err := r.check(); err != nil {
			return nil, err
		}
	}
	all := slices.Concat(r.keys, slices.Concat(r.columns...), r.added, others)
	for _, d := range r.diagnostics {
		all = append(all, r.ByStep(d.name, d.values))
	}
	return Distinct(all)
}

// Distinct returns a result, unless two of its columns have one name.
func Distinct(all frame.Frame) (frame.Frame, error) {
	seen := make(map[string]bool, len(all))
	for i := range all {
		if seen[all[i].Name] {
			return nil, fmt.Errorf("the result would have two columns named %q; rename the node or the data's column", all[i].Name)
		}
		seen[all[i].Name] = true
	}
	return all, nil
}

// Numbers returns the cells of one row by name, in place of Finish.
func (r *Builder) Numbers(row int) (map[string]float64, error) {
	if r.check != nil {
		if err := r.check(); err != nil {
			return nil, err
		}
	}
	numbers := map[string]float64{}
	add := func(columns frame.Frame) {
		for i := range columns {
			numbers[columns[i].Name] = columns[i].Floats[row].Value
		}
	}
	for _, columns := range r.columns {
		add(columns)
	}
	add(r.added)
	for _, d := range r.diagnostics {
		numbers[d.name] = d.values[max(row, slices.Index(r.RowOf, row))]
	}
	return numbers, nil
}

// Keep appends copies of the named input columns. A name that the result has
// given to a node, such as Decode's, gets the suffix ".input".
func Keep(result, input frame.Frame, line *timeline.Timeline, names []string) frame.Frame {
	for i, name := range names {
		column := input.Find(name)
		if column == line.Sequence || column == line.Time || slices.Contains(names[:i], name) {
			continue
		}
		kept := column.Take(nil)
		for result.Find(kept.Name) != nil {
			kept.Name += ".input"
		}
		result = append(result, kept)
	}
	return result
}
