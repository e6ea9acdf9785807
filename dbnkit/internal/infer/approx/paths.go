package approx

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// viterbi fills path with the cell of each site on the best path. Ties take the first state.
func (c *chain) viterbi(path []int32) {
	simd.Fill(c.ahead, never)
	c.ahead[0] = 0
	for t := range c.steps {
		row := c.row(t)
		simd.Fill(c.next, never)
		for i, x := range c.site(t) {
			row[i] = x + c.ahead[i/c.size]
			c.next[i%c.states] = max(c.next[i%c.states], row[i])
		}
		copy(c.ahead, c.next)
	}
	state := slices.Index(c.ahead, slices.Max(c.ahead))
	for t := c.steps - 1; t >= 0; t-- {
		row, cell := c.row(t), state
		for i := state; i < len(row); i += c.states {
			if row[i] > row[cell] {
				cell = i
			}
		}
		path[t], state = int32(cell), cell/c.size
	}
}

// Decode starts from the mean field, and gives one chain after another its best path
// given the others, until none changes. The log probability is exact for that path.
func (e *meanField) Decode(out *engine.Output) ([]float64, error) {
	path := e.NewPath()
	logProbs, _, err := e.share(nil, false, func(s *sink) solveSequence {
		f := field{sequence: e.newSequence(s)}
		return func(_, first, end int) (float64, error) {
			if _, err := f.solve(first, end, false); err != nil {
				return 0, err
			}
			if err := f.harden(); err != nil {
				return 0, err
			}
			for node, v := range e.alone {
				for t := range f.steps {
					path[node][first+t] = int32(slices.Index(f.at(v, t), 1))
				}
			}
			return f.expectedLogs(), nil
		}
	})
	if err == nil {
		e.WritePath(out, path, nil)
	}
	return logProbs, err
}

// harden makes every belief certain.
func (f *field) harden() error {
	const mostSweeps = 100 // rounding could make two equally good paths take turns
	cells := make([]int32, f.steps)
	for sweep, changed := 0, true; changed && sweep < mostSweeps; sweep++ {
		changed = false
		for _, b := range f.blocks {
			f.expectSites(b)
			if err := f.advance(&f.chain); err != nil {
				return err
			}
			f.chain.viterbi(cells)
			for _, v := range b.views {
				for t, cell := range cells {
					belief := f.at(v, t)
					changed = changed || belief[v.index[cell]] != 1
					clear(belief)
					belief[v.index[cell]] = 1
				}
			}
		}
	}
	return nil
}

// SamplePaths implements engine.PathSampler. The runs take turns, and each spreads its draws over its sweeps.
func (e *gibbs) SamplePaths(draws []*engine.Output) error {
	const leastApart = 5
	apart := min(e.sweeps, max(leastApart, e.sweeps*runs/max(runs, len(draws))))
	paths := make([]factor.Path, len(draws))
	for i := range paths {
		paths[i] = e.NewPath()
	}
	_, _, err := e.share(nil, false, func(s *sink) solveSequence {
		seq := e.newSequence(s)
		var samplers [runs]sampler
		return func(sequence, first, end int) (float64, error) {
			if err := seq.read(first, end, &samplers[0].chain); err != nil {
				return 0, err
			}
			err := task.Parallel(min(runs, len(draws)), func(run int) error {
				s := &samplers[run]
				s.sequence, s.rng = seq, task.Random(e.Seed, sequence*runs+run)
				err := s.start()
				for d, sweeps := run, e.warmUp+apart; err == nil && d < len(draws); d, sweeps = d+runs, apart {
					for ; err == nil && sweeps > 0; sweeps-- {
						err = s.sweep(func() {})
					}
					for node, v := range e.alone {
						copy(paths[d][node][first:end], s.drawn[v.id])
					}
				}
				return err
			})
			if err != nil {
				return 0, err
			}
			return 0, e.Task.Advance(end - first)
		}
	})
	if err != nil {
		return err
	}
	return task.Parallel(len(draws), func(d int) error {
		e.WritePath(draws[d], paths[d], task.Random(e.Seed, -1-d))
		return nil
	})
}
