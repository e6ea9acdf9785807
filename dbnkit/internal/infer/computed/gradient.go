package computed

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/observed"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// differentiator goes back through the recursion, from the derivatives by the computed values.
type differentiator struct {
	*recursion
	scorer   *observed.Scorer
	byValues [][]float64 // by variable
	// by and scores are by family.
	by     []cpd.Linearization
	scores [][]float64
	byX    []float64
}

// NewDifferentiator implements engine.Differentiable. It serves where nothing else is hidden from a child.
func (p part) NewDifferentiator() engine.Differentiator {
	net := p.job.Net
	d := &differentiator{recursion: newRecursion(p.job, p.chosen), byValues: make([][]float64, len(net.Variables))}
	d.by = make([]cpd.Linearization, len(net.Families))
	d.scores = make([][]float64, len(net.Families))
	unknown := func(parent network.Parent) bool { return !d.Data.KnownToChild(net, parent) }
	var others []int
	for family := range net.Families {
		f := &net.Families[family]
		switch {
		case slices.ContainsFunc(f.Parents, unknown):
			return nil
		case p.chosen[f.Node]:
			d.byValues[f.Node] = make([]float64, len(d.Data.Series[f.Node].Values))
			d.by[family] = cpd.NewLinearization(&f.Shape)
		case !slices.Contains(others, f.Node):
			others = append(others, f.Node)
		}
	}
	d.scorer = observed.NewScorer(d.Job, others, d.byValues)
	if d.scorer == nil || !net.Differentiable() {
		return nil
	}
	return d
}

// Differentiate implements engine.Differentiator.
func (d *differentiator) Differentiate(net *network.Network, score *network.Score) (float64, error) {
	if err := d.forward(net); err != nil {
		return 0, err
	}
	for _, by := range d.byValues {
		clear(by)
	}
	loglik, err := d.scorer.Differentiate(net, score)
	if err != nil {
		return 0, err
	}
	for family, rule := range d.rules {
		if rule != nil {
			d.scores[family] = score.Own(net.Families[family].CPD, family, d.scores[family])
		}
	}
	for sequence, end := range d.Data.Bounds[1:] {
		for start, step := d.Data.Bounds[sequence], end-1; step >= start; step-- {
			for _, node := range slices.Backward(d.graph.Order(step - start)) {
				if d.chosen[node] {
					d.back(d.graph.FamilyAt(node, step-start), step)
				}
			}
		}
	}
	for family, own := range d.scores {
		if parametric, ok := net.Families[family].CPD.(cpd.Parametric); ok {
			score.AddNamed(parametric.Uses(), own)
		}
	}
	return loglik, nil
}

func (d *differentiator) back(family, step int) {
	f, by := &d.graph.Families[family], d.by[family]
	copy(by.Mean, d.byValues[f.Node][step*len(by.Mean):])
	d.x = d.Data.Regressors(d.x[:0], d.graph, f, step)
	d.byX = simd.Zeros(d.byX, len(d.x))
	d.rules[family].Back(d.scores[family], d.byX, by, d.Data.Case(d.graph, f, step), d.x)
	byX := d.byX
	for _, p := range f.Continuous {
		dim := len(d.graph.Variables[p.Variable].Columns)
		if d.chosen[p.Variable] {
			floats.Add(d.byValues[p.Variable][(step-p.Lag)*dim:][:dim], byX[:dim])
		}
		byX = byX[dim:]
	}
}
