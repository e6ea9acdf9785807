package junction

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/logspace"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// worker puts the elimination of a part under the driver.
type worker struct {
	*part
	share *engine.Share
	// propagators has one for shares that report no node, and one for the others: fixed-lag smoothing alternates.
	propagators [2]*propagator
	current     *propagator
	restored    message
	last        *message
}

func (w *worker) Begin(share *engine.Share) error {
	var nodes []int
	if share.Out != nil {
		nodes = share.Out.Nodes
	}
	slot := &w.propagators[min(1, len(nodes))]
	if *slot == nil || !slices.Equal((*slot).reported, nodes) {
		*slot = w.newPropagator()
		(*slot).reported = slices.Clone(nodes)
		(*slot).max = w.Verb == engine.Decode
	}
	w.share, w.current = share, *slot
	w.current.begin(share)
	return nil
}

func (w *worker) Finish() error { return w.current.finish() }

// start returns the message before a block.
func (w *worker) start(b *engine.Block) (*message, error) {
	if !b.Resumed {
		return opening, nil
	}
	_, run, err := w.current.at(b.First)
	if err == nil && run.in != len(w.restored.values) {
		err = engine.ErrForeignState
	}
	return &w.restored, err
}

func (w *worker) Forward(b *engine.Block) error {
	w.current.smoothed = false
	if w.apart() {
		return w.current.runApart(b)
	}
	start, err := w.start(b)
	if err != nil {
		return err
	}
	wanted := b.First
	if out := w.share.Out; out != nil && out.Tail > 0 {
		wanted = b.End - out.Tail
	}
	w.last, b.LogProbs[0], err = w.current.filter(start, b.First, wanted, b.End)
	return err
}

func (w *worker) Smooth(b *engine.Block) error {
	w.current.smoothed = true
	if w.apart() {
		return w.current.runApart(b)
	}
	start, err := w.start(b)
	if err != nil {
		return err
	}
	b.LogProbs[0], err = w.current.smooth(start, b.First, b.End)
	if _, atStep := errors.AsType[*evidence.StepError](err); atStep || errors.Is(err, errDeadEnd) {
		return cmp.Or(w.firstFault(start, b.Bounds), err)
	}
	return err
}

// firstFault filters some sequences, to find the step at which a later pass went wrong.
func (p *part) firstFault(start *message, bounds []int) error {
	forward := p.newPropagator()
	forward.begin(&engine.Share{Span: evidence.Span{First: bounds[0], End: bounds[len(bounds)-1]}, Pace: task.Pace{Task: p.Task.Quiet()}})
	for i, end := range bounds[1:] {
		if _, _, err := forward.filter(start, bounds[i], end, end); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) Decode(b *engine.Block) error { return w.trace(b, nil) }

func (w *worker) Sample(b *engine.Block) error {
	return w.trace(b, b.Random().At(w.share.FirstDraw, engine.ForPaths, w.Nodes[0]).Rand())
}

// trace fills the paths with draws of the unknowns, or without rng with their best states.
func (w *worker) trace(b *engine.Block, rng *rand.Rand) (err error) {
	if w.apart() {
		return w.current.runApart(b)
	}
	b.LogProbs[0], err = w.current.trace(w.share.Paths, b.First, b.End, rng)
	return err
}

// Save lays out the length of the message, 1 for logs or 0, its total, and its values.
func (w *worker) Save(dst engine.State) engine.State {
	logs := 0.0
	if w.last.logs {
		logs = 1
	}
	dst = append(dst, float64(len(w.last.values)), logs, w.last.total)
	for _, value := range w.last.values {
		dst = append(dst, max(value, simd.Never)) // files have no -Inf
	}
	return dst
}

func (w *worker) Restore(from engine.State) (engine.State, error) {
	const header = 3
	if len(from) < header || !(from[0] >= 1 && from[0] <= float64(len(from)-header)) {
		return nil, engine.ErrForeignState
	}
	m, end := &w.restored, header+int(from[0])
	*m = message{values: append(m.values[:0], from[header:end]...), logs: from[1] == 1, total: from[2]}
	if !m.logs {
		_, _, m.least = simd.Survey(m.values)
	}
	for i, value := range m.values {
		if value <= simd.Never {
			m.values[i] = logspace.Zero
		}
	}
	return from[end:], nil
}
