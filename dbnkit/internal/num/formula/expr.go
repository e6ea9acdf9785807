package formula

import (
	"math"
	"slices"
	"strings"
	"sync"
)

// Expr is immutable arithmetic over numbered slots.
type Expr struct {
	op    string // "" for a number, "slot", or a function's name
	f     *function
	args  []*Expr
	value float64
	slot  int
}

var zero, one = Number(0), Number(1)

// Number returns a constant.
func Number(x float64) *Expr { return &Expr{value: x} }

// Slot returns the value that a machine is given at index i.
func Slot(i int) *Expr { return &Expr{op: "slot", slot: i} }

// Constant returns the expression's value, if it reads no slot.
func (e *Expr) Constant() (float64, bool) { return e.value, e.op == "" }

func (e *Expr) is(x float64) bool { return e.op == "" && e.value == x }

// Slots lists in order the slots that the expression reads.
func (e *Expr) Slots() []int { return slices.Compact(slices.Sorted(slices.Values(e.Reads()))) }

// Reads lists the slots as the expression meets them, from left to right. Some may repeat.
func (e *Expr) Reads() []int {
	var slots []int
	for _, part := range postorder([]*Expr{e}) {
		if part.op == "slot" {
			slots = append(slots, part.slot)
		}
	}
	return slots
}

// Affine reports whether the expression is a + Σ b·slot over the marked slots,
// with no marked slot in a or in any b.
func (e *Expr) Affine(marked func(slot int) bool) bool {
	const curved = 2
	known := map[*Expr]int{}
	var degree func(*Expr) int
	degree = func(e *Expr) int {
		d, ok := known[e]
		if e.op == "slot" && marked(e.slot) {
			return 1
		}
		for i := 0; !ok && i < len(e.args); i++ {
			switch inner := degree(e.args[i]); {
			case e.op == "*":
				d = min(curved, d+inner)
			case e.op == "+", e.op == "-", e.op == "/" && i == 0, e.op == "if" && i > 0:
				d = max(d, inner)
			case inner > 0:
				d = curved
			}
		}
		known[e] = d
		return d
	}
	return degree(e) < curved
}

// apply builds a call, folding constants. Its other rewrites save time or, in
// log densities, overflow.
func apply(op string, args ...*Expr) *Expr {
	a, b, c := args[0], args[min(1, len(args)-1)], args[len(args)-1]
	switch op {
	case "negate":
		return apply("*", Number(-1), a)
	case "!":
		return apply("==", a, zero)
	case "!=":
		return apply("!", apply("==", a, b))
	case "&&":
		return apply("if", a, b.truth(), zero)
	case "||":
		return apply("if", a, one, b.truth())
	}
	switch {
	case a.op == "" && b.op == "" && c.op == "":
		return Number(lookup(op).at(a.value, b.value, c.value))
	case op == "if" && (a.is(0) || b.op == "" && c.is(b.value)):
		return c
	case op == "if" && a.is(1), op == "+" && a.is(0), op == "*" && a.is(1):
		return b
	case (op == "+" || op == "-") && b.is(0), (op == "*" || op == "/" || op == "pow") && b.is(1):
		return a
	case op == "pow" && b.op == "" && b.value >= 2 && b.value <= 8 && b.value == math.Trunc(b.value):
		return apply("*", a, apply("pow", a, Number(b.value-1)))
	case op == "pow" && b.is(0.5):
		return apply("sqrt", a)
	case op == "-" && a.is(1) && b.op == "logistic":
		return apply("logistic", apply("negate", b.args[0]))
	case op == ">" && a.op == "exp" && b.is(0), op == ">=" && a.op == "exp" && b.is(0):
		return one
	case op == "log" && a.op == "exp":
		return a.args[0]
	case op == "/" && b.op == "exp":
		return apply("*", a, apply("exp", apply("negate", b.args[0])))
	case op == "/" && b.op == "" && powerOfTwo(b.value):
		return apply("*", Number(1/b.value), a)
	}
	return &Expr{op: op, f: lookup(op), args: args}
}

func (e *Expr) truth() *Expr {
	if slices.Contains([]string{"==", "<", "<=", ">", ">="}, e.op) {
		return e
	}
	return apply("if", e, one, zero)
}

// Apply returns an operator or a function, such as "+" or "sqrt", of args.
func Apply(op string, args ...*Expr) *Expr { return apply(op, args...) }

// Call returns f of a. Its derivative is NaN if none is given.
func Call(f, derivative func(float64) float64, a *Expr) *Expr {
	if a.op == "" {
		return Number(f(a.value))
	}
	return &Expr{op: "call", args: []*Expr{a}, f: &function{one: f, derivative: derivative}}
}

// Pick returns values[index].
func Pick(index *Expr, values []*Expr) *Expr { return choose(index, values, 0) }

func powerOfTwo(x float64) bool {
	fraction, exponent := math.Frexp(x)
	return fraction == 0.5 && exponent > -1000
}

// partials holds, for each function, its derivative by each argument.
var partials = sync.OnceValue(func() map[*function][]func(...*Expr) *Expr {
	all := map[*function][]func(...*Expr) *Expr{}
	for _, table := range []map[string]*function{operators, functions} {
		for _, f := range table {
			if f == nil || f.partials == "" {
				continue
			}
			for text := range strings.SplitSeq(f.partials, ";") {
				all[f] = append(all[f], Template(text, "a", "b", "y"))
			}
		}
	}
	return all
})

// Derivative returns the exact derivative by one slot. Steps, such as floor and
// comparisons, have derivative 0, and a conditional has that of its chosen branch.
func (e *Expr) Derivative(slot int) *Expr { return e.derive(slot, map[*Expr]*Expr{}) }

func (e *Expr) derive(slot int, known map[*Expr]*Expr) *Expr {
	if d, ok := known[e]; ok {
		return d
	}
	d := zero
	switch e.op {
	case "":
	case "slot":
		if e.slot == slot {
			d = one
		}
	case "if":
		if a, b := e.args[1].derive(slot, known), e.args[2].derive(slot, known); !a.is(0) || !b.is(0) {
			d = apply("if", e.args[0], a, b)
		}
	default:
		for i, partial := range e.partials() {
			if inner := e.args[i].derive(slot, known); !inner.is(0) {
				d = apply("+", d, apply("*", partial, inner))
			}
		}
	}
	known[e] = d
	return d
}

// Substitute returns the expressions with values[i] in place of slot i, and folds what becomes constant.
func Substitute(expressions, values []*Expr) []*Expr {
	known := map[*Expr]*Expr{}
	var replace func(*Expr) *Expr
	replaceAll := func(list []*Expr) []*Expr {
		replaced := make([]*Expr, len(list))
		for i, e := range list {
			replaced[i] = replace(e)
		}
		return replaced
	}
	replace = func(e *Expr) *Expr {
		result, seen := known[e]
		switch {
		case seen:
			return result
		case e.op == "":
			result = e
		case e.op == "slot":
			result = values[e.slot]
		case e.op == "call":
			result = Call(e.f.one, e.f.derivative, replace(e.args[0]))
		case e.op == "if" && replace(e.args[0]).is(1):
			result = replace(e.args[1])
		case e.op == "if" && replace(e.args[0]).is(0):
			result = replace(e.args[2])
		default:
			result = apply(e.op, replaceAll(e.args)...)
		}
		known[e] = result
		return result
	}
	return replaceAll(expressions)
}
