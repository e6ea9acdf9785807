package cpd

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dbnkit/dbn/dbnkit/internal/phrase"
)

// leastWeight is the posterior mass below which a case counts as unvisited:
// beyond it, sums of squares underflow.
const leastWeight = 1e-100

// Update implements CPD.
func (g *Gaussian) Update(stats Stats, prior Prior) (CPD, []Note, error) {
	return g.update(stats.Moments, prior)
}

func (g *Gaussian) update(moments []Moments, prior Prior) (*Gaussian, []Note, error) {
	normals := slices.Clone(g.Normals)
	var notes []Note
	for c := range normals {
		if moments[c].Weight < leastWeight {
			continue
		}
		var floored []int
		var err error
		if normals[c], floored, err = normals[c].updated(&moments[c], prior.Floors); err != nil {
			return nil, nil, &CaseError{c, err}
		}
		if len(floored) > 0 {
			var columns []string
			for _, i := range floored {
				columns = append(columns, g.Columns[i])
			}
			notes = append(notes, Note{c, "the variance floor binds on " + phrase.List(columns)})
		}
	}
	return gaussianOf(g.Shape, normals), notes, nil
}

// updated regresses the residuals on the regressors and adds the result to the
// current parameters. It also returns the columns where a floor bound.
func (n Normal) updated(m *Moments, floors []float64) (Normal, []int, error) {
	dim, size := len(n.Mean), len(m.Mean)
	regressors := size - dim
	if total := floats.Sum(m.Scatter) + floats.Sum(m.Mean); math.IsNaN(total) || math.IsInf(total, 0) {
		return n, nil, errors.New("the data's squares overflow; rescale its columns")
	}
	next := Normal{Mean: slices.Clone(n.Mean), Weights: slices.Clone(n.Weights), Var: make([]float64, dim)}
	floats.Add(next.Mean, m.Mean[regressors:])
	if m.diagonal() && n.Cov == nil {
		floats.ScaleTo(next.Var, 1/m.Weight, m.Scatter)
		return next, floorVariances(next.Var, floors), nil
	}
	scatter := mat.NewDense(size, size, m.Scatter)
	cov := mat.DenseCopyOf(scatter.Slice(regressors, size, regressors, size))
	if regressors > 0 {
		change, err := regress(scatter, m, regressors)
		if err != nil {
			return n, nil, err
		}
		for i := range dim {
			floats.Add(next.Weights[i*regressors:][:regressors], change.RawRowView(i))
			next.Mean[i] -= floats.Dot(change.RawRowView(i), m.Mean[:regressors])
		}
		var explained mat.Dense
		explained.Mul(change, scatter.Slice(0, regressors, regressors, size))
		cov.Sub(cov, &explained)
	}
	cov.Scale(1/m.Weight, cov)
	if n.Cov == nil {
		for i := range dim {
			next.Var[i] = cov.At(i, i)
		}
		return next, floorVariances(next.Var, floors), nil
	}
	floored, err := floorCovariance(cov, floors)
	return next, floored, cmp.Or(err, next.setCov(cov.RawMatrix().Data))
}

// regress returns the least-squares coefficients of the residuals. Directions in
// which the regressors do not vary get 0, and so keep their current weights.
func regress(scatter *mat.Dense, m *Moments, regressors int) (*mat.Dense, error) {
	size := len(m.Mean)
	scales := make([]float64, regressors)
	for i := range scales {
		if spread := scatter.At(i, i); spread > 1e-28*m.Weight*m.Mean[i]*m.Mean[i] {
			scales[i] = 1 / math.Sqrt(spread)
		}
	}
	values, vectors, err := eigen(rescaled(scatter, scales))
	if err != nil {
		return nil, err
	}
	vectors.Apply(func(i, j int, v float64) float64 {
		if values[j] < 1e-12 {
			return 0
		}
		return v * scales[i] / math.Sqrt(values[j])
	}, vectors)
	var change mat.Dense
	change.Product(scatter.Slice(regressors, size, 0, regressors), vectors, vectors.T())
	return &change, nil
}

// rescaled returns the leading block of a with rows and columns multiplied by scales.
func rescaled(a *mat.Dense, scales []float64) *mat.SymDense {
	b := mat.NewSymDense(len(scales), nil)
	for i := range scales {
		for j := range i + 1 {
			b.SetSym(i, j, a.At(i, j)*scales[i]*scales[j])
		}
	}
	return b
}

func floorVariances(variances, floors []float64) []int {
	var floored []int
	for i, floor := range floors {
		if variances[i] < floor {
			variances[i], floored = floor, append(floored, i)
		}
	}
	return floored
}

// floorCovariance finds the most likely covariance that exceeds diag(floors),
// by raising the eigenvalues of the covariance measured in floors to 1.
func floorCovariance(cov *mat.Dense, floors []float64) ([]int, error) {
	const worstCondition = 1e10 // keeps the result factorable
	scales := make([]float64, len(floors))
	for i, floor := range floors {
		scales[i] = 1 / math.Sqrt(max(floor, cov.At(i, i)/worstCondition))
	}
	values, vectors, err := eigen(rescaled(cov, scales))
	if err != nil {
		return nil, err
	}
	var floored []int
	for i := range scales {
		share := 0.0
		for j := range i + 1 {
			lift := 0.0
			for k := 0; k < len(values) && values[k] < 1; k++ {
				lift += (1 - values[k]) * vectors.At(i, k) * vectors.At(j, k)
			}
			cov.Set(i, j, cov.At(i, j)+lift/(scales[i]*scales[j]))
			cov.Set(j, i, cov.At(i, j))
			share = lift
		}
		if share > 1e-3/float64(len(scales)) {
			floored = append(floored, i)
		}
	}
	return floored, nil
}
