package particle

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/points"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/law"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// joint evaluates the density that Decode maximises, over one sequence.
type joint struct {
	*workspace
	origin, steps int
	// slot is each node's first place in a bundle, or -1.
	slot  []int
	slots int
	fates evidence.Fates
	// reach is how many steps after the next one still depend on a step's values.
	reach int
}

// batch is the latest values of some paths, and their log densities so far.
type batch struct {
	values [][]float64
	logs   []float64
}

// readyToDecode finds the families that only compute a value, and refuses those that have no density.
func (p *particles) readyToDecode() error {
	p.computed = make([]bool, len(p.Net.Families))
	for i := range p.Net.Families {
		f := &p.Net.Families[i]
		v := &p.Net.Variables[f.Node]
		p.leaf[f.Node] = p.leaf[f.Node] && v.Observed
		if v.Discrete() || f.Carried || p.leaf[f.Node] || p.Data.Series[f.Node].Complete {
			continue
		}
		noisy, _ := dependence(f)
		p.computed[i] = noisy != nil && !slices.Contains(noisy, true)
		if p.computed[i] {
			continue
		}
		if d := cpd.AsFormula(f.CPD); d != nil {
			if !d.HasDensity() {
				return engine.Unsuited("%s has no LogDensity, so its paths cannot be compared", f.Title)
			}
		} else if _, err := f.CPD.NewEvaluator(); err != nil || slices.Contains(noisy, false) {
			return engine.Unsuited("%s has noise in only some directions, so its paths cannot be spliced; give it a little in all", f.Title)
		}
	}
	return nil
}

func (f *filter) newJoint(first, end int) *joint {
	j := &joint{workspace: f.workspaces[0], origin: first, steps: end - first}
	for node, v := range f.Net.Nodes() {
		j.slot = append(j.slot, -1)
		if f.Data.Series[node].Complete {
			continue
		}
		j.slot[node], j.slots, j.reach = j.slots, j.slots+f.width[node], max(j.reach, min(mostAhead, f.depth[node]-1))
		if f.depth[node] > 0 && f.computed[v.Families[len(v.Families)-1]] {
			j.reach = max(j.reach, computedAhead) // it hands on what it was computed from
		}
	}
	j.fates.Find(f.Net, f.Data, evidence.Span{First: first, End: end})
	return j
}

func (j *joint) eachSlot(visit func(node, column, slot int)) {
	for node, slot := range j.slot {
		for column := 0; slot >= 0 && column < j.width[node]; column++ {
			visit(node, column, slot+column)
		}
	}
}

// isSmooth reports whether every number between two values of a node is a value too.
func (j *joint) isSmooth(node int) bool {
	v := &j.Net.Variables[node]
	return !v.Discrete() && !slices.ContainsFunc(v.Families, func(family int) bool {
		d := cpd.AsFormula(j.Net.Families[family].CPD)
		return d != nil && (d.Law == nil || d.Law.Support == law.Counts)
	})
}

// extend takes a batch through a slice, in which its i-th member has the values of path which[i] of b.
func (j *joint) extend(c *batch, slice int, b *bundle, which []int32) error {
	j.step, j.gains = j.origin+slice, simd.Resize(j.gains, len(which))
	for variable := range j.Net.Variables {
		j.age(c.values, variable)
	}
	for _, node := range j.Net.Order(slice) {
		family, own := j.Net.FamilyAt(node, slice), j.of(c.values, node, 0)
		counted, absent := j.fates.Of(node, slice) != evidence.Barren, !slices.ContainsFunc(own, present)
		if !counted && absent && j.soft(node) == nil {
			continue
		}
		for i := range own {
			if counted && points.Missing(own[i]) {
				own[i] = pick(own[i], b.at(slice, j.slot[node]+i), which)
			}
		}
		k, compute := j.kernel(family), j.computed[family] && absent
		err := j.weigh(k, own, j.among(c.values, family, len(which)), compute)
		if err != nil && bury(c.values, c.logs) {
			err = j.weigh(k, own, j.among(c.values, family, len(which)), compute)
		}
		if err != nil {
			return &evidence.StepError{Step: j.step, Err: j.blame(k, err)}
		}
		simd.Add(c.logs, c.logs, j.gains)
	}
	return j.Task.Err()
}

func present(column []float64) bool { return !points.Missing(column) }

// weigh leaves in gains the log density of a node's values and of its soft evidence.
func (j *joint) weigh(k *points.Kernel, own [][]float64, at *cpd.Points, compute bool) error {
	soft := j.soft(k.Node)
	switch {
	case compute:
		clear(j.gains)
		return k.Draw(own, nil, at, j.random)
	case soft != nil && points.Missing(own[0]):
		j.byState, j.more = points.Columns(j.byState, len(soft), at.N), simd.Resize(j.more, at.N)
		if err := k.LogProbs(j.byState, at); err != nil {
			return err
		}
		for s, logs := range j.byState {
			floats.AddConst(math.Log(soft[s]), logs)
		}
		k.Choose(j.more, j.gains, j.byState, j.random)
		return nil
	}
	err := k.LogMass(j.gains, own, at)
	for i := 0; soft != nil && i < at.N; i++ {
		j.gains[i] += math.Log(soft[int(cpd.Cell(own[0], i))])
	}
	return err
}

func hasDensity(f *network.Family) bool {
	d := cpd.AsFormula(f.CPD)
	return d == nil || d.HasDensity()
}
