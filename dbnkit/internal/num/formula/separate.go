package formula

import (
	"math"
	"slices"
)

// Slots says how many slots of each sort some expressions have, in this order.
type Slots struct {
	// Data are columns that stay the same from one evaluation to the next.
	Data int
	// Moving are columns that change, and by which there are derivatives.
	Moving int
	// Params are single numbers that change, and by which there are derivatives.
	Params int
}

// Separated is a list of expressions, taken apart for many evaluations and gradients on the same data.
//
// What depends on the data alone, such as lgamma(y + 1), is computed once. Sums of the
// form Σ coefficient(params)·feature(data) are linear predictors, which one matrix
// product evaluates and another differentiates. The log density of an exponential
// family is such a sum. Only the remainder is interpreted row by row. It is immutable.
type Separated struct {
	Slots
	// data gives the features, and then the other columns that depend on the data alone.
	data              *Program
	features, columns int
	// coefficients gives the numbers that depend on the params alone. pullback takes
	// their adjoints, in slots after the params, to the gradient.
	coefficients, pullback *Program
	cells                  []cell // of each coefficient
	predictors             int
	// derived gives the outputs from the inputs, and after them the derivative by each input that has one, other than 1.
	inputs  []input
	derived *Program
	outputs int
	// additive means that each output is the plain sum of its predictors and columns.
	additive bool
}

// cell is the place of a coefficient among the predictors. Its predictor is -1 if it is an input itself.
type cell struct{ predictor, feature int }

// input is a slot of the remainder.
type input struct {
	source source
	index  int // in its source
	output int // the one that reads it
	// derivative is its place among the derived outputs, or -1 if that is 1.
	derivative int
}

type source int

const (
	fromColumn source = iota
	fromMoving
	fromCoefficient
	fromPredictor
)

// dependence is the set of the sorts of slot that an expression reads.
type dependence int

const (
	onData dependence = 1 << iota
	onMoving
	onParams
)

// term is coefficient(params)·feature(data).
type term struct{ coefficient, feature *Expr }

// sum is Σ terms + offset(data) + remainder(inputs).
type sum struct {
	terms             []term
	offset, remainder *Expr
}

type separator struct {
	*Separated
	linear                                    bool
	output                                    int
	featureList, columnList, coefficientsList []*Expr
	dependences                               map[*Expr]dependence
	products                                  map[*Expr]term
	remainders                                map[*Expr]*Expr // of the current output
}

// Separate takes expressions apart. With linear it forms predictors, whose sums are
// NaN where a coefficient or a feature is not finite, even in a branch that is not taken.
func Separate(outputs []*Expr, slots Slots, linear bool) *Separated {
	s := separator{
		Separated:   &Separated{Slots: slots, outputs: len(outputs)},
		linear:      linear,
		dependences: map[*Expr]dependence{},
		products:    map[*Expr]term{},
	}
	values := make([]*Expr, len(outputs))
	seeds := make([]*Expr, len(outputs))
	for i, e := range outputs {
		s.output = i
		s.remainders = map[*Expr]*Expr{}
		values[i] = s.remainder(e)
		seeds[i] = one
	}
	s.additive = !slices.ContainsFunc(postorder(values), func(e *Expr) bool { return e.op != "+" && e.op != "slot" && !e.is(0) })
	for i, derivative := range Pullback(values, seeds, len(s.inputs)) {
		s.inputs[i].derivative = -1
		s.additive = s.additive && derivative.is(1) && (s.inputs[i].source == fromColumn || s.inputs[i].source == fromPredictor)
		if s.inputs[i].source != fromColumn && !derivative.is(1) {
			s.inputs[i].derivative = len(values)
			values = append(values, derivative)
		}
	}
	s.derived = Compile(values...)
	s.compileData()
	s.compileCoefficients()
	return s.Separated
}

// compileData gives once each feature, and each column, that several outputs have.
func (s *separator) compileData() {
	s.data = Compile(slices.Concat(s.featureList, s.columnList)...)
	registers := s.data.outputs
	features, featurePlaces := distinct(registers[:len(s.featureList)])
	columns, columnPlaces := distinct(registers[len(s.featureList):])
	for i, c := range s.cells {
		if c.predictor >= 0 {
			s.cells[i].feature = featurePlaces[c.feature]
		}
	}
	for i, in := range s.inputs {
		if in.source == fromColumn {
			s.inputs[i].index = columnPlaces[in.index]
		}
	}
	s.features, s.columns = len(features), len(columns)
	s.data.outputs = append(features, columns...)
	for i, register := range s.data.outputs {
		s.data.steps[register].output = i
	}
}

// distinct returns the different registers of a list, and the place of each of the list among those.
func distinct(registers []int) (different, places []int) {
	known := map[int]int{}
	for _, register := range registers {
		if _, seen := known[register]; !seen {
			known[register] = len(different)
			different = append(different, register)
		}
		places = append(places, known[register])
	}
	return different, places
}

func (s *separator) compileCoefficients() {
	first := s.Data + s.Moving
	seeds := make([]*Expr, len(s.coefficientsList))
	for i := range seeds {
		seeds[i] = Slot(first + s.Params + i)
	}
	s.coefficients = Compile(s.coefficientsList...)
	s.pullback = Compile(Pullback(s.coefficientsList, seeds, first+s.Params)[first:]...)
}

