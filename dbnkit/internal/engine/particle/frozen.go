package particle

import (
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/formula"
	"github.com/dbnkit/dbn/dbnkit/internal/law"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
)

// frozen marks the columns that no noise reaches after the first steps, such as a
// static node's. Resampling thins out their values while the weights look healthy.
func (p *particles) frozen() []bool {
	marks, sources := make([]bool, p.columns), make([][]int, p.columns)
	for node, v := range p.Net.Nodes() {
		// A count has few values without having lost any.
		if start := cpd.AsFormula(p.Net.Families[v.Families[0]].CPD); v.Observed || start != nil && start.Law != nil && start.Law.Support == law.Counts {
			continue
		}
		for j := range v.Columns {
			sources[p.first[node]+j], marks[p.first[node]+j] = p.sources(&p.Net.Families[v.Families[len(v.Families)-1]], j)
		}
	}
	for changed := true; changed; {
		changed = false
		for column := range marks {
			if marks[column] && slices.ContainsFunc(sources[column], func(source int) bool { return !marks[source] }) {
				marks[column], changed = false, true
			}
		}
	}
	return marks
}

// sources returns the hidden columns that a family's column j reads, if it adds no noise to them.
func (p *particles) sources(f *model.Family, j int) (columns []int, noiseless bool) {
	reads, regressors := func(int) bool { return true }, len(f.Shape.Regressors)
	if g, ok := f.CPD.(*cpd.Gaussian); ok {
		noiseless = !slices.ContainsFunc(g.Normals, func(n cpd.Normal) bool { return n.Covariance(j, j) != 0 })
		reads = func(i int) bool {
			return slices.ContainsFunc(g.Normals, func(n cpd.Normal) bool { return n.Weights[j*regressors+i] != 0 })
		}
	} else if d := cpd.AsFormula(f.CPD); d != nil && d.Law == law.Normal {
		unknown := slices.Repeat([]*formula.Expr{formula.Slot(0)}, regressors+len(f.Discrete))
		sd, constant := d.Arguments(unknown[:regressors], unknown[regressors:])[1].Constant()
		noiseless = constant && sd == 0
	} else {
		noiseless = d != nil && d.Law == law.Deterministic
	}
	i := 0
	for _, parent := range f.Continuous {
		for k := range p.width[parent.Variable] {
			if v := &p.Net.Variables[parent.Variable]; noiseless && !v.Input && !v.Observed && reads(i) {
				columns = append(columns, p.first[parent.Variable]+k)
			}
			i++
		}
	}
	return columns, noiseless && len(columns) > 0
}

// checkThinning fails if resampling has left a frozen column too few values. A
// column that the model itself brought to one value is sound.
func (f *filter) checkThinning(name string, before, after []float64) error {
	if left := distinct(after); f.checkCollapse(left) != nil && f.checkCollapse(distinct(before)) == nil {
		return fmt.Errorf("the particles have collapsed: %q has no noise, so its values are never drawn again, and an effective %.2g of %d are left; "+
			"give it some noise, make it a parameter, or use more Particles", name, left, f.n)
	}
	return nil
}

// distinct returns the effective number of different values, where copies are neighbours.
func distinct(column []float64) float64 {
	squares, first := 0, 0
	for i := 1; i <= len(column); i++ {
		if i == len(column) || column[i] != column[first] {
			squares, first = squares+(i-first)*(i-first), i
		}
	}
	return float64(len(column)*len(column)) / float64(squares)
}
