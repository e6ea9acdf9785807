package formula

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Pullback returns the derivative of Σ seeds[i]·outputs[i] by each of the first
// slots, with the seeds held constant. It is reverse-mode differentiation (Griewank
// and Walther 2008), so all the derivatives together cost a few evaluations. A
// branch that is not taken adds nothing, even where its own derivative is not finite.
func Pullback(outputs, seeds []*Expr, slots int) []*Expr {
	adjoints := map[*Expr]*Expr{}
	add := func(e, part *Expr) {
		if sum, ok := adjoints[e]; ok {
			part = apply("+", sum, part)
		}
		adjoints[e] = part
	}
	for i, e := range outputs {
		add(e, seeds[i])
	}
	derivatives := slices.Repeat([]*Expr{zero}, slots)
	for _, e := range slices.Backward(postorder(outputs)) {
		adjoint, ok := adjoints[e]
		switch {
		case !ok || e.op == "" || adjoint.is(0):
		case e.op == "slot" && e.slot < slots:
			derivatives[e.slot] = apply("+", derivatives[e.slot], adjoint)
		case e.op == "slot":
		case e.op == "if":
			add(e.args[1], chain(adjoint, e.args[0].truth()))
			add(e.args[2], chain(adjoint, apply("!", e.args[0])))
		default:
			for i, partial := range e.partials() {
				add(e.args[i], chain(adjoint, partial))
			}
		}
	}
	return derivatives
}

// postorder lists each subexpression once, after its arguments.
func postorder(outputs []*Expr) []*Expr {
	var order []*Expr
	seen := map[*Expr]bool{}
	var visit func(*Expr)
	visit = func(e *Expr) {
		if seen[e] {
			return
		}
		seen[e] = true
		for _, arg := range e.args {
			visit(arg)
		}
		order = append(order, e)
	}
	for _, e := range outputs {
		visit(e)
	}
	return order
}

// partials returns the derivative of a call by each argument, or nil if it is a step.
func (e *Expr) partials() []*Expr {
	if e.op == "call" {
		slope := Number(math.NaN())
		if e.f.derivative != nil {
			slope = Call(e.f.derivative, nil, e.args[0])
		}
		return []*Expr{slope}
	}
	var list []*Expr
	for _, partial := range partials()[e.f] {
		list = append(list, partial(e.args[0], e.args[len(e.args)-1], e))
	}
	return list
}

// chain multiplies an adjoint by a partial derivative.
func chain(adjoint, partial *Expr) *Expr {
	switch {
	case partial.is(0):
		return zero
	case adjoint.op == "" || partial.op == "" && !math.IsNaN(partial.value-partial.value):
		return apply("*", adjoint, partial)
	}
	return apply("chain", adjoint, partial)
}

// chainAt is a product in which an adjoint of 0 hides whatever it multiplies.
func chainAt(adjoint, partial float64) float64 {
	if adjoint == 0 {
		return 0
	}
	return adjoint * partial
}

func chainOver(dst, adjoints, partials []float64) {
	simd.Mul(dst, adjoints, partials)
	simd.Choose(dst, adjoints[:len(dst)], dst, adjoints[:len(dst)])
}
