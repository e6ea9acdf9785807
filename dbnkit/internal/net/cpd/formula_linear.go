package cpd

import (
	"errors"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/law"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
)

// LawFormula is a Formula with a named law. Unlike Go functions, it has exact derivatives.
type LawFormula struct{ *Formula }

// linearForm is the moments of a law and the mean's derivative by each regressor.
type linearForm struct {
	mean, variance   *formula.Expr
	gradient         []*formula.Expr
	moments, derived *formula.Program // derived has the gradient after the moments
}

func (c *formulaCode) linearize(regressors int) *linearForm {
	l := &linearForm{}
	l.mean, l.variance = c.Law.Moments(c.args)
	for i := range regressors {
		l.gradient = append(l.gradient, l.mean.Derivative(1+i))
	}
	l.moments, l.derived = c.moments(), formula.Compile(append([]*formula.Expr{l.mean, l.variance}, l.gradient...)...)
	return l
}

// Form implements Linearizable.
func (f LawFormula) Form(hidden []bool) Form {
	l := f.linear()
	uses := func(e *formula.Expr) []bool {
		used := make([]bool, len(f.Regressors))
		for _, slot := range e.Slots() {
			if slot >= 1 && slot <= len(used) {
				used[slot-1] = true
			}
		}
		return used
	}
	form := Form{Gaussian: f.Law == law.Normal || f.Law == law.Deterministic, Angle: f.Law.Support == law.Circle, InMean: uses(l.mean), InNoise: uses(l.variance)}
	form.Affine = l.mean.Affine(func(slot int) bool { return slot >= 1 && slot <= len(hidden) && hidden[slot-1] })
	form.Steady = form.Affine && !slices.Contains(form.InNoise, true)
	for i, slope := range l.gradient {
		form.Steady = form.Steady && (!hidden[i] || !slices.Contains(uses(slope), true))
	}
	return form
}

type formulaLinearizer struct {
	*FormulaMachine
	moments, derived *formula.Machine
	slots, results   []float64
	reverser         reverser
}

// NewLinearizer implements Linearizable.
func (f LawFormula) NewLinearizer() Linearizer {
	l := f.linear()
	slots := append(make([]float64, 1+len(f.Regressors)+len(f.Discrete)), f.params...)
	return &formulaLinearizer{
		FormulaMachine: f.NewMachine(),
		moments:        l.moments.NewMachine(),
		derived:        l.derived.NewMachine(),
		slots:          slots,
		results:        make([]float64, 2+len(f.Regressors)),
	}
}

// place puts a case and its regressors in the slots.
func (l *formulaLinearizer) place(c int, x []float64) {
	copy(l.slots[1:], x)
	for i, p := range slices.Backward(l.Discrete) {
		l.slots[1+len(x)+i] = float64(c % len(p.States))
		c /= len(p.States)
	}
}

// compileLinearBack goes back from the mean, the variance and the Jacobian.
func (f *Formula) compileLinearBack() *formula.Program {
	l := f.linear()
	slots := 1 + len(f.Regressors) + len(f.Discrete) + len(f.Params)
	return pullback(append([]*formula.Expr{l.mean, l.variance}, l.gradient...), slots, f.differentiated(1, f.uses))
}

func (l *formulaLinearizer) Linearize(mean, weights, cov []float64, c int, x []float64) error {
	variance := l.evaluate(mean, weights, c, x)
	copy(cov, l.results[1:2])
	if !(math.Abs(mean[0])+variance <= math.MaxFloat64) {
		return l.notFinite(c, x)
	}
	return nil
}

func (l *formulaLinearizer) evaluate(mean, weights []float64, c int, x []float64) (variance float64) {
	l.place(c, x)
	if weights == nil {
		l.moments.At(l.results, l.slots)
	} else {
		l.derived.At(l.results, l.slots)
		copy(weights, l.results[2:])
	}
	mean[0] = l.results[0]
	return l.results[1]
}

func (l *formulaLinearizer) notFinite(c int, x []float64) error {
	return l.explain(l.point(c, x), 0, errors.New("its mean or its variance is not finite"))
}
