package cpd

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Varying is a linear Gaussian whose entries are formulas, or the exact step over
// dt of the stochastic differential equation with such entries.
type Varying struct {
	unlearned
	Shape
	*varyingCode
}

// varyingCode is what all values of the named numbers share. Its slots are the
// regressors, the discrete parents and the named numbers.
type varyingCode struct {
	kind        string
	terms       model.Terms
	entries     []entry         // the mean, the weights, then var or cov
	expressions []*formula.Expr // of the entries
	program     *formula.Program
	back        func() *formula.Program
	uses        []int // the named numbers that it reads
	// inOffset, inWeights and inNoise mark the regressors that those entries name.
	inOffset, inWeights, inNoise []bool
	dt                           int       // the regressor, for a continuous distribution
	machines                     sync.Pool // of each idle varyingMachine
}

// entry is one formula of the terms.
type entry struct {
	group       string
	row, column int // from 1; the column is 0 in a list
	text        model.Term
}

func (e entry) String() string {
	if e.column == 0 {
		return fmt.Sprintf("entry %d of %s", e.row, e.group)
	}
	return fmt.Sprintf("row %d, column %d of %s", e.row, e.column, e.group)
}

func entriesOf(t *model.Terms) (entries []entry) {
	list := func(group string, terms []model.Term) {
		for i, text := range terms {
			entries = append(entries, entry{group, i + 1, 0, text})
		}
	}
	matrix := func(group string, rows [][]model.Term) {
		for i, row := range rows {
			for j, text := range row {
				entries = append(entries, entry{group, i + 1, j + 1, text})
			}
		}
	}
	list("mean", t.Mean)
	matrix("weights", t.Weights)
	list("var", t.Var)
	matrix("cov", t.Cov)
	return entries
}

func init() {
	kinds[model.KindLinear] = kind{compile: compileVarying, mentions: varyingMentions}
	kinds[model.KindContinuous] = kinds[model.KindLinear]
}

func varyingMentions(s model.CPD) (mentions []Mention, err error) {
	if s.Terms == nil {
		return nil, fmt.Errorf("a %s distribution needs \"terms\"", s.Kind)
	}
	for _, e := range entriesOf(s.Terms) {
		f, err := formula.Parse(e.text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e, err)
		}
		for _, m := range f.Mentions {
			mentions = append(mentions, Mention{m.Name, m.Lag, func(cause error) error { return fmt.Errorf("%s: %w", e, f.Fault(m.Offset, cause)) }})
		}
	}
	if s.Kind == model.KindContinuous {
		mentions = append(mentions, Mention{Name: "dt", Fault: func(cause error) error { return cause }})
	}
	return mentions, nil
}

func cloneTerms(t model.Terms) model.Terms {
	rows := func(matrix [][]model.Term) (copied [][]model.Term) {
		for _, row := range matrix {
			copied = append(copied, slices.Clone(row))
		}
		return copied
	}
	return model.Terms{Mean: slices.Clone(t.Mean), Weights: rows(t.Weights), Var: slices.Clone(t.Var), Cov: rows(t.Cov)}
}

func checkTerms(kind string, t *model.Terms, shape Shape) error {
	dim := len(shape.Columns)
	list := func(name string, terms []model.Term) error {
		if len(terms) != 0 && len(terms) != dim {
			return fmt.Errorf("%s has %d entries and needs %d", name, len(terms), dim)
		}
		return nil
	}
	matrix := func(name string, rows [][]model.Term, width int, needed bool) error {
		if (needed || len(rows) > 0) && (len(rows) != dim || slices.ContainsFunc(rows, func(row []model.Term) bool { return len(row) != width })) {
			return fmt.Errorf("%s needs %d rows, each of %d entries", name, dim, width)
		}
		return nil
	}
	switch {
	case shape.States != nil:
		return fmt.Errorf("a %s distribution needs a node without states", kind)
	case (len(t.Var) == 0) == (len(t.Cov) == 0):
		return errors.New("give one of var and cov")
	case kind == model.KindContinuous && (shape.Listed < dim || shape.Regressors[0] != shape.Columns[0]+"[t-1]"):
		return errors.New("the first continuous parent of a continuous-time distribution must be the node itself, one step back")
	}
	return cmp.Or(list("mean", t.Mean), matrix("weights", t.Weights, shape.Listed, shape.Listed > 0), list("var", t.Var), matrix("cov", t.Cov, dim, false))
}

