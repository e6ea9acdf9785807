package result

import (
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
)

// Repeated lays out the rows of l several times over, numbered in the named
// column. Its output is written by row, through Share.
func (l Layout) Repeated(name string, times int) Layout {
	return Layout{Line: l.Line, Rows: times * l.Rows, Keys: func() frame.Frame {
		keys, rows := frame.Frame{frame.NewInts(name, times*l.Rows)}, make([]int, times*l.Rows)
		for i := range rows {
			keys[0].Ints[i].Value, rows[i] = 1+i/l.Rows, i%l.Rows
		}
		for _, key := range l.Keys() {
			keys = append(keys, key.Take(rows))
		}
		return keys
	}}
}

// Share splits the output of l.Repeated into one for each repetition.
func (l Layout) Share(all *engine.Output, times int) []*engine.Output {
	outputs := make([]*engine.Output, times)
	for k := range outputs {
		offset := k * l.Rows
		outputs[k] = &engine.Output{Nodes: all.Nodes, Write: func(i, first, end int, rows []float64, stride int) {
			if l.RowOf == nil {
				all.Write(i, offset+first, offset+end, rows, stride)
				return
			}
			for t, row := range l.RowOf[first:end] {
				if row >= 0 {
					all.Write(i, offset+row, offset+row+1, rows[t*stride:], stride)
				}
			}
		}}
		// What an engine says about itself has no place among draws.
		outputs[k].Diagnostic = func(string) []float64 { return make([]float64, l.Line.Steps()) }
	}
	return outputs
}
