package parts

import (
	"cmp"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
)

// worker translates between the driver and the worker of a part.
type worker struct {
	*part
	inner engine.Worker
	share engine.Share
}

func (p *part) NewWorker() (engine.Worker, error) {
	inner, err := p.Engine.NewWorker()
	return &worker{part: p, inner: inner}, err
}

func (w *worker) Begin(share *engine.Share) error {
	if w.view.job.Verb == engine.Stream {
		w.view.refresh()
	}
	w.share = *share
	w.share.Out = w.view.output(share.Out)
	w.share.Stats = w.view.stats(share.Stats)
	w.share.Paths = w.view.paths(share.Paths)
	return w.inner.Begin(&w.share)
}

func (w *worker) Finish() error { return cmp.Or(w.inner.Finish(), w.share.Flush()) }

// pass gives the part random numbers of its own, and takes out the likelihood of its stand-ins.
func (w *worker) pass(b *engine.Block, do func(*engine.Block) error) error {
	own := *b
	own.Key = func(sequence int) task.Key { return b.Key(sequence).At(engine.ForParts, w.view.number) }
	err := do(&own)
	for i, end := range b.Bounds[1:] {
		b.LogProbs[i] += w.correction() * float64(end-b.Bounds[i])
	}
	return err
}

func (w *worker) Forward(b *engine.Block) error {
	for step := b.First; w.correction() != 0 && step < b.End; step++ {
		w.share.Out.AddLoglik(step, w.correction())
	}
	return w.pass(b, w.inner.Forward)
}

func (w *worker) Smooth(b *engine.Block) error { return w.pass(b, w.inner.Smooth) }

func (w *worker) Decode(b *engine.Block) error { return w.pass(b, w.inner.(engine.Decoder).Decode) }

func (w *worker) Sample(b *engine.Block) error { return w.pass(b, w.inner.(engine.Sampler).Sample) }

// Save puts the part's state after its length.
func (w *worker) Save(dst engine.State) engine.State {
	at := len(dst)
	dst = w.inner.(engine.Codec).Save(append(dst, 0))
	dst[at] = float64(len(dst) - at - 1)
	return dst
}

func (w *worker) Restore(from engine.State) (engine.State, error) {
	if len(from) == 0 || !(from[0] >= 1 && from[0] < float64(len(from))) {
		return nil, engine.ErrForeignState
	}
	end := 1 + int(from[0])
	rest, err := w.inner.(engine.Codec).Restore(from[1:end])
	if err == nil && len(rest) > 0 {
		err = engine.ErrForeignState
	}
	return from[end:], err
}
