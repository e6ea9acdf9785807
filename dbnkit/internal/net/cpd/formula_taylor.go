package cpd

import (
	"fmt"
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/net/law"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
)

// Taylor is a law's log density to the second order in some of its regressors. Its terms are
// the value, the derivative by each of those regressors, and the lower triangle of the Hessian, by rows.
type Taylor struct {
	// Smooth means that the log density has no jump in those regressors.
	Smooth bool
	// HeavyTailed means that the law may take a reading for an outlier.
	HeavyTailed bool
	// Terms gives all the terms, and Gradient those before the Hessian. Trusting is Terms
	// for the normal law of the same centre and scale, if this one is HeavyTailed.
	Terms, Gradient, Trusting func() *formula.Program
	// ByRegressors and ByParams take a seed for each term. They give the derivatives of the seeded
	// sum by those regressors, and by the named numbers in use.
	ByRegressors, ByParams func() *formula.Program
}

// Taylor expands the log density of a named law in the regressors that are marked as hidden.
func (f *Formula) Taylor(hidden []bool) *Taylor {
	key := fmt.Sprint(hidden)
	if known, ok := f.taylors.Load(key); ok {
		return known.(*Taylor)
	}
	var slots []int
	for j, marked := range hidden {
		if marked {
			slots = append(slots, 1+j)
		}
	}
	t := &Taylor{Smooth: f.Law.Support != law.Interval && f.Law.Support != law.Point, HeavyTailed: f.Law == law.StudentT}
	for _, arg := range f.args {
		t.Smooth = t.Smooth && arg.SmoothnessIn(func(slot int) bool { return slices.Contains(slots, slot) }) < formula.Stepped
	}
	expand := func(l *law.Law) []*formula.Expr {
		return taylorTerms(l.LogDensity(formula.Slot(0), f.args[:len(l.Args)]), slots)
	}
	terms := sync.OnceValue(func() []*formula.Expr { return expand(f.Law) })
	count := 1 + len(f.Regressors) + len(f.Discrete) + len(f.Params)
	named := f.differentiated(1, f.uses)[len(f.Regressors):]
	t.Terms = sync.OnceValue(func() *formula.Program { return formula.Compile(terms()...) })
	t.Gradient = sync.OnceValue(func() *formula.Program { return formula.Compile(terms()[:1+len(slots)]...) })
	t.Trusting = sync.OnceValue(func() *formula.Program { return formula.Compile(expand(law.Normal)...) })
	t.ByRegressors = sync.OnceValue(func() *formula.Program { return pullback(terms(), count, slots) })
	t.ByParams = sync.OnceValue(func() *formula.Program { return pullback(terms(), count, named) })
	f.taylors.Store(key, t)
	return t
}

func taylorTerms(value *formula.Expr, slots []int) []*formula.Expr {
	terms := []*formula.Expr{value}
	for _, slot := range slots {
		terms = append(terms, value.Derivative(slot))
	}
	for i := range slots {
		for _, slot := range slots[:i+1] {
			terms = append(terms, terms[1+i].Derivative(slot))
		}
	}
	return terms
}

// Expand fills a column for each output of a Taylor's program, at some points. y has one value or
// one a point. seeds has a column for each term, if the program takes them. Faults come out as NaN.
func (m *FormulaMachine) Expand(p *formula.Program, dst [][]float64, y []float64, at *Points, seeds ...[]float64) {
	m.run(p, dst, y, at, seeds...)
}
