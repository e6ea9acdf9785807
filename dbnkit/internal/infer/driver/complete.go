package driver

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// bestPath stands in the place of a draw's number for the path of Decode.
const bestPath = -1

var errUnsettled = errors.New("it is missing where its distribution is diffuse, so any value would be arbitrary")

// complete fills what the engine summed out, parents first, if a reported node has any of it.
// A draw is drawn given its parents and its own evidence. The best path gets the most
// probable state, or the mean.
func (r *Run) complete(path engine.Path, reported []int, draw int) error {
	gapped := gappedNodes(path)
	if !slices.ContainsFunc(reported, func(node int) bool { return gapped[node] }) {
		return nil
	}
	return r.fillGaps(path, gapped, draw)
}

func gappedNodes(path engine.Path) []bool {
	gapped := make([]bool, len(path))
	for node, s := range path {
		gapped[node] = s.Open && (slices.Contains(s.States, -1) || floats.HasNaN(s.Values))
	}
	return gapped
}

func (r *Run) fillGaps(path engine.Path, gapped []bool, draw int) error {
	c := completer{Network: r.Net, filled: r.asData(path)}
	pace := task.Pace{Task: r.Task}
	for sequence, end := range r.Data.Bounds[1:] {
		if draw != bestPath {
			c.rng = r.key(sequence).At(draw, engine.ForCompletion).Rand()
		}
		for first, step := r.Data.Bounds[sequence], r.Data.Bounds[sequence]; step < end; step++ {
			for _, node := range r.Net.Order(step - first) {
				if !gapped[node] || c.filled.Known(r.Net, node, step) {
					continue
				}
				f := &r.Net.Families[r.Net.FamilyAt(node, step-first)]
				if err := task.Guard(func() error { return c.fill(f, step) }); err != nil {
					return &evidence.StepError{Step: step, Err: r.Net.Blame(f, err)}
				}
			}
			if err := pace.Tick(0, 100*float64(len(path))); err != nil {
				return err
			}
		}
	}
	return nil
}

type completer struct {
	*network.Network
	filled              *evidence.Data
	rng                 *rand.Rand // nil for the best path
	regressors, scratch []float64
}

func (c *completer) fill(f *network.Family, step int) error {
	if _, diffuse := f.CPD.(*cpd.Diffuse); diffuse {
		return errUnsettled
	}
	series, parents := &c.filled.Series[f.Node], c.filled.Case(c.Network, f, step)
	c.regressors = c.filled.Regressors(c.regressors[:0], c.Network, f, step)
	if f.Shape.States != nil {
		series.States[step] = int32(c.state(f, parents, step))
		return nil
	}
	dim := len(f.Shape.Columns)
	y := series.Values[step*dim:][:dim]
	if c.rng != nil {
		cpd.SampleMissing(y, f.CPD, parents, c.regressors, c.rng)
		return nil
	}
	if formula := cpd.AsFormula(f.CPD); formula != nil && formula.Law == nil {
		y[0] = c.meanOfDraws(f, parents, step)
		return nil
	}
	c.scratch = simd.Resize(c.scratch, 2*dim)
	f.CPD.(cpd.Continuous).Complete(c.scratch[:dim], c.scratch[dim:], parents, c.regressors, y)
	copy(y, c.scratch)
	return nil
}

func (c *completer) state(f *network.Family, parents, step int) int {
	c.scratch = simd.Resize(c.scratch, len(f.Shape.States))
	probs := c.scratch
	f.CPD.(cpd.Discrete).Probs(probs, parents, c.regressors)
	if soft := (cpd.Batch{Soft: c.filled.Series[f.Node].Soft}).SoftRow(step, len(probs)); soft != nil {
		cpd.Soften(probs, soft)
	}
	if c.rng == nil {
		return floats.MaxIdx(probs)
	}
	return resample.Draw(probs, c.rng.Float64()*floats.Sum(probs))
}

// meanOfDraws estimates the mean of a distribution that is given as Go functions.
func (c *completer) meanOfDraws(f *network.Family, parents, step int) float64 {
	const draws = 1024
	c.scratch = simd.Resize(c.scratch, draws)
	rng := task.Key(step).Rand()
	for i := range draws {
		f.CPD.Sample(c.scratch[i:i+1], parents, c.regressors, rng)
	}
	return stat.Mean(c.scratch, nil)
}
