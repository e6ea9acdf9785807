package particle

import (
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/points"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
)

// generation is a copy of the filter after one step.
type generation struct {
	slice     int
	values    [][]float64
	weights   []float64
	ancestors []int32 // empty if each particle kept its place
}

func (g *generation) copyOf(f *filter, wanted []bool) {
	g.slice, g.weights, g.ancestors = f.slice-1, append(g.weights[:0], f.normalise()...), g.ancestors[:0]
	if f.resampled {
		g.ancestors = append(g.ancestors, f.ancestors...)
	}
	g.values = points.Columns(g.values, len(f.values), 0)
	for i, column := range f.values {
		if !wanted[i] {
			column = column[:1]
		}
		g.values[i] = append(g.values[i], column...)
	}
}

// wanted marks the columns that a way back reads: the oldest lags serve only to report a leaf.
func (p *particles) wanted(reported []int) []bool {
	marks := slices.Repeat([]bool{true}, p.columns)
	if !slices.ContainsFunc(reported, func(node int) bool { return p.leaf[node] }) {
		for variable, depth := range p.depth {
			if depth > 0 {
				clear(marks[p.first[variable]+depth*p.width[variable]:][:p.width[variable]])
			}
		}
	}
	return marks
}

// checkpoints returns the steps from one saved state to the next, and the numbers held in all.
func (p *particles) checkpoints(steps int) (span, total int) {
	const keptCells = 1 << 21
	cells := p.n * (p.columns + 2)
	span = min(steps, max(keptCells/cells, int(math.Sqrt(float64(steps)))))
	return span, cells * (span + steps/span)
}

// walkBack draws count paths, and visits each step from the last to the first.
func (f *filter) walkBack(first, end, count int, reported []int, visit func(p *paths, step int) error) error {
	steps := end - first
	span, total := f.checkpoints(steps)
	if total > 2*maxCells {
		return fmt.Errorf("smoothing %d steps with %d particles needs %.1f GiB, and the limit is 4; use fewer Particles", steps, f.n, float64(total)/(1<<27))
	}
	f.watched = f.watched[:0]
	wanted := f.wanted(reported)
	p := f.startPaths(count, span)
	kept, marks := p.kept, make([]engine.State, (steps+span-1)/span)
	forward := func(piece int, keep bool) error {
		for step := first + piece*span; step < min(end, first+(piece+1)*span); step++ {
			if _, err := f.advance(step); err != nil {
				return err
			}
			if keep {
				kept[(step-first)%span].copyOf(f, wanted)
			}
			if err := f.Task.Err(); err != nil {
				return err
			}
		}
		return nil
	}
	for piece := range marks {
		if f.slice > 0 {
			marks[piece] = f.save()
		}
		if err := forward(piece, piece == len(marks)-1); err != nil {
			return err
		}
	}
	moveShare := f.overBlocks(p.spans, p.move)
	for step := end - 1; step >= first; step-- {
		var err error
		if piece := (step - first) / span; (step-first)%span == span-1 && piece < len(marks)-1 {
			f.start(f.sequence)
			if f.restore(marks[piece]) != nil {
				return errForeignState
			}
			err = forward(piece, true)
		}
		if err == nil {
			err = p.stepBack(step, &kept[(step-first)%span], moveShare, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *filter) smooth(first, end int, out *engine.Output, ess []float64) error {
	f.watch(out)
	equal := slices.Repeat([]float64{1 / float64(f.n)}, f.n)
	return f.walkBack(first, end, f.n, out.Nodes, func(p *paths, step int) error {
		if ess != nil {
			ess[step] = p.effective
		}
		return f.summarise(out, step, p.here.slice, p.later[0], equal)
	})
}

// fewestPaths are walked back, since a collapse shows only among enough of them.
const fewestPaths = 512

func (f *filter) samplePaths(first, end int, draws []*engine.Output) error {
	var row []float64
	return f.walkBack(first, end, max(len(draws), min(f.n, fewestPaths)), draws[0].Nodes, func(p *paths, step int) error {
		for j, out := range draws {
			for i, node := range out.Nodes {
				row = row[:0]
				for _, column := range f.of(p.later[0], node, 0) {
					row = append(row, cpd.Cell(column, j))
				}
				out.Write(i, step, step+1, row, len(row))
			}
		}
		return nil
	})
}
