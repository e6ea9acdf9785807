package junction

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"gonum.org/v1/gonum/floats"
)

func (w *worker) Interface() []network.Parent { return w.At(0, w.Net.MaxLag).Out }

func (w *worker) Messages(b *engine.Block, visit func(step int, backward bool, logs []float64)) error {
	p, cells := w.current, w.size(w.Interface())
	at, logTotal := opening, 0.0
	var row []float64
	show := func(step int, backward bool) {
		if float64(len(at.values)) == cells {
			row = append(row[:0], at.asLogs(&p.scratch[0])...)
			floats.AddConst(logTotal-math.Log(at.total), row)
			visit(step, backward, row)
		}
	}
	cross := func(k kind, step int) error {
		next := p.other(at)
		growth, err := p.crossing[k](next, at, step)
		at, logTotal = next, logTotal+growth
		return err
	}
	for step := b.First; step < b.End; step++ {
		if err := cross(forwards, step); err != nil {
			return err
		}
		show(step, false)
	}
	at = p.silence(len(at.values))
	logTotal = math.Log(at.total)
	for step := b.End - 1; step > b.First; step-- {
		show(step, true)
		if err := cross(backwards, step); err != nil {
			return err
		}
		p.pace.Count(1)
	}
	show(b.First, true)
	return nil
}
