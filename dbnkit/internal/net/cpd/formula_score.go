package cpd

import (
	"math"
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// learns reports whether the formula has derivatives by some free named number.
func (f *Formula) learns() bool { return f.Law != nil && anyFree(f.uses, f.Params) }

func anyFree(uses []int, params []model.Param) bool {
	return slices.ContainsFunc(uses, func(i int) bool { return !params[i].Fixed })
}

// Densities is the sum of the log densities of some formulas in each case, compiled
// for many evaluations and gradients on the same rows. It is immutable.
type Densities struct {
	// Uses lists the named numbers that the formulas read.
	Uses  []int
	cases int
	// linear is the fast form. Where that gives NaN, literal follows the formulas as written.
	linear, literal func() *formula.Separated
}

// NewDensities compiles formulas with named laws, each of which has the given cases or
// only one. Of a single formula, moving may mark regressors that change between
// evaluations, and by which there are derivatives.
func NewDensities(formulas []*Formula, cases int, moving []bool) *Densities {
	d := &Densities{cases: cases}
	var slots formula.Slots
	for _, f := range formulas {
		d.Uses = append(d.Uses, f.uses...)
		slots.Data += 2 + len(f.Regressors)
	}
	slices.Sort(d.Uses)
	d.Uses = slices.Compact(d.Uses)
	slots.Params = len(d.Uses)
	slots.Moving = len(moving)
	separate := func(linear bool) func() *formula.Separated {
		return sync.OnceValue(func() *formula.Separated {
			return formula.Separate(d.expressions(formulas, slots, moving, linear), slots, linear)
		})
	}
	d.linear = separate(true)
	d.literal = separate(false)
	return d
}

// expressions returns the sum in each case. The data slots of each formula are whether
// its value is present, the value, and the regressors.
func (d *Densities) expressions(formulas []*Formula, slots formula.Slots, moving []bool, linear bool) []*formula.Expr {
	sums := slices.Repeat([]*formula.Expr{formula.Number(0)}, d.cases)
	params := make([]*formula.Expr, len(formulas[0].Params))
	for k, i := range d.Uses {
		params[i] = formula.Slot(slots.Data + slots.Moving + k)
	}
	first := 0
	for _, f := range formulas {
		regressors := make([]*formula.Expr, len(f.Regressors))
		for j := range regressors {
			regressors[j] = formula.Slot(first + 2 + j)
			if moving != nil && moving[j] {
				regressors[j] = formula.Slot(slots.Data + j)
			}
		}
		logDensity := f.Law.LogDensity
		if linear {
			logDensity = f.Law.SeparableLogDensity
		}
		for c := range sums {
			args := formula.Substitute(f.args, slices.Concat([]*formula.Expr{nil}, regressors, f.statesOf(c%f.Cases), params))
			own := formula.Apply("if", formula.Slot(first), logDensity(formula.Slot(first+1), args), formula.Number(0))
			sums[c] = formula.Apply("+", sums[c], own)
		}
		first += 2 + len(regressors)
	}
	return sums
}

// statesOf returns the state of each discrete parent in a case.
func (s *Shape) statesOf(c int) []*formula.Expr {
	states := make([]*formula.Expr, len(s.Discrete))
	for i, p := range slices.Backward(s.Discrete) {
		states[i] = formula.Number(float64(c % len(p.States)))
		c /= len(p.States)
	}
	return states
}

// DensitySheet is Densities on some rows, for one goroutine.
type DensitySheet struct {
	*Densities
	rows                  int
	data                  [][]float64
	linear, literal, last *formula.Sheet
	literalLoaded         bool
	params                []float64
}

// NewSheet returns working space without rows.
func (d *Densities) NewSheet() *DensitySheet {
	return &DensitySheet{Densities: d, linear: d.linear().NewSheet(), data: make([][]float64, d.linear().Data), params: make([]float64, len(d.Uses))}
}

// Load takes the values and regressors of each formula, at the same steps.
func (s *DensitySheet) Load(batches ...Batch) {
	s.rows = batches[0].Steps
	for i := range s.data {
		s.data[i] = simd.Resize(s.data[i], s.rows)
	}
	columns := s.data
	for _, batch := range batches {
		splitMissing(columns[1], columns[0], batch.Values, 1)
		regressors := len(batch.Regressors) / s.rows
		for j, column := range columns[2:][:regressors] {
			for row := range column {
				column[row] = batch.Regressors[row*regressors+j]
			}
		}
		columns = columns[2+regressors:]
	}
	s.linear.Load(s.data, s.rows)
	s.literalLoaded = false
}

// Evaluate fills a column of log densities for each case, and readies AddScore. It
// reports false if some are NaN or +Inf. moving has a column for each regressor that was so marked.
func (s *DensitySheet) Evaluate(logs, moving [][]float64, params []model.Param) bool {
	for k, i := range s.Uses {
		s.params[k] = params[i].Value
	}
	if s.evaluate(s.linear, logs, moving) {
		return true
	}
	if s.literal == nil {
		s.literal = s.Densities.literal().NewSheet()
	}
	if !s.literalLoaded {
		s.literal.Load(s.data, s.rows)
		s.literalLoaded = true
	}
	return s.evaluate(s.literal, logs, moving)
}

func (s *DensitySheet) evaluate(sheet *formula.Sheet, logs, moving [][]float64) bool {
	s.last = sheet
	sheet.Evaluate(logs, moving, s.params, true)
	return !slices.ContainsFunc(logs[:s.cases], func(column []float64) bool { return !(simd.Sum(column[:s.rows]) <= math.MaxFloat64) })
}

// AddScore adds the derivatives of the weighted sum of the last log densities, by each
// of Uses and by each row of the moving regressors. weights has a column for each case.
func (s *DensitySheet) AddScore(score []float64, moving, weights [][]float64) {
	s.last.AddGradient(score, moving, weights)
}

// formulaScorer is the working space of a formula's E-step.
type formulaScorer struct {
	sheet   *DensitySheet
	columns [][]float64
}

// add takes a row of weights for each value.
func (s *formulaScorer) add(stats Stats, f *Formula, values, regressors, weights []float64) {
	if len(values) == 0 {
		return
	}
	if s.sheet == nil {
		s.sheet = f.byCase().NewSheet()
		s.columns = make([][]float64, f.Cases)
	}
	for c := range s.columns {
		s.columns[c] = simd.Resize(s.columns[c], len(values))
	}
	s.sheet.Load(Batch{Steps: len(values), Values: values, Regressors: regressors[:len(values)*len(f.Regressors)]})
	s.sheet.Evaluate(s.columns, nil, f.Params) // the likelihood has reported any fault
	stride := simd.Pad(f.Cases)
	for c, column := range s.columns {
		for row := range column {
			column[row] = weights[row*stride+c]
		}
	}
	s.sheet.AddScore(stats.Score, nil, s.columns)
}
