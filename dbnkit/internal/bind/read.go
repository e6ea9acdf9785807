package bind

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/task"
	"github.com/dbnkit/dbn/dbnkit/internal/timeline"
)

// pieceCells is the work of one goroutine at a time.
const pieceCells = 1 << 15

// Read copies the bound columns into evidence, a step at a time.
func (b *Binding) Read(line *timeline.Timeline) (*evidence.Data, error) {
	data := &evidence.Data{Bounds: line.Bounds, Series: make([]evidence.Series, len(b.sources))}
	for i, s := range b.sources {
		series := &data.Series[i]
		var err error
		switch {
		case s.values != nil:
			series.Values, series.Complete, err = readNumbers(s.values, line)
		case s.label != nil:
			series.States, series.Complete, err = readStates(s.label, &b.net.Variables[i], line)
		}
		if err == nil && s.soft != nil {
			err = readSoft(series, s, line)
		}
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// readNumbers interleaves columns into rows. A nil column is missing.
func readNumbers(columns []*frame.Column, line *timeline.Timeline) (values []float64, complete bool, err error) {
	dim := len(columns)
	values = make([]float64, line.Steps()*dim)
	var gaps atomic.Bool
	err = task.Ranges(line.Steps(), max(1, pieceCells/dim), func(first, end int) error {
		for d, column := range columns {
			if column != nil && line.Rows == nil && copyFinite(values[first*dim+d:], dim, column.Floats, first, end) {
				continue
			}
			for step := first; step < end; step++ {
				x := math.NaN()
				if row := line.Row(step); row >= 0 && column != nil {
					var err error
					if x, err = column.Number(row); err != nil {
						return err
					}
				}
				if values[step*dim+d] = x; math.IsNaN(x) && !gaps.Load() {
					gaps.Store(true)
				}
			}
		}
		return nil
	})
	return values, !gaps.Load(), err
}

// copyFinite is the fast way for the usual case. It gives up at anything but a finite float.
func copyFinite(dst []float64, stride int, cells []frame.Cell[float64], first, end int) bool {
	if len(cells) == 0 {
		return false
	}
	for i, cell := range cells[first:end] {
		if cell.NA || !(math.Abs(cell.Value) <= math.MaxFloat64) {
			return false
		}
		dst[i*stride] = cell.Value
	}
	return true
}

func readSoft(series *evidence.Series, s source, line *timeline.Timeline) error {
	var err error
	if series.Soft, _, err = readNumbers(s.soft, line); err != nil {
		return err
	}
	for step := range line.Steps() {
		likelihoods, row := series.Soft[step*len(s.soft):][:len(s.soft)], line.Row(step)
		gap := slices.IndexFunc(likelihoods, math.IsNaN)
		negative := slices.IndexFunc(likelihoods, func(x float64) bool { return x < 0 })
		switch {
		case !slices.ContainsFunc(likelihoods, func(x float64) bool { return !math.IsNaN(x) }):
		case gap >= 0:
			return s.soft[gap].Fault(row, "soft evidence is missing for this state but given for others")
		case negative >= 0:
			return s.soft[negative].Fault(row, "soft evidence cannot be negative, and this is %v", likelihoods[negative])
		case slices.Max(likelihoods) == 0:
			return s.soft[0].Fault(row, "soft evidence is 0 for every state, which is impossible")
		case series.States != nil && series.States[step] >= 0:
			return s.label.Fault(row, "the row has both a label and soft evidence; give one")
		}
	}
	return nil
}
