package chain

import (
	"errors"
	"math/rand/v2"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/markov"
)

// Model is a network, or a part of one, that runs as a hidden Markov chain.
type Model interface {
	NewEmissions() Emissions
	// SetPath puts the chain's states, from a step on, into the nodes of a path.
	SetPath(path engine.Path, first int, states []int32)
}

// Emissions is a Model's working space for one goroutine.
type Emissions interface {
	markov.Emissions
	// Begin says where the visits go: to stats, unless that is nil. Finish completes those.
	Begin(out *engine.Output, stats network.Stats) error
	Finish()
	// Blame names the node whose evidence leaves no state possible.
	Blame(b *engine.Block, fault *markov.ImpossibleError) error
}

// WindowSteps is markov.WindowSteps for a job.
func WindowSteps(job *engine.Job, states int) int {
	smoothing := job.Verb == engine.Smooth || job.Verb == engine.Fit
	return markov.WindowSteps(states, job.Data.Sequences(), job.Data.Longest(), smoothing)
}

// worker puts package markov under the driver.
type worker struct {
	*engine.Job
	model  Model
	passes markov.Passes
	share  *engine.Share
	// The second emissions serve the later half of a long sequence on another core, so they have their own statistics.
	emissions [2]Emissions
	begun     int
	later     network.Stats
}

// NewWorker returns the worker of any engine that is a hidden Markov chain.
func NewWorker(job *engine.Job, chain *markov.Chain, model Model) engine.Worker {
	w := &worker{Job: job, model: model}
	w.passes = markov.Passes{Chain: chain, NewEmissions: w.nextEmissions}
	return w
}

func (w *worker) Begin(share *engine.Share) error {
	w.passes.Release()
	w.passes.Task = share.Task
	w.share = share
	w.begun = 0
	w.later = nil
	return nil
}

func (w *worker) nextEmissions() (markov.Emissions, error) {
	e, stats := &w.emissions[w.begun], w.share.Stats
	if *e == nil {
		*e = w.model.NewEmissions()
	}
	if w.begun > 0 && stats != nil {
		w.later = w.Net.NewStats()
		stats = w.later
	}
	w.begun++
	return *e, (*e).Begin(w.share.Out, stats)
}

func (w *worker) Finish() error {
	w.passes.Release()
	for _, e := range w.emissions[:w.begun] {
		e.Finish()
	}
	w.share.Stats.Merge(w.later)
	return nil
}

func (w *worker) Forward(b *engine.Block) error {
	if w.Verb == engine.Stream {
		return w.blame(b, w.passes.Advance(b.Bounds, b.LogProbs))
	}
	return w.blame(b, w.passes.Forward(b.Bounds, b.LogProbs, w.share.Out != nil))
}

func (w *worker) Smooth(b *engine.Block) error {
	return w.blame(b, w.passes.Smooth(b.Bounds, b.LogProbs))
}

func (w *worker) Decode(b *engine.Block) error {
	states := make([]int32, b.End-b.First)
	err := w.passes.Decode(b.Bounds, b.LogProbs, states)
	if err == nil {
		w.model.SetPath(w.share.Paths[0], b.First, states)
	}
	return w.blame(b, err)
}

func (w *worker) Sample(b *engine.Block) error {
	draws := make([][]int32, len(w.share.Paths))
	for i := range draws {
		draws[i] = make([]int32, b.End-b.First)
	}
	err := w.passes.Sample(b.Bounds, draws, func(i int) *rand.Rand {
		return b.Key(b.Sequence+i).At(w.share.FirstDraw, engine.ForPaths).Rand()
	})
	if err != nil {
		return w.blame(b, err)
	}
	for i, states := range draws {
		w.model.SetPath(w.share.Paths[i], b.First, states)
	}
	return nil
}

func (w *worker) Save(dst engine.State) engine.State { return w.passes.Save(dst) }

func (w *worker) Restore(from engine.State) (engine.State, error) {
	if !w.passes.Restore(from) {
		return nil, engine.ErrForeignState
	}
	return nil, nil
}

func (w *worker) blame(b *engine.Block, err error) error {
	if fault, ok := errors.AsType[*markov.ImpossibleError](err); ok {
		return w.emissions[0].Blame(b, fault)
	}
	return err
}
