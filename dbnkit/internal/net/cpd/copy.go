package cpd

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// NewCopy returns the distribution of a node that equals its one parent: an
// identity table, a Gaussian without noise, or for observed numbers a Repeat.
func NewCopy(shape Shape, observed bool) (CPD, error) {
	if shape.States != nil {
		entries := make([]model.Entry, len(shape.States))
		for state := range entries {
			entries[state] = model.Entry{Row: state, State: state, P: 1}
		}
		return New(model.CPD{Kind: model.KindTable, Entries: entries}, shape)
	}
	dim := len(shape.Columns)
	if err := checkSize(dim, dim); err != nil {
		return nil, err
	}
	same := model.Normal{Mean: make([]float64, dim), Var: make([]float64, dim), Weights: unflatten(make([]float64, dim*dim), dim)}
	for i := range dim {
		same.Weights[i][i] = 1
	}
	exact, err := New(model.CPD{Kind: model.KindGaussian, Cases: []model.Normal{same}}, shape)
	if err != nil || !observed {
		return exact, err
	}
	return Repeat{exact.(Continuous)}, nil
}

// Repeat is an observed number that equals its parent. Seeing it again has
// probability 1, where a Gaussian without noise would have no density.
type Repeat struct{ Continuous }

// NewEvaluator implements CPD.
func (Repeat) NewEvaluator() (Evaluator, error) { return repeatEvaluator{}, nil }

// Complete implements Continuous.
func (Repeat) Complete(mean, variance []float64, _ int, x, _ []float64) {
	copy(mean, x)
	clear(variance)
}

type repeatEvaluator struct{}

func (repeatEvaluator) LogLikelihoods(dst []float64, batch Batch) {
	stride := simd.Pad(1)
	Given{}.LogLikelihoods(dst, batch)
	for i, y := range batch.Values {
		if y != batch.Regressors[i] && !math.IsNaN(y) {
			dst[i/(len(batch.Values)/batch.Steps)*stride] = simd.Never
		}
	}
}

func (repeatEvaluator) Accumulate(Stats, Batch, []float64) {}
