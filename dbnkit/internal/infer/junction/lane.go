package junction

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/markov"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// lane is the joint chain's side of one goroutine.
type lane struct {
	*joint
	*request
	reader      *factor.Reader
	rows, moves []float64
}

// checkDensities meets now the only fault that the reader can have, since a lane cannot report one later.
func (l *lane) checkDensities() error {
	for slice := range l.stages {
		for _, f := range slice.Factors {
			if err := l.reader.Check(f); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lane) LogLikelihoods(dst []float64, first, end int) {
	simd.Fill(dst, simd.Never)
	for row := range slices.Chunk(dst, l.stride) {
		clear(row[:l.size])
	}
	_ = l.Runs(first, end, func(slice *factor.Slice, from, to int) error {
		for _, f := range slice.Factors {
			if f.Constant != nil {
				continue
			}
			l.rows = simd.Resize(l.rows, (to-from)*f.Stride)
			_ = l.reader.Logs(l.rows, f, from, to)
			cells := l.cells[f]
			for t := range to - from {
				row, logs := dst[(from-first+t)*l.stride:][:len(cells)], l.rows[t*f.Stride:]
				for state, cell := range cells {
					row[state] += logs[cell]
				}
			}
		}
		return nil
	})
}

// sum adds the posterior of each joint state to its cell, in a row for each step.
func (l *lane) sum(b *markov.Block, first, end int, cells []int32, stride int) []float64 {
	l.rows = simd.Resize(l.rows, (end-first)*stride)
	clear(l.rows)
	for t := range end - first {
		row, posterior := l.rows[t*stride:], b.Posterior[(first-b.First+t)*b.Stride:][:len(cells)]
		for state, cell := range cells {
			row[cell] += posterior[state]
		}
	}
	return l.rows
}

func (l *lane) Visit(b *markov.Block) {
	if l.logliks != nil {
		l.rows = simd.Resize(l.rows, b.End-b.First)
		b.Logliks(l.rows)
		floats.Add(l.logliks[b.First:b.End], l.rows)
	}
	if l.stats != nil {
		if l.moves == nil {
			l.moves = make([]float64, len(l.to))
		}
		b.CountTransitions(l.moves)
		l.visitFactors(b, b.First, b.End)
		return
	}
	l.out.Wanted(l.Data.Bounds, b.First, b.End, func(first, end int) {
		for i, node := range l.out.Nodes {
			if k := slices.Index(l.nodes, node); k >= 0 {
				l.out.Write(i, first, end, l.sum(b, first, end, l.stateOf[k], l.sizes[k]), l.sizes[k])
			}
		}
		l.visitFactors(b, first, end)
	})
}

// visitFactors delivers the factors whose scope lies within one step.
func (l *lane) visitFactors(b *markov.Block, first, end int) {
	_ = l.Runs(first, end, func(slice *factor.Slice, from, to int) error {
		for _, f := range slice.Factors {
			reported := -1
			if f.Kind == factor.Witness && l.out != nil {
				reported = slices.Index(l.out.Nodes, f.Node)
			}
			if reported >= 0 || l.stats != nil && l.Learns(f) && (f.Kind == factor.Witness || slice == l.opening) {
				_ = l.deliver(l.reader, f, reported, from, to, l.sum(b, from, to, l.cells[f], f.Stride))
			}
		}
		return nil
	})
}

// countMoves turns the expected moves between joint states into each table's counts.
func (l *lane) countMoves() {
	for _, node := range l.nodes {
		f := l.next.Factors[l.next.Own(node)]
		table := make([]float64, f.Stride)
		cells := l.cells[f]
		before := l.before[f]
		for entry, moves := range l.moves {
			table[before[l.from[entry]]+cells[l.to[entry]]] += moves
		}
		_ = l.reader.AccumulateConstant(l.stats, f, table)
	}
}
