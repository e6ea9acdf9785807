package cpd

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/adjoint"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Linearization has the shapes of what Linearize fills. It holds those, or the derivatives by them.
type Linearization struct{ Mean, Weights, Cov []float64 }

// NewLinearization returns zeros.
func NewLinearization(shape *Shape) Linearization {
	dim := len(shape.Columns)
	return Linearization{make([]float64, dim), make([]float64, dim*len(shape.Regressors)), make([]float64, dim*dim)}
}

// Clear sets it to 0.
func (l Linearization) Clear() {
	clear(l.Mean)
	clear(l.Weights)
	clear(l.Cov)
}

// Reversible is a Linearizer that can go back from the derivatives by its results.
type Reversible interface {
	Linearizer
	// Rebind makes it serve the same distribution with other numbers.
	Rebind(d CPD)
	// Back adds what the derivatives by Linearize's results come to: to byX those by the
	// regressors, and to score those of a Tunable, or those by each named number that a Parametric uses.
	Back(score, byX []float64, by Linearization, c int, x []float64)
}

// NewReversible returns working space for one goroutine.
func NewReversible(d Linearizable) Reversible {
	if g, ok := d.(*Gaussian); ok {
		return &gaussianLinearizer{g}
	}
	return d.NewLinearizer().(Reversible)
}

// Correlated reports whether a distribution may give its columns correlated noise.
func Correlated(d CPD) bool {
	switch d := d.(type) {
	case *Gaussian:
		return len(d.Columns) > 1 && slices.ContainsFunc(d.Normals, func(n Normal) bool { return n.Cov != nil })
	case *ARMA:
		return len(d.Columns) > 1
	case *Varying:
		return len(d.Columns) > 1 && (len(d.terms.Cov) > 0 || d.continuous())
	}
	return false
}

type gaussianLinearizer struct{ *Gaussian }

func (g *gaussianLinearizer) Rebind(d CPD) {
	if next, ok := d.(*Gaussian); ok { // a Repeat has no numbers to change
		g.Gaussian = next
	}
}

func (g *gaussianLinearizer) Back(score, byX []float64, by Linearization, c int, x []float64) {
	n, dim := &g.Normals[c], len(g.Columns)
	n.backMean(byX, by.Mean)
	if score == nil {
		return
	}
	l := layout{dim: dim, regressors: len(x)}
	score = score[c*(len(score)/g.Cases):]
	floats.Add(score[dim:][:len(by.Weights)], by.Weights)
	for i, byMean := range by.Mean {
		score[i] += byMean
		floats.AddScaled(score[dim+i*len(x):][:len(x)], byMean, x)
		score[l.cell(i, i)] += by.Cov[i*(dim+1)]
		for j := 0; n.Cov != nil && j < i; j++ {
			score[l.cell(i, j)] += by.Cov[i*dim+j] + by.Cov[j*dim+i]
		}
	}
}

// backMean adds to byX what the derivatives by MeanAt come to.
func (n *Normal) backMean(byX, byMean []float64) {
	for i, by := range byMean {
		floats.AddScaled(byX, by, n.Weights[i*len(byX):][:len(byX)])
	}
}

// pullback is a program from some slots, and then a seed for each of some outputs, to the derivatives by those slots that are wanted.
func pullback(outputs []*formula.Expr, slots int, wanted []int) *formula.Program {
	seeds := make([]*formula.Expr, len(outputs))
	for i := range seeds {
		seeds[i] = formula.Slot(slots + i)
	}
	all := formula.Pullback(outputs, seeds, slots)
	derivatives := make([]*formula.Expr, len(wanted))
	for k, slot := range wanted {
		derivatives[k] = all[slot]
	}
	return formula.Compile(derivatives...)
}

// differentiated lists the slots of the regressors and of the named numbers in use, given that of the first regressor.
func (s *Shape) differentiated(first int, uses []int) []int {
	var slots []int
	for j := range s.Regressors {
		slots = append(slots, first+j)
	}
	for _, i := range uses {
		slots = append(slots, first+len(s.Regressors)+len(s.Discrete)+i)
	}
	return slots
}

// reverser runs a pullback by the regressors and the named numbers in use.
type reverser struct {
	machine        *formula.Machine
	slots, results []float64
}

func (r *reverser) add(score, byX []float64) {
	r.results = simd.Resize(r.results, len(byX)+len(score))
	r.machine.At(r.results, r.slots)
	floats.Add(byX, r.results[:len(byX)])
	floats.Add(score, r.results[len(byX):])
}

func (l *formulaLinearizer) Rebind(d CPD) {
	l.Formula = d.(LawFormula).Formula
	copy(l.slots[len(l.slots)-len(l.params):], l.params)
}

