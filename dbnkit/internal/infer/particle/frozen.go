package particle

import (
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/law"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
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
		f := &p.Net.Families[v.Families[len(v.Families)-1]]
		noisy, reads := dependence(f)
		for j := range noisy {
			column := p.first[node] + j
			sources[column] = p.hiddenAmong(f, reads[j*len(f.Shape.Regressors):])
			marks[column] = !noisy[j] && len(sources[column]) > 0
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

// dependence says which columns of a family add noise, and which regressors each reads
// (columns×regressors). It returns nothing for a family that always adds noise.
func dependence(f *network.Family) (noisy, reads []bool) {
	dim, regressors := len(f.Shape.Columns), len(f.Shape.Regressors)
	if d := cpd.AsFormula(f.CPD); d != nil {
		noiseless := d.Law == law.Deterministic
		if d.Law == law.Normal {
			unknown := slices.Repeat([]*formula.Expr{formula.Slot(0)}, regressors+len(f.Discrete))
			sd, constant := d.Arguments(unknown[:regressors], unknown[regressors:])[1].Constant()
			noiseless = constant && sd == 0
		}
		return []bool{!noiseless}, slices.Repeat([]bool{true}, regressors)
	}
	d, ok := f.CPD.(cpd.Linearizable)
	if !ok {
		return nil, nil
	}
	// Entries may be formulas. One that is 0 at this value is taken to be 0 at all.
	const ordinary = 0.7548776662
	x := slices.Repeat([]float64{ordinary}, regressors)
	mean := make([]float64, dim)
	weights := make([]float64, dim*regressors)
	cov := make([]float64, dim*dim)
	noisy, reads = make([]bool, dim), make([]bool, len(weights))
	linearizer := d.NewLinearizer()
	for c := 0; c < f.Shape.Cases && slices.Contains(noisy, false); c++ {
		if linearizer.Linearize(mean, weights, cov, c, x) != nil {
			return nil, nil
		}
		for j := range noisy {
			noisy[j] = noisy[j] || cov[j*dim+j] != 0
		}
		for i, weight := range weights {
			reads[i] = reads[i] || weight != 0
		}
	}
	return noisy, reads
}

// hiddenAmong returns the columns of the marked regressors that are hidden.
func (p *particles) hiddenAmong(f *network.Family, marked []bool) (columns []int) {
	for _, parent := range f.Continuous {
		for k := range p.width[parent.Variable] {
			if v := &p.Net.Variables[parent.Variable]; marked[k] && !v.Input && !v.Observed {
				columns = append(columns, p.first[parent.Variable]+k)
			}
		}
		marked = marked[p.width[parent.Variable]:]
	}
	return columns
}

// checkThinning fails if resampling has left a frozen column too few values. A
// column that the model itself brought to one value is sound.
func (f *filter) checkThinning(name string, before, after []float64) error {
	if left := distinct(after); f.checkCollapse(left) != nil && f.checkCollapse(distinct(before)) == nil {
		return fmt.Errorf("%w: %q has no noise, so its values are never drawn again, and an effective %.2g of %d are left; "+
			"give it some noise, make it a parameter, or use more Particles", resample.ErrCollapsed, name, left, f.n)
	}
	return nil
}

// distinct returns the effective sample size of different values, where copies are neighbours.
func distinct(column []float64) float64 {
	squares, first := 0, 0
	for i := 1; i <= len(column); i++ {
		if i == len(column) || column[i] != column[first] {
			squares, first = squares+(i-first)*(i-first), i
		}
	}
	return float64(len(column)*len(column)) / float64(squares)
}
