package formula

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Sheet evaluates and differentiates Separated expressions on rows of data, for one
// goroutine. It allocates only while its buffers grow.
type Sheet struct {
	*Separated
	rows, stride int
	// design has a row for each distinct feature, and transposed a row for each row of data.
	design, transposed []float64
	distinct, width    int   // the features in design, and the stride of transposed
	places             []int // of each feature in design
	known              [][]float64
	// scalars holds the slots of the pullback: the params, and then each coefficient's adjoint.
	scalars, numbers []float64
	matrix, linear   []float64
	// sums has the weighted sum of each feature for each predictor, and constant that of the rest.
	sums                 []float64
	constant             float64
	slots, results       [][]float64
	derivatives, product []float64
	machines             struct{ data, coefficients, pullback, derived *Machine }
}

// NewSheet returns working space.
func (s *Separated) NewSheet() *Sheet {
	h := &Sheet{
		Separated: s,
		places:    make([]int, s.features),
		known:     make([][]float64, s.features+s.columns),
		scalars:   make([]float64, s.Data+s.Moving+s.Params+len(s.cells)),
		numbers:   make([]float64, max(len(s.cells), s.Params)),
		slots:     make([][]float64, len(s.inputs)),
	}
	h.machines.data = s.data.NewMachine()
	h.machines.coefficients = s.coefficients.NewMachine()
	h.machines.pullback = s.pullback.NewMachine()
	h.machines.derived = s.derived.NewMachine()
	return h
}

// Load takes rows of data, a column for each data slot. A column of one value serves all rows.
func (h *Sheet) Load(data [][]float64, rows int) {
	h.rows = rows
	h.stride = simd.Pad(rows)
	h.design = simd.Resize(h.design, h.features*h.stride)
	for i := range h.known {
		if i < h.features {
			h.known[i] = h.design[i*h.stride:][:rows]
			clear(h.design[i*h.stride:][rows:h.stride])
		} else {
			h.known[i] = simd.Resize(h.known[i], rows)
		}
	}
	h.machines.data.Over(h.known, data, rows)
	// Many features turn out equal, such as those that mark the values that are present.
	h.distinct = 0
	for i, feature := range h.known[:h.features] {
		h.places[i] = slices.IndexFunc(h.known[:h.distinct], func(other []float64) bool { return simd.Same(other, feature) })
		if h.places[i] < 0 {
			h.places[i] = h.distinct
			copy(h.known[h.distinct], feature)
			h.distinct++
		}
	}
	h.width = simd.Pad(h.distinct)
	h.transposed = simd.Zeros(h.transposed, rows*h.width)
	for row := range rows {
		for k := range h.distinct {
			// A feature that is not finite either spoils the values too, or lies in a branch that is not taken.
			if x := h.design[k*h.stride+row]; math.Abs(x) <= math.MaxFloat64 {
				h.transposed[row*h.width+k] = x
			}
		}
	}
}

// Evaluate fills dst[i] with output i at each row. It readies AddGradient.
func (h *Sheet) Evaluate(dst, moving [][]float64, params []float64) {
	h.settle(params)
	h.linear = simd.Resize(h.linear, h.predictors*h.stride)
	simd.Product(h.linear, nil, h.matrix, h.design, h.predictors, h.distinct, h.stride, h.width)
	for i, in := range h.inputs {
		switch in.source {
		case fromColumn:
			h.slots[i] = h.known[h.features+in.index]
		case fromMoving:
			h.slots[i] = moving[in.index]
		case fromCoefficient:
			h.slots[i] = h.numbers[in.index:][:1]
		case fromPredictor:
			h.slots[i] = h.linear[in.index*h.stride:][:h.rows]
		}
	}
	h.derivatives = simd.Resize(h.derivatives, (len(h.derived.outputs)-h.outputs)*h.rows)
	h.results = append(h.results[:0], dst[:h.outputs]...)
	for at := 0; at < len(h.derivatives); at += h.rows {
		h.results = append(h.results, h.derivatives[at:][:h.rows])
	}
	h.machines.derived.Over(h.results, h.slots, h.rows)
}

// settle computes the coefficients, and gathers those of the predictors in matrix.
func (h *Sheet) settle(params []float64) {
	copy(h.scalars[h.Data+h.Moving:], params[:h.Params])
	h.machines.coefficients.At(h.numbers, h.scalars)
	h.matrix = simd.Zeros(h.matrix, h.predictors*h.width)
	for i, c := range h.cells {
		if c.predictor >= 0 {
			h.matrix[c.predictor*h.width+h.places[c.feature]] += h.numbers[i]
		}
	}
}

// AddGradient adds the derivatives of Σ weights[i][row]·output i, as last evaluated,
// to those by the params and by each row of the moving columns. A row of weight 0 adds nothing.
func (h *Sheet) AddGradient(params []float64, moving, weights [][]float64) {
	adjoints := h.scalars[h.Data+h.Moving+h.Params:]
	h.product = simd.Resize(h.product, h.rows)
	for _, in := range h.inputs {
		switch in.source {
		case fromMoving:
			h.weigh(h.product, in, weights)
			simd.Add(moving[in.index][:h.rows], moving[in.index], h.product)
		case fromCoefficient:
			h.weigh(h.product, in, weights)
			adjoints[in.index] = simd.Sum(h.product)
		case fromPredictor:
			h.weigh(h.linear[in.index*h.stride:][:h.rows], in, weights)
		}
	}
	simd.Product(h.matrix, nil, h.linear, h.transposed, h.predictors, h.rows, h.width, h.stride)
	h.back(params, h.matrix)
}

// back adds the gradient, given the derivatives by the predictors' coefficients.
func (h *Sheet) back(params, byMatrix []float64) {
	adjoints := h.scalars[h.Data+h.Moving+h.Params:]
	for i, c := range h.cells {
		if c.predictor >= 0 {
			adjoints[i] = byMatrix[c.predictor*h.width+h.places[c.feature]]
		}
	}
	h.machines.pullback.At(h.numbers, h.scalars)
	for i, x := range h.numbers[:h.Params] {
		params[i] += x
	}
}

// weigh sets dst to the adjoint of an input at each row.
func (h *Sheet) weigh(dst []float64, in input, weights [][]float64) {
	if in.derivative < 0 {
		copy(dst, weights[in.output])
		return
	}
	chainOver(dst, weights[in.output], h.results[in.derivative])
}

// Summarise reports whether the outputs are linear in the features, so that their weighted
// sums over the rows are sufficient statistics. If so, it readies WeightedSum.
func (h *Sheet) Summarise(weights [][]float64) bool {
	if !h.additive {
		return false
	}
	h.sums = simd.Resize(h.sums, h.predictors*h.width)
	h.product = simd.Resize(h.product, h.rows)
	h.constant = 0
	for _, in := range h.inputs {
		if in.source == fromColumn {
			chainOver(h.product, weights[in.output], h.known[h.features+in.index])
			h.constant += simd.Sum(h.product)
			continue
		}
		simd.Product(h.sums[in.index*h.width:], nil, weights[in.output], h.transposed, 1, h.rows, h.width, 0)
	}
	return true
}

// WeightedSum returns the sum that Summarise prepared, and unless that is NaN adds its derivatives to gradient.
func (h *Sheet) WeightedSum(gradient, params []float64) float64 {
	h.settle(params)
	sum := h.constant + floats.Dot(h.matrix, h.sums)
	if !math.IsNaN(sum) {
		h.back(gradient, h.sums)
	}
	return sum
}
