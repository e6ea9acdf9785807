package chain

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
)

func (c *chain) Decode(out *engine.Output) ([]float64, error) {
	m, err := c.markov(nil)
	if err != nil {
		return nil, err
	}
	path, logProbs, err := m.Decode()
	if err != nil {
		return nil, c.blame(err)
	}
	return logProbs, c.reportPath(out, path, nil)
}

func (c *chain) SamplePaths(draws []*engine.Output) error {
	m, err := c.markov(nil)
	if err != nil {
		return err
	}
	paths, err := m.Sample(len(draws), c.Seed)
	if err != nil {
		return c.blame(err)
	}
	return task.Parallel(len(draws), func(i int) error {
		// Negative pieces are apart from those of the paths.
		return c.reportPath(draws[i], paths[i], func(first int) *rand.Rand { return task.Random(c.Seed, -1-i*c.Data.Steps()-first) })
	})
}

// reportPath writes the path. A missing child is drawn given the path, or
// without random gets its most probable state or its mean.
func (c *chain) reportPath(out *engine.Output, path []int32, random func(first int) *rand.Rand) error {
	return task.Ranges(len(path), max(16, 1<<16/c.stride), func(first, end int) error {
		l := c.blankLane(nil)
		var rng *rand.Rand
		if random != nil {
			rng = random(first)
		}
		for i, node := range out.Nodes {
			v := &c.Net.Variables[node]
			width := max(1, len(v.Columns))
			values := make([]float64, (end-first)*width)
			switch {
			case node == c.state:
				for t, state := range path[first:end] {
					values[t] = float64(state)
				}
			case rng != nil && !v.Discrete():
				l.drawChild(values, node, first, path[first:end], rng)
			default:
				l.childValues(values, node, first, path[first:end], rng)
			}
			out.Write(i, first, end, values, width)
		}
		return nil
	})
}

func (l *lane) childValues(values []float64, node, first int, path []int32, rng *rand.Rand) {
	certain := make([]float64, len(path)*l.stride)
	for t, state := range path {
		certain[t*l.stride+int(state)] = 1
	}
	marginals := l.childMarginals(node, first, first+len(path), certain)
	states := len(l.Net.Variables[node].States)
	for i := range values {
		switch {
		case states == 0:
			values[i] = marginals[2*i]
		case rng != nil:
			values[i] = float64(resample.Draw(marginals[i*states:][:states], rng.Float64()))
		default:
			values[i] = float64(floats.MaxIdx(marginals[i*states:][:states]))
		}
	}
}

func (l *lane) drawChild(values []float64, node, first int, path []int32, rng *rand.Rand) {
	l.Data.Runs(l.Net, node, first, first+len(path), func(family, from, to int) {
		f := &l.Net.Families[family]
		batch := l.batcher.Batch(f, from, to)
		dim := len(f.Shape.Columns)
		regressors := len(f.Shape.Regressors)
		copy(values[(from-first)*dim:], batch.Values)
		for t := from - first; t < to-first; t++ {
			x := batch.Regressors[(t+first-from)*regressors:][:regressors]
			cpd.SampleMissing(values[t*dim:][:dim], f.CPD, int(path[t])%f.Shape.Cases, x, rng)
		}
	})
}