func (s *separator) dependence(e *Expr) dependence {
	d, known := s.dependences[e]
	switch {
	case known:
		return d
	case e.op != "slot":
		for _, arg := range e.args {
			d |= s.dependence(arg)
		}
	case e.slot < s.Data:
		d = onData
	case e.slot < s.Data+s.Moving:
		d = onMoving
	default:
		d = onParams
	}
	s.dependences[e] = d
	return d
}

func (s *separator) newInput(from source, index int) *Expr {
	s.inputs = append(s.inputs, input{source: from, index: index, output: s.output})
	return Slot(len(s.inputs) - 1)
}

func (s *separator) newCoefficient(e *Expr, place cell) {
	s.coefficientsList = append(s.coefficientsList, e)
	s.cells = append(s.cells, place)
}

// remainder returns e in terms of the inputs.
func (s *separator) remainder(e *Expr) *Expr {
	if known, ok := s.remainders[e]; ok {
		return known
	}
	var result *Expr
	switch d := s.dependence(e); {
	case d == 0:
		result = e
	case d == onData:
		s.columnList = append(s.columnList, e)
		result = s.newInput(fromColumn, len(s.columnList)-1)
	case d == onParams:
		s.newCoefficient(e, cell{predictor: -1})
		result = s.newInput(fromCoefficient, len(s.cells)-1)
	case e.op == "slot":
		result = s.newInput(fromMoving, e.slot-s.Data)
	default:
		result = s.gather(e)
	}
	s.remainders[e] = result
	return result
}

// gather makes a predictor of the linear part of e, if it has one.
func (s *separator) gather(e *Expr) *Expr {
	parts, ok := s.split(e)
	if !ok {
		args := make([]*Expr, len(e.args))
		for i, arg := range e.args {
			args[i] = s.remainder(arg)
		}
		return &Expr{op: e.op, f: e.f, args: args}
	}
	result := apply("+", s.remainder(parts.offset), parts.remainder)
	if len(parts.terms) == 0 {
		return result
	}
	for _, t := range parts.terms {
		s.newCoefficient(t.coefficient, cell{s.predictors, len(s.featureList)})
		s.featureList = append(s.featureList, t.feature)
	}
	s.predictors++
	return apply("+", s.newInput(fromPredictor, s.predictors-1), result)
}

// split writes e as a sum, unless it would all be remainder. It multiplies out no
// difference, such as (y - mean)/sd, since that would lose digits.
func (s *separator) split(e *Expr) (sum, bool) {
	if !s.linear {
		return sum{}, false
	}
	if t := s.product(e); t.feature != nil {
		return sum{[]term{t}, zero, zero}, true
	}
	switch {
	case e.op == "+" || e.op == "-":
		return combine(e.op, s.sumOf(e.args[0]), s.sumOf(e.args[1])), true
	case e.op != "if":
		return sum{}, false
	case s.dependence(e.args[0]) == onData:
		return s.either(e.args[0], s.sumOf(e.args[1]), s.sumOf(e.args[2])), true
	case s.dependence(e.args[0]) == onParams && e.args[2].op == "" && math.IsNaN(e.args[2].value):
		guard := apply("if", e.args[0], zero, e.args[2])
		return combine("+", s.sumOf(e.args[1]), s.sumOf(guard)), true
	}
	return sum{}, false
}

func (s *separator) sumOf(e *Expr) sum {
	if s.dependence(e)&^onData == 0 {
		return sum{nil, e, zero}
	}
	if parts, ok := s.split(e); ok {
		return parts
	}
	return sum{nil, zero, s.remainder(e)}
}

// product writes e as one term. The feature is nil if it cannot.
func (s *separator) product(e *Expr) term {
	t, known := s.products[e]
	switch d := s.dependence(e); {
	case known:
		return t
	case d&^onParams == 0:
		t = term{e, one}
	case d == onData:
		t = term{one, e}
	case e.op == "*" || e.op == "/":
		a, b := s.product(e.args[0]), s.product(e.args[1])
		if a.feature != nil && b.feature != nil {
			t = term{apply(e.op, a.coefficient, b.coefficient), apply(e.op, a.feature, b.feature)}
		}
	}
	s.products[e] = t
	return t
}

// combine adds or subtracts two sums.
func combine(op string, a, b sum) sum {
	for _, t := range b.terms {
		a.terms = append(a.terms, term{apply(op, zero, t.coefficient), t.feature})
	}
	return sum{a.terms, apply(op, a.offset, b.offset), apply(op, a.remainder, b.remainder)}
}

// either is a where the data meets a condition, and b elsewhere.
func (s *separator) either(condition *Expr, a, b sum) sum {
	both := sum{nil, apply("if", condition, a.offset, b.offset), zero}
	for _, t := range a.terms {
		both.terms = append(both.terms, term{t.coefficient, apply("if", condition, t.feature, zero)})
	}
	for _, t := range b.terms {
		both.terms = append(both.terms, term{t.coefficient, apply("if", condition, zero, t.feature)})
	}
	if !a.remainder.is(0) || !b.remainder.is(0) {
		both.remainder = apply("if", s.remainder(condition), a.remainder, b.remainder)
	}
	return both
}
