package junction

import (
	"cmp"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/chain"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/markov"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// jointEmissions is the joint chain's side of one goroutine.
type jointEmissions struct {
	*joint
	factor.Sink
	rows, moves []float64
}

// NewEmissions implements chain.Model.
func (j *joint) NewEmissions() chain.Emissions {
	return &jointEmissions{joint: j, Sink: factor.Sink{Reader: j.NewReader()}}
}

// Blame leaves it to elimination to name the node whose evidence is impossible.
func (e *jointEmissions) Blame(b *engine.Block, fault *markov.ImpossibleError) error {
	return cmp.Or(e.firstFault(opening, b.Bounds), error(fault))
}

// Begin meets now the only fault that the reader can have, since LogLikelihoods cannot report one.
func (e *jointEmissions) Begin(out *engine.Output, stats network.Stats) error {
	e.Out, e.Stats = out, stats
	if stats != nil {
		e.moves = simd.Zeros(e.moves, len(e.to))
	}
	for slice := range e.stages {
		for _, f := range slice.Factors {
			if err := e.Check(f); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *jointEmissions) LogLikelihoods(dst []float64, first, end int) {
	simd.Fill(dst, simd.Never)
	for row := range slices.Chunk(dst, e.stride) {
		clear(row[:e.size])
	}
	_ = e.joint.Runs(first, end, func(slice *factor.Slice, from, to int) error {
		for _, f := range slice.Factors {
			if f.Constant != nil {
				continue
			}
			e.rows = simd.Resize(e.rows, (to-from)*f.Stride)
			_ = e.Logs(e.rows, f, from, to)
			cells := e.cells[f]
			for t := range to - from {
				row, logs := dst[(from-first+t)*e.stride:][:len(cells)], e.rows[t*f.Stride:]
				for state, cell := range cells {
					row[state] += logs[cell]
				}
			}
		}
		return nil
	})
}

// sum adds the posterior of each joint state to its cell, in a row for each step.
func (e *jointEmissions) sum(b *markov.Block, first, end int, cells []int32, stride int) []float64 {
	e.rows = simd.Resize(e.rows, (end-first)*stride)
	clear(e.rows)
	for t := range end - first {
		row, posterior := e.rows[t*stride:], b.Posterior[(first-b.First+t)*b.Stride:][:len(cells)]
		for state, cell := range cells {
			row[cell] += posterior[state]
		}
	}
	return e.rows
}

func (e *jointEmissions) Visit(b *markov.Block) {
	if e.Out != nil && e.Out.Logliks != nil {
		b.AddLogliks(e.Out.Logliks[b.First:b.End])
	}
	if e.Stats != nil {
		b.CountTransitions(e.moves)
		e.visitFactors(b, b.First, b.End)
		return
	}
	e.Out.Wanted(e.joint.Data.Bounds, b.First, b.End, func(first, end int) {
		for i, node := range e.Out.Nodes {
			if k := slices.Index(e.nodes, node); k >= 0 {
				e.Out.Write(i, first, end, e.sum(b, first, end, e.stateOf[k], e.sizes[k]), e.sizes[k])
			}
		}
		e.visitFactors(b, first, end)
	})
}

// visitFactors delivers the factors whose scope lies within one step.
func (e *jointEmissions) visitFactors(b *markov.Block, first, end int) {
	_ = e.joint.Runs(first, end, func(slice *factor.Slice, from, to int) error {
		for _, f := range slice.Factors {
			if (f.Kind == factor.Emission || e.Stats != nil && slice == e.opening) && e.Wants(f) {
				_ = e.Take(f, from, to, e.sum(b, from, to, e.cells[f], f.Stride))
			}
		}
		return nil
	})
}

// Finish turns the expected moves between joint states into each table's counts.
func (e *jointEmissions) Finish() {
	if e.Stats == nil {
		return
	}
	for _, node := range e.nodes {
		f := e.next.Factors[e.next.Own(node)]
		table := make([]float64, f.Stride)
		cells := e.cells[f]
		before := e.before[f]
		for entry, moves := range e.moves {
			table[before[e.from[entry]]+cells[e.to[entry]]] += moves
		}
		_ = e.AccumulateConstant(e.Stats, f, table)
	}
}
