package cpd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dbnkit/dbn/dbnkit/model"
)

// Normal is N(Mean + Weights·x, covariance). Matrices are row-major.
type Normal struct {
	Mean    []float64
	Weights []float64 // columns×regressors
	Var     []float64 // the diagonal of the covariance
	Cov     []float64 // nil if the covariance is diagonal
	Root    []float64 // Root·Rootᵀ = Cov, even where Cov is singular; nil with Cov
}

func newNormal(s model.Normal, shape Shape) (Normal, error) {
	dim := len(shape.Columns)
	n := Normal{Mean: slices.Clone(s.Mean), Var: slices.Clone(s.Var)}
	err := checkVector("mean", s.Mean, dim)
	switch {
	case err != nil:
	case len(shape.Regressors) > 0:
		n.Weights, err = flatten("weights", s.Weights, dim, len(shape.Regressors))
	case len(s.Weights) > 0:
		err = errors.New("there are weights, but no continuous parents")
	}
	switch {
	case err != nil:
		return n, err
	case (s.Var == nil) == (s.Cov == nil):
		return n, errors.New("give one of var and cov")
	case s.Cov == nil:
		return n, cmp.Or(checkVector("var", s.Var, dim), checkVariances(s.Var))
	}
	cov, err := flatten("cov", s.Cov, dim, dim)
	if err != nil {
		return n, err
	}
	return n, n.setCov(cov)
}

func checkVariances(variances []float64) error {
	if i := slices.IndexFunc(variances, func(v float64) bool { return v < 0 }); i >= 0 {
		return fmt.Errorf("variance %v is negative, so the covariance is not positive semidefinite", variances[i])
	}
	return nil
}

// setCov checks and factors the correlations, so the columns' scales do not matter.
func (n *Normal) setCov(cov []float64) error {
	const tolerance = 1e-9
	dim := len(n.Mean)
	n.Cov, n.Var = cov, make([]float64, dim)
	sd := make([]float64, dim)
	for i := range dim {
		n.Var[i], sd[i] = cov[i*dim+i], math.Sqrt(cov[i*dim+i])
	}
	if err := checkVariances(n.Var); err != nil {
		return err
	}
	correlation := mat.NewSymDense(dim, nil)
	for i := range dim {
		for j := range i + 1 {
			lower, upper, scale := cov[i*dim+j], cov[j*dim+i], sd[i]*sd[j]
			if math.Abs(lower-upper) > tolerance*scale {
				return fmt.Errorf("cov is not symmetric: row %d has %v in column %d, and row %d has %v in column %d", i+1, lower, j+1, j+1, upper, i+1)
			}
			if math.Abs(lower) > (1+tolerance)*scale {
				return fmt.Errorf("cov is not positive semidefinite: the correlation of columns %d and %d is beyond ±1", j+1, i+1)
			}
			cov[j*dim+i] = lower
			if lower != 0 {
				correlation.SetSym(i, j, lower/scale)
			}
		}
	}
	values, vectors, err := eigen(correlation)
	if err != nil {
		return err
	}
	if values[0] < -tolerance {
		return fmt.Errorf("cov is not positive semidefinite: its correlations have the eigenvalue %.3g", values[0])
	}
	n.Root = make([]float64, dim*dim)
	for j, value := range values {
		if value < float64(dim)*0x1p-50 {
			continue // rounding noise, which a square root would magnify
		}
		for i := range dim {
			n.Root[i*dim+j] = sd[i] * vectors.At(i, j) * math.Sqrt(value)
		}
	}
	return nil
}

// eigen returns increasing eigenvalues, and the eigenvectors as columns.
func eigen(a *mat.SymDense) ([]float64, *mat.Dense, error) {
	var decomposition mat.EigenSym
	if floats.HasNaN(a.RawSymmetric().Data) || !decomposition.Factorize(a, true) {
		return nil, nil, errors.New("a covariance cannot be factored; its numbers may be too large")
	}
	var vectors mat.Dense
	decomposition.VectorsTo(&vectors)
	return decomposition.Values(nil), &vectors, nil
}

// Covariance returns one cell of the covariance.
func (n *Normal) Covariance(i, j int) float64 {
	switch {
	case n.Cov != nil:
		return n.Cov[i*len(n.Mean)+j]
	case i == j:
		return n.Var[i]
	}
	return 0
}

// MeanAt fills dst with the mean given regressors x.
func (n *Normal) MeanAt(dst, x []float64) {
	for i, mean := range n.Mean {
		for j, weight := range n.Weights[i*len(x):][:len(x)] {
			mean += weight * x[j]
		}
		dst[i] = mean
	}
}

func (n *Normal) spec() model.Normal {
	s := model.Normal{Mean: slices.Clone(n.Mean), Weights: unflatten(n.Weights, len(n.Weights)/len(n.Mean)), Cov: unflatten(n.Cov, len(n.Mean))}
	if n.Cov == nil {
		s.Var = slices.Clone(n.Var)
	}
	return s
}

func (n *Normal) parameters(shape Shape) []Parameter {
	var list []Parameter
	for i, column := range shape.Columns {
		list = append(list, Parameter{"mean(" + column + ")", n.Mean[i]})
	}
	for i, column := range shape.Columns {
		for j, regressor := range shape.Regressors {
			list = append(list, Parameter{"weight(" + column + ", " + regressor + ")", n.Weights[i*len(shape.Regressors)+j]})
		}
	}
	for i, column := range shape.Columns {
		list = append(list, Parameter{"var(" + column + ")", n.Var[i]})
	}
	for i := 0; n.Cov != nil && i < len(shape.Columns); i++ {
		for j := i + 1; j < len(shape.Columns); j++ {
			list = append(list, Parameter{"cov(" + shape.Columns[i] + ", " + shape.Columns[j] + ")", n.Covariance(i, j)})
		}
	}
	return list
}