func (l *formulaLinearizer) Back(score, byX []float64, by Linearization, c int, x []float64) {
	r := &l.reverser
	if r.machine == nil {
		r.machine = l.linearBack().NewMachine()
	}
	l.place(c, x)
	r.slots = append(append(append(r.slots[:0], l.slots...), by.Mean[0], by.Cov[0]), by.Weights...)
	r.add(score, byX)
}

func (m *varyingMachine) Rebind(d CPD) {
	m.Varying = d.(*Varying)
	for i := range m.Params {
		m.slots[len(m.slots)-len(m.Params)+i] = m.Params[i].Value
	}
}

func (m *varyingMachine) Back(score, byX []float64, by Linearization, c int, x []float64) {
	if m.settle(c, x) != nil {
		return // Linearize has reported it
	}
	r, dim := &m.reverser, len(m.Columns)
	if r.machine == nil {
		r.machine = m.back().NewMachine()
	}
	m.normal.backMean(byX, by.Mean)
	// The derivatives by the entries follow the slots, with room for all the means and a whole covariance.
	r.slots = append(append(r.slots[:0], m.slots...), by.Mean...)
	for i, byMean := range by.Mean {
		for j, regressor := range x[:m.Listed] {
			r.slots = append(r.slots, by.Weights[i*len(x)+j]+byMean*regressor)
		}
	}
	r.slots = append(r.slots, by.Cov...)
	if m.flow != nil {
		m.backFlow(r.slots[len(m.slots):], dim)
	}
	r.add(score, byX)
}

func (m *varyingMachine) backFlow(seeds []float64, dim int) {
	if m.flowBack == nil {
		m.flowBack = adjoint.NewFlow(dim)
	}
	offset := m.residuals
	clear(offset[copy(offset, m.values[:m.weightsAt]):])
	by := adjoint.Linear{Offset: seeds[:dim], Weights: seeds[dim:][:dim*m.Listed], Cov: seeds[dim+dim*m.Listed:]}
	m.flowBack.Back(by, adjoint.Linear{Offset: offset, Weights: m.values[m.weightsAt:m.noiseAt], Cov: m.noise}, m.elapsed)
}

// whole returns the entries' expressions as a whole mean, the listed weights and a whole covariance.
func (v *Varying) whole() (mean, weights, cov []*formula.Expr) {
	dim := len(v.Columns)
	zeros := slices.Repeat([]*formula.Expr{formula.Number(0)}, dim*dim)
	mean = slices.Clone(zeros[:dim])
	rest := v.expressions[copy(mean, v.expressions[:len(v.terms.Mean)]):]
	weights, cov = rest[:dim*v.Listed], rest[dim*v.Listed:]
	if len(cov) < dim*dim {
		for i, variance := range cov {
			zeros[i*(dim+1)] = variance
		}
		cov = zeros
	}
	return mean, weights, cov
}

func (v *Varying) compileBack() *formula.Program {
	slots := len(v.Regressors) + len(v.Discrete) + len(v.Params)
	return pullback(slices.Concat(v.whole()), slots, v.differentiated(0, v.uses))
}

// Accumulate adds the score of the columns that are present.
func (m *varyingMachine) Accumulate(stats Stats, batch Batch, weights []float64) {
	if !anyFree(m.uses, m.Params) {
		return
	}
	stride, dim, regressors := simd.Pad(m.Cases), len(m.Columns), len(m.Regressors)
	by, byX := NewLinearization(&m.Shape), make([]float64, regressors)
	for c := range m.Cases {
		for step := range batch.Steps {
			x, y := batch.Regressors[step*regressors:][:regressors], batch.Values[step*dim:][:dim]
			weight := weights[step*stride+c]
			if weight == 0 || allMissing(y) {
				continue
			}
			if _, err := m.logDensity(c, x, y); err == nil {
				m.view.backLogDensity(by, m.residuals, weight)
				m.Back(stats.Score, byX, by, c, x)
			}
		}
	}
}

// backLogDensity sets the derivatives of weight times logDensity: with precision Λ and
// α = Λ·residual, they are α for the mean and (α·αᵀ - Λ)/2 for the covariance.
func (p *partial) backLogDensity(by Linearization, residual []float64, weight float64) {
	by.Clear()
	dim := len(by.Mean)
	for a := range p.present {
		z := p.standardize(a, residual)
		for b, i := range p.present[:a+1] {
			by.Mean[i] += p.whitening(a, b) * z
			for c, j := range p.present[:a+1] {
				by.Cov[i*dim+j] -= p.whitening(a, b) * p.whitening(a, c)
			}
		}
	}
	for i, alpha := range by.Mean {
		floats.AddScaled(by.Cov[i*dim:][:dim], alpha, by.Mean)
	}
	floats.Scale(weight, by.Mean)
	floats.Scale(weight/2, by.Cov)
}
