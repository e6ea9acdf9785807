package junction

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
)

// Messages gives the forward and backward variables of a job for Score, over the
// whole interface: the unknown variables that later steps depend on.
type Messages struct {
	Interface []factor.Var
	part      *part
}

// OpenMessages says what the interface is, or why there is none.
func OpenMessages(job *engine.Job) (*Messages, error) {
	n, err := open(job, choices{whole: true})
	if err != nil {
		return nil, err
	}
	if n.Memoryless() {
		return nil, errors.New("no unknown node links one step to the next, so there are no forward and backward variables")
	}
	return &Messages{n.At(0, n.Net.MaxLag).Out, n.parts[0]}, nil
}

// Run visits log P(interface, evidence so far) and log P(later evidence | interface) after
// each step that has the whole interface. Several goroutines may visit different steps.
func (m *Messages) Run(visit func(step int, backward bool, logs []float64)) error {
	return m.part.eachSequence(&request{}, func(w *walker, _, first, end int) error {
		var row []float64
		cells := w.size(m.Interface)
		show := func(step int, backward bool, at *message, logTotal float64) {
			if float64(len(at.values)) == cells {
				row = append(row[:0], at.asLogs(&w.scratch[0])...)
				floats.AddConst(logTotal-math.Log(at.total), row)
				visit(step, backward, row)
			}
		}
		at, logTotal := opening, 0.0
		cross := func(k kind, step int) error {
			next := w.other(at)
			growth, err := w.pass(k, step, at, nil, next)
			at, logTotal = next, logTotal+growth
			return err
		}
		for step := first; step < end; step++ {
			if err := cross(forwards, step); err != nil {
				return err
			}
			show(step, false, at, logTotal)
		}
		at, logTotal = w.silence(len(at.values)), math.Log(float64(len(at.values)))
		for step := end - 1; step > first; step, w.done = step-1, w.done+1 {
			show(step, true, at, logTotal)
			if err := cross(backwards, step); err != nil {
				return err
			}
		}
		show(first, true, at, logTotal)
		return nil
	})
}
