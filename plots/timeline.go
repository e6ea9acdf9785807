package plots

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// timeline places the rows of a frame along the horizontal axis. One sequence
// is drawn against its time column; several are laid end to end, a unit a row.
type timeline struct {
	from           source
	sequenceColumn string
	clock          clock      // with no name if the rows are merely counted
	sequences      []sequence // those drawn

	rows []int // the frame's row at each position, or noRow between sequences
	x    []float64
}

const noRow = -1

type sequence struct {
	name string
	rows []int
}

// newTimeline finds the sequence and time columns of a frame and lays out its rows.
func newTimeline(from source, s settings) (*timeline, error) {
	var first error
	for _, guess := range guessKeys(from, s) {
		t := &timeline{from: from, sequenceColumn: guess.sequence}
		err := t.read(guess.time, s.dateOrder)
		if err == nil {
			return t, t.layOut(s.only)
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

// read splits the rows into sequences and checks that time increases in each.
func (t *timeline) read(timeColumn, dateOrder string) (err error) {
	if t.sequences, err = t.from.sequences(t.sequenceColumn); err != nil || timeColumn == "" {
		return err
	}
	if t.clock, err = t.from.clock(timeColumn, dateOrder); err != nil {
		return err
	}
	for _, seq := range t.sequences {
		for i, row := range seq.rows[1:] {
			if t.clock.values[row] <= t.clock.values[seq.rows[i]] {
				return t.from.cellError(row, slices.Index(t.from.names, timeColumn),
					"is no later than the step before; sort the rows, or name the columns with Sequence and Time")
			}
		}
	}
	return nil
}

func (s source) sequences(column string) ([]sequence, error) {
	if column == "" {
		rows := make([]int, s.frame.Nrow())
		for row := range rows {
			rows[row] = row
		}
		return []sequence{{rows: rows}}, nil
	}
	ids, err := s.categories(column)
	if err != nil {
		return nil, err
	}
	sequences := make([]sequence, len(ids.labels))
	for row, code := range ids.codes {
		if code == noLabel {
			return nil, s.cellError(row, slices.Index(s.names, column), "names no sequence")
		}
		sequences[code].name = ids.labels[code]
		sequences[code].rows = append(sequences[code].rows, row)
	}
	return sequences, nil
}

func (t *timeline) layOut(only []string) error {
	if err := t.choose(only); err != nil {
		return err
	}
	size := t.from.frame.Nrow() + len(t.sequences)
	t.rows, t.x = make([]int, 0, size), make([]float64, 0, size)
	for i, seq := range t.sequences {
		if i > 0 {
			t.rows, t.x = append(t.rows, noRow), append(t.x, float64(len(t.x)+1))
		}
		for _, row := range seq.rows {
			x := float64(len(t.x) + 1)
			if len(t.sequences) == 1 && t.clock.name != "" {
				x = t.clock.values[row]
			}
			t.rows, t.x = append(t.rows, row), append(t.x, x)
		}
	}
	return nil
}

func (t *timeline) choose(only []string) error {
	if len(only) == 0 {
		return nil
	}
	if t.sequenceColumn == "" {
		return errors.New("option Only needs a sequence column; name it with Sequence")
	}
	names := make([]string, len(t.sequences))
	for i, seq := range t.sequences {
		names[i] = seq.name
	}
	chosen := make([]sequence, len(only))
	for i, name := range only {
		at := slices.Index(names, name)
		if at < 0 {
			return fmt.Errorf("column %q has no sequence %q; it has %s", t.sequenceColumn, name, list(names))
		}
		chosen[i] = t.sequences[at]
	}
	t.sequences = chosen
	return nil
}

func (t *timeline) isKey(column string) bool {
	return column == t.sequenceColumn || column == t.clock.name
}

// match checks that another frame holds the same steps, row for row.
func (t *timeline) match(other source) error {
	if got, want := other.frame.Nrow(), t.from.frame.Nrow(); got != want {
		return fmt.Errorf("the %s frame has %d rows but the %s frame has %d", other.role, got, t.from.role, want)
	}
	for col, name := range other.names {
		own := slices.Index(t.from.names, name)
		if !t.isKey(name) || other.types[col] != t.from.types[own] {
			continue
		}
		for row := range other.frame.Nrow() {
			if want := t.from.frame.Elem(row, own); !want.Eq(other.frame.Elem(row, col)) {
				return other.cellError(row, col, fmt.Sprintf("is %q in the %s frame", label(want), t.from.role))
			}
		}
	}
	return nil
}

// numbers reads a column in drawing order, with NaN between sequences.
func (t *timeline) numbers(from source, column string) ([]float64, error) {
	values, err := from.numbers(column)
	if err != nil {
		return nil, err
	}
	return arrange(values, t.rows, math.NaN()), nil
}

// categories reads a column in drawing order, with noLabel between sequences.
func (t *timeline) categories(from source, column string) (categories, error) {
	c, err := from.categories(column)
	if err != nil {
		return c, err
	}
	return categories{c.labels, arrange(c.codes, t.rows, noLabel)}.inUse(), nil
}

func arrange[T any](values []T, rows []int, between T) []T {
	arranged := make([]T, len(rows))
	for i, row := range rows {
		arranged[i] = between
		if row != noRow {
			arranged[i] = values[row]
		}
	}
	return arranged
}

// edges bounds a cell around each position, halfway to its neighbours.
func (t *timeline) edges() []float64 {
	n := len(t.x)
	if n == 1 {
		half := max(0.5, math.Abs(t.x[0])*1e-12)
		return []float64{t.x[0] - half, t.x[0] + half}
	}
	edges := make([]float64, n+1)
	for i := 1; i < n; i++ {
		edges[i] = t.x[i-1] + (t.x[i]-t.x[i-1])/2
	}
	edges[0], edges[n] = 2*t.x[0]-edges[1], 2*t.x[n-1]-edges[n-1]
	return edges
}

// setAxis gives the plot its horizontal range, ticks and label.
func (t *timeline) setAxis(p *plot.Plot) {
	edges := t.edges()
	p.X.Min, p.X.Max = edges[0], edges[len(edges)-1]
	if len(t.sequences) == 1 {
		t.labelTime(p)
		return
	}
	var ticks namedTicks
	var borders dividers
	start := 0.0
	for _, seq := range t.sequences {
		end := start + float64(len(seq.rows)+1)
		ticks.marks = append(ticks.marks, plot.Tick{Value: (start + end) / 2, Label: seq.name})
		borders, start = append(borders, end), end
	}
	p.X.Label.Text, p.X.Tick.Marker = t.sequenceColumn+" (steps end to end)", ticks
	p.Add(borders[:len(borders)-1])
}

func (t *timeline) labelTime(p *plot.Plot) {
	p.X.Label.Text, p.X.Tick.Marker = t.clock.name, t.clock.ticks
	if t.clock.name == "" {
		p.X.Label.Text, p.X.Tick.Marker = "step", numberTicks{whole: true}
	}
}

// ownTimes returns the times of a sequence's rows, or else counts them.
func (t *timeline) ownTimes(seq sequence) []float64 {
	times := make([]float64, len(seq.rows))
	for i, row := range seq.rows {
		times[i] = float64(i + 1)
		if t.clock.name != "" {
			times[i] = t.clock.values[row]
		}
	}
	return times
}

// dividers are the thin lines between sequences.
type dividers []float64

func (d dividers) Plot(c draw.Canvas, p *plot.Plot) {
	const most = 60
	from, to := within(d, p.X.Min, p.X.Max)
	if to-from > most {
		return
	}
	for _, value := range d[from:to] {
		x := c.X(p.X.Norm(value))
		c.StrokeLine2(draw.LineStyle{Color: midGrey, Width: 0.4}, x, c.Min.Y, x, c.Max.Y)
	}
}

// within gives the span of sorted values that lie from low to high.
func within(sorted []float64, low, high float64) (from, to int) {
	from, _ = slices.BinarySearch(sorted, low)
	to, _ = slices.BinarySearch(sorted, math.Nextafter(high, math.Inf(1)))
	return from, max(from, to)
}
