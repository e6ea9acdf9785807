package arima

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// mostSteps is enough of the data for a start.
const mostSteps = 20_000

// implied returns the values of the process that the readings imply at some parameters, with NaN where they imply none.
func (s *series) implied(params []model.Param) ([]float64, error) {
	reading, err := s.reading.CPD.(cpd.Parametric).WithParams(params)
	if err != nil {
		return nil, err
	}
	linearizer := reading.(cpd.Linearizable).NewLinearizer()
	readings := s.data.Series[s.reading.Node].Values
	values := slices.Repeat([]float64{math.NaN()}, min(len(readings), mostSteps))
	mean := make([]float64, 1)
	var x []float64
	s.data.Runs(s.net, s.reading.Node, 0, len(values), func(family, first, end int) {
		for step := first; step < end && &s.net.Families[family] == s.reading; step++ {
			x = s.regressors(x[:0], step)
			if !floats.HasNaN(x) && linearizer.Linearize(mean, nil, nil, 0, x) == nil {
				values[step] = readings[step] - mean[0]
			}
		}
	})
	return values, nil
}

// regressors appends those of the reading, with the process at 0.
func (s *series) regressors(x []float64, step int) []float64 {
	for _, p := range s.reading.Continuous {
		dim := len(s.net.Variables[p.Variable].Columns)
		if values := s.data.Series[p.Variable].Values; values != nil {
			x = append(x, values[(step-p.Lag)*dim:][:dim]...)
		} else {
			x = append(x, make([]float64, dim)...)
		}
	}
	return x
}

// regress sets the free coefficients of the reading by least squares, and returns the process that they imply.
func (s *series) regress(params []model.Param) ([]float64, error) {
	target, err := s.implied(params)
	if err != nil {
		return nil, err
	}
	size := math.Sqrt(dot(target, target))
	var fitted []term
	for _, i := range s.reading.CPD.(cpd.Parametric).Uses() {
		if p := params[i]; p.Fixed || p.Min != nil || p.Max != nil {
			continue
		}
		next, err := s.termOf(i, params, target, 1+size)
		if err != nil {
			return nil, err
		}
		independent := next.orthogonalise(fitted)
		switch {
		case independent:
			fitted = append(fitted, next)
		case s.data.Series[s.reading.Node].Complete && s.data.Steps() <= mostSteps:
			return nil, fmt.Errorf("the data says nothing of %q: after differencing, its regressor is 0 or follows from the others and the mean; leave it out", params[i].Name)
		}
	}
	for _, t := range fitted {
		share := dot(t.values, target)
		floats.AddScaled(target, -share, t.values)
		for i, coefficient := range t.coefficients {
			params[i].Value += share * coefficient
		}
	}
	if present := len(target) - floats.Count(math.IsNaN, target); present >= s.data.Steps()/2 && math.Sqrt(dot(target, target)) <= 1e-12*size {
		return nil, fmt.Errorf("the series %q has no noise to fit: after differencing it is constant, or follows from the regressors", s.column().Name)
	}
	return target, nil
}

// term is what a combination of the parameters adds to the differenced series.
type term struct{ values, coefficients []float64 }

// termOf finds a parameter's regressor from a move of the given size, since the reading is linear in it.
func (s *series) termOf(param int, params []model.Param, target []float64, move float64) (term, error) {
	moved := slices.Clone(params)
	moved[param].Value += move
	values, err := s.implied(moved)
	if err != nil {
		return term{}, err
	}
	t := term{floats.SubTo(values, target, values), make([]float64, len(params))}
	t.coefficients[param] = move
	return t, nil
}

// orthogonalise is a step of modified Gram-Schmidt. It reports false if nothing is left of the term.
func (t term) orthogonalise(earlier []term) bool {
	before := dot(t.values, t.values)
	for _, other := range earlier {
		share := dot(t.values, other.values)
		floats.AddScaled(t.values, -share, other.values)
		floats.AddScaled(t.coefficients, -share, other.coefficients)
	}
	left := dot(t.values, t.values)
	if !(left > 1e-20*before) {
		return false
	}
	floats.Scale(1/math.Sqrt(left), t.values)
	floats.Scale(1/math.Sqrt(left), t.coefficients)
	return true
}

// dot skips what is missing.
func dot(a, b []float64) (sum float64) {
	for i, x := range a {
		if product := x * b[i]; !math.IsNaN(product) {
			sum += product
		}
	}
	return sum
}
