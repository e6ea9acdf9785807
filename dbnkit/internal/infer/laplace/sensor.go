package laplace

import (
	"errors"
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// linearSensor expands the log density of a linear-Gaussian reading, which may be a vector with gaps.
type linearSensor struct {
	cpd.Linearizer
	shape  *cpd.Shape
	hidden []int
	linear cpd.Linearization
	// rows has, for each column, the residual and then its weights on the hidden regressors.
	x, cov, multipliers, inverses, rows []float64
}

func newLinearSensor(f *network.Family, hidden []int) *linearSensor {
	dim := len(f.Shape.Columns)
	s := &linearSensor{Linearizer: f.CPD.(cpd.Linearizable).NewLinearizer(), shape: &f.Shape, hidden: hidden, linear: cpd.NewLinearization(&f.Shape)}
	s.cov = make([]float64, dim*simd.Pad(dim))
	s.multipliers = make([]float64, dim*simd.Pad(dim))
	s.inverses = make([]float64, dim)
	s.rows = make([]float64, dim*simd.Pad(1+len(hidden)))
	return s
}

// expand fills the i-th place of a cpd.Taylor's terms.
func (s *linearSensor) expand(terms [][]float64, at *cpd.Points, i int, y [][]float64) error {
	var c int
	c, s.x = at.At(s.shape, i, s.x[:0])
	if err := s.Linearize(s.linear.Mean, s.linear.Weights, s.linear.Cov, c, s.x); err != nil {
		return err
	}
	s.whiten(y)
	for _, term := range terms {
		term[i] = 0
	}
	k := len(s.hidden)
	for d, inverse := range s.inverses {
		if math.IsNaN(y[d][0]) {
			continue
		}
		if !(inverse > 0 && inverse <= math.MaxFloat64) {
			return errors.New("it has no noise")
		}
		row := s.rows[d*simd.Pad(1+k):]
		residual, weights := row[0], row[1:1+k]
		terms[0][i] += (math.Log(inverse/(2*math.Pi)) - inverse*residual*residual) / 2
		for a, weight := range weights {
			terms[1+a][i] += inverse * residual * weight
			for b, other := range weights[:a+1] {
				terms[1+k+a*(a+1)/2+b][i] -= inverse * weight * other
			}
		}
	}
	return nil
}

// whiten makes the rows of the columns that are present independent, with the precisions in inverses.
func (s *linearSensor) whiten(y [][]float64) {
	dim, width := len(y), simd.Pad(1+len(s.hidden))
	stride := simd.Pad(dim)
	clear(s.rows)
	for d, value := range y {
		copy(s.cov[d*stride:], s.linear.Cov[d*dim:][:dim])
		s.inverses[d] = 0
		if math.IsNaN(value[0]) {
			continue
		}
		s.inverses[d] = 1
		s.rows[d*width] = value[0] - s.linear.Mean[d]
		for a, j := range s.hidden {
			s.rows[d*width+1+a] = s.linear.Weights[d*len(s.x)+j]
		}
	}
	simd.Factor(s.cov, s.multipliers, s.inverses, dim, stride)
	simd.SolveLower(s.rows, s.multipliers, dim, width, stride)
}
