package cpd

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
)

// Offsets is the mean of a Steady distribution of one case, with its hidden regressors
// at 0, at all the rows of some data at once. It serves one goroutine.
type Offsets struct {
	// Values has a column for each of the node's, and By takes the derivatives by those.
	Values, By [][]float64
	sheet      *formula.Sheet
	numbers    []float64
}

// NewOffsets takes a column for each regressor, which is nil for a hidden one. It
// returns nil for a distribution that it does not know.
func NewOffsets(d CPD, regressors [][]float64, rows int) *Offsets {
	x := make([]*formula.Expr, len(regressors))
	for j, column := range regressors {
		x[j] = formula.Slot(j)
		if column == nil {
			x[j] = formula.Number(0)
		}
	}
	o := &Offsets{}
	o.read(d)
	numbers := make([]*formula.Expr, len(o.numbers))
	for k := range numbers {
		numbers[k] = formula.Slot(len(x) + k)
	}
	means := meansOf(d, x, numbers)
	if means == nil {
		return nil
	}
	o.sheet = formula.Separate(means, formula.Slots{Data: len(x), Params: len(numbers)}, true).NewSheet()
	o.sheet.Load(regressors, rows)
	for range means {
		o.Values = append(o.Values, make([]float64, rows))
		o.By = append(o.By, make([]float64, rows))
	}
	return o
}

// read takes the numbers that lead a distribution's score.
func (o *Offsets) read(d CPD) {
	o.numbers = o.numbers[:0]
	switch d := d.(type) {
	case *Gaussian:
		o.numbers = append(append(o.numbers, d.Normals[0].Mean...), d.Normals[0].Weights...)
	case LawFormula:
		for _, i := range d.uses {
			o.numbers = append(o.numbers, d.params[i])
		}
	case *Varying:
		for _, i := range d.uses {
			o.numbers = append(o.numbers, d.Params[i].Value)
		}
	}
}

func meansOf(d CPD, x, numbers []*formula.Expr) []*formula.Expr {
	slotsOf := func(shape *Shape, uses []int) []*formula.Expr {
		params := make([]*formula.Expr, len(shape.Params))
		for k, i := range uses {
			params[i] = numbers[k]
		}
		return slices.Concat(x, shape.statesOf(0), params)
	}
	switch d := d.(type) {
	case *Gaussian:
		return affine(numbers[:len(d.Columns)], numbers[len(d.Columns):], x)
	case LawFormula:
		return formula.Substitute([]*formula.Expr{d.linear().mean}, append([]*formula.Expr{nil}, slotsOf(&d.Shape, d.uses)...))
	case *Varying:
		mean, weights, _ := d.whole()
		slots := slotsOf(&d.Shape, d.uses)
		return affine(formula.Substitute(mean, slots), formula.Substitute(weights, slots), x[:d.Listed])
	}
	return nil
}

// affine returns mean + weights·x.
func affine(mean, weights, x []*formula.Expr) []*formula.Expr {
	sums := slices.Clone(mean)
	for at, weight := range weights {
		if _, hidden := x[at%len(x)].Constant(); !hidden {
			sums[at/len(x)] = formula.Apply("+", sums[at/len(x)], formula.Apply("*", weight, x[at%len(x)]))
		}
	}
	return sums
}

// Evaluate fills Values for the same distribution with other numbers, and clears By.
func (o *Offsets) Evaluate(d CPD) {
	o.read(d)
	o.sheet.Evaluate(o.Values, nil, o.numbers)
	for _, column := range o.By {
		clear(column)
	}
}

// Back adds what By comes to, to a score as Reversible has it.
func (o *Offsets) Back(score []float64) { o.sheet.AddGradient(score, nil, o.By) }