func compileVarying(s model.CPD, shape Shape) (CPD, error) {
	if err := cmp.Or(allowOnly(s, "Terms"), checkTerms(s.Kind, s.Terms, shape)); err != nil {
		return nil, err
	}
	n := len(shape.Regressors)
	code := &varyingCode{kind: s.Kind, terms: cloneTerms(*s.Terms), dt: slices.Index(shape.Regressors, "dt"),
		inOffset: make([]bool, n), inWeights: make([]bool, n), inNoise: make([]bool, n)}
	code.entries = entriesOf(&code.terms)
	var slots, values []*formula.Expr
	for i := range n + len(shape.Discrete) + len(shape.Params) {
		slots = append(slots, formula.Slot(i))
	}
	names := Formula{Shape: shape, formulaCode: &formulaCode{}}
	for _, e := range code.entries {
		names.declared.Passed = []string{e.text}
		bound, err := names.bind(slots)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e, errors.Unwrap(err))
		}
		marks := map[string][]bool{"mean": code.inOffset, "weights": code.inWeights, "var": code.inNoise, "cov": code.inNoise}[e.group]
		for _, slot := range bound[0].Slots() {
			if slot < n {
				marks[slot] = true
			}
		}
		values = append(values, bound[0])
	}
	code.program = formula.Compile(values...)
	code.uses = usedParams(values, n+len(shape.Discrete))
	code.expressions = values
	v := &Varying{Shape: shape, varyingCode: code}
	code.back = sync.OnceValue(v.compileBack)
	return v.WithParams(shape.Params)
}

func (c *varyingCode) continuous() bool { return c.kind == model.KindContinuous }

// WithParams implements Parametric. It finds early the faults that need no data.
func (v *Varying) WithParams(params []model.Param) (CPD, error) {
	next := &Varying{Shape: v.Shape, varyingCode: v.varyingCode}
	next.Params = params
	m, x := next.idleMachine(), make([]float64, len(v.Regressors))
	defer v.machines.Put(m)
	m.settled = m.settled[:0] // the checks overwrite what it knows
	for c := range min(v.Cases, mostCheckedCases) {
		m.evaluate(c, x)
		var err error
		if !slices.Contains(v.inNoise, true) {
			err = m.checkNoise()
		}
		if !slices.Contains(v.inOffset, true) && !slices.Contains(v.inWeights, true) {
			err = cmp.Or(err, m.checkFinite(0, m.noiseAt))
		}
		if err != nil {
			return nil, &CaseError{c, err}
		}
	}
	return next, nil
}

// NewStats implements CPD.
func (v *Varying) NewStats() Stats { return Stats{Score: make([]float64, len(v.uses))} }

// Uses implements Parametric.
func (c *varyingCode) Uses() []int { return c.uses }

// Spec implements CPD.
func (v *Varying) Spec() model.CPD {
	terms := cloneTerms(v.terms)
	return model.CPD{Kind: v.kind, Dynamics: model.Dynamics{Terms: &terms}}
}

// Update implements CPD. The numbers in formulas belong to the model.
func (v *Varying) Update(Stats, Prior) (CPD, []Note, error) { return v, nil, nil }

// Form implements Linearizable.
func (v *Varying) Form(hidden []bool) Form {
	form := Form{Gaussian: true, Steady: v.kind == model.KindLinear}
	for i, unknown := range hidden {
		shapes := v.inWeights[i] || v.continuous() && i == v.dt
		form.InMean = append(form.InMean, i < v.Listed || v.inOffset[i] || shapes)
		form.InNoise = append(form.InNoise, v.inNoise[i] || shapes && v.continuous())
		form.Opaque = form.Opaque || unknown && (v.inOffset[i] || shapes)
		form.Steady = form.Steady && !shapes && !v.inNoise[i]
	}
	form.Affine, form.Steady = !form.Opaque, form.Steady && !form.Opaque
	return form
}

// NewLinearizer implements Linearizable.
func (v *Varying) NewLinearizer() Linearizer { return v.newMachine() }

func (v *Varying) idleMachine() *varyingMachine {
	m, ok := v.machines.Get().(*varyingMachine)
	if !ok {
		return v.newMachine()
	}
	if m.Varying != v {
		m.Rebind(v)
	}
	return m
}

// with runs work on a machine that stands at one point, and stops the call if there is no Gaussian there.
func (v *Varying) with(c int, x []float64, work func(*varyingMachine)) {
	m := v.idleMachine()
	if err := m.settle(c, x); err != nil {
		task.Abort(m.named(err))
	}
	work(m)
	v.machines.Put(m)
}

// Sample implements CPD.
func (v *Varying) Sample(y []float64, c int, x []float64, rng *rand.Rand) {
	v.with(c, x, func(m *varyingMachine) { m.sample(y, x, rng) })
}

// Complete implements Continuous.
func (v *Varying) Complete(mean, variance []float64, c int, x, y []float64) {
	v.with(c, x, func(m *varyingMachine) { m.normal.condition(mean, variance[:len(y)], 0, x, y) })
}

// NewEvaluator implements CPD.
func (v *Varying) NewEvaluator() (Evaluator, error) { return v.newMachine(), nil }
