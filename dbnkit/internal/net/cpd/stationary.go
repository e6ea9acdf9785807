package cpd

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/markov"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// mostStationaryStates limits a solution that is dense, and is found again at every step of a fit.
const mostStationaryStates = 2000

func init() {
	kinds[model.KindStationary] = kind{compile: func(model.CPD, Shape) (CPD, error) {
		return nil, errors.New("a stationary distribution serves only as the one initial distribution of a node that depends on its own past")
	}}
}

// Dynamics is the distribution of a node whose only parent is itself, one step back.
// One in continuous time also has dt, as its last regressor.
type Dynamics struct {
	CPD
	Shape *Shape
}

// CheckStationary refuses a declaration of a stationary start that says anything more.
func CheckStationary(s model.CPD) error {
	if len(s.Parents)+len(s.Fixed)+len(s.Tied)+len(s.Prior.Counts) > 0 || s.Shared != "" || s.Prior.OnNormals() {
		return errors.New("a stationary start has no parents, and no numbers of its own to fix, tie, share or give a prior")
	}
	return allowOnly(s)
}

// Stationary returns the distribution that the dynamics keep, as a Table or a Gaussian.
func (d Dynamics) Stationary() (CPD, error) {
	start := Shape{States: d.Shape.States, Columns: d.Shape.Columns, Cases: 1}
	if d.Shape.States != nil {
		probs, err := d.stationaryProbs()
		if err != nil {
			return nil, err
		}
		return New(model.CPD{Kind: model.KindTable, Probs: [][]float64{probs}}, start)
	}
	normal, err := d.stationaryNormal()
	if err != nil {
		return nil, err
	}
	return New(model.CPD{Kind: model.KindGaussian, Cases: []model.Normal{normal}}, start)
}

// origin returns regressors of 0. In continuous time any dt would give the same answer.
func (d Dynamics) origin() []float64 {
	x := make([]float64, len(d.Shape.Regressors))
	if dt := slices.Index(d.Shape.Regressors, "dt"); dt >= 0 {
		x[dt] = 1
		if rates, ok := d.CPD.(*Rates); ok {
			x[dt] = rates.shortestStay()
		}
	}
	return x
}

func (d Dynamics) matrix() []float64 {
	size := len(d.Shape.States)
	x := d.origin()
	matrix := make([]float64, size*size)
	for from := range size {
		d.CPD.(Discrete).Probs(matrix[from*size:][:size], from, x)
	}
	return matrix
}

func (d Dynamics) stationaryProbs() ([]float64, error) {
	size := len(d.Shape.States)
	if size > mostStationaryStates {
		return nil, fmt.Errorf("a stationary start takes at most %d states, and the node has %d", mostStationaryStates, size)
	}
	matrix := d.matrix()
	fromAll, err := markov.Limit(slices.Clone(matrix), slices.Repeat([]float64{1 / float64(size)}, size), new(task.Task))
	if err != nil {
		return nil, err
	}
	likeliest := make([]float64, size)
	likeliest[floats.MaxIdx(fromAll)] = 1
	fromOne, err := markov.Limit(matrix, likeliest, new(task.Task))
	if err == nil && !floats.EqualApprox(fromAll, fromOne, 1e-9) {
		err = errors.New("the chain has several sets of states that it never leaves, so it has no single stationary distribution")
	}
	return fromOne, err
}

// linearized returns the weights on the node's own past, the offset and the noise.
func (d Dynamics) linearized() (weights, offset, cov *mat.Dense, err error) {
	dim := len(d.Shape.Columns)
	regressors := len(d.Shape.Regressors)
	own := make([]bool, regressors)
	for i := range dim {
		own[i] = true
	}
	linear, ok := d.CPD.(Linearizable)
	if !ok || !linear.Form(own).Exact(own) {
		return nil, nil, nil, errors.New("a stationary start needs dynamics that are discrete or linear-Gaussian")
	}
	at := NewLinearization(d.Shape)
	err = linear.NewLinearizer().Linearize(at.Mean, at.Weights, at.Cov, 0, d.origin())
	weights = mat.NewDense(dim, regressors, at.Weights).Slice(0, dim, 0, dim).(*mat.Dense)
	return weights, mat.NewDense(dim, 1, at.Mean), mat.NewDense(dim, dim, at.Cov), err
}

func (d Dynamics) stationaryNormal() (model.Normal, error) {
	weights, offset, noise, err := d.linearized()
	if err != nil {
		return model.Normal{}, err
	}
	mean, cov, ok := gauss.Stationary(weights, offset, noise)
	if !ok {
		return model.Normal{}, errors.New("the node never forgets its past, as with a weight of 1 or more, so it has no stationary distribution")
	}
	normal := model.Normal{Mean: mat.Col(nil, 0, mean)}
	if len(normal.Mean) == 1 {
		normal.Var = []float64{cov.At(0, 0)}
		return normal, nil
	}
	for i := range normal.Mean {
		row := make([]float64, len(normal.Mean))
		for j := range row {
			row[j] = cov.At(min(i, j), max(i, j))
		}
		normal.Cov = append(normal.Cov, row)
	}
	return normal, nil
}

// StatsOfStart restates the score of the stationary table as transitions that have the same score.
// A change dP of the matrix moves the start π by π·dP·Z, where Z is the inverse of I - P + 1·π (Schweitzer 1968).
func (d Dynamics) StatsOfStart(start *Table, score []float64) (Stats, error) {
	size := len(d.Shape.States)
	probs := make([]float64, size)
	start.Probs(probs, 0, nil)
	byProbs := mat.NewVecDense(size, nil)
	for entry, state := range start.State {
		byProbs.SetVec(int(state), score[entry]/probs[state])
	}
	matrix := d.matrix()
	fundamental := mat.NewDense(size, size, nil)
	for from := range size {
		floats.SubTo(fundamental.RawRowView(from), probs, matrix[from*size:][:size])
		fundamental.RawRowView(from)[from]++
	}
	var worth mat.VecDense
	if err := worth.SolveVec(fundamental, byProbs); err != nil {
		return Stats{}, err
	}
	// Rows sum to 1, so a shift that makes the weights positive changes no derivative.
	least := mat.Min(&worth)
	stride := simd.Pad(size)
	weights := make([]float64, size*stride)
	batch := Batch{Steps: size, Complete: true, Regressors: slices.Repeat(d.origin(), size)}
	for to := range size {
		batch.States = append(batch.States, int32(to))
		for from, p := range probs {
			weights[to*stride+from] = p * matrix[from*size+to] * (worth.AtVec(to) - least)
		}
	}
	stats := d.NewStats()
	evaluator, err := d.NewEvaluator()
	if err == nil {
		evaluator.Accumulate(stats, batch, weights)
	}
	return stats, err
}

// AddScoreOfStart adds to own what the score of the stationary Gaussian comes to. The
// derivatives by the offset and the noise are the stationary moments of the transposed dynamics.
func (d Dynamics) AddScoreOfStart(own []float64, start *Gaussian, score []float64) error {
	dim := len(d.Shape.Columns)
	weights, _, _, err := d.linearized()
	if err != nil {
		return err
	}
	cells := layout{dim: dim}
	byCov := mat.NewDense(dim, dim, nil)
	for i := range dim {
		for j := range dim {
			byCov.Set(i, j, score[cells.cell(i, j)]/2)
		}
		byCov.Set(i, i, score[cells.cell(i, i)])
	}
	byOffset, byNoise, ok := gauss.Stationary(mat.DenseCopyOf(weights.T()), mat.NewDense(dim, 1, score[:dim]), byCov)
	if !ok {
		return errors.New("the stationary start has no derivatives")
	}
	settled := NewLinearization(&start.Shape)
	if err := start.Linearize(settled.Mean, nil, settled.Cov, 0, nil); err != nil {
		return err
	}
	var throughCov mat.Dense
	throughCov.Product(byNoise, weights, mat.NewDense(dim, dim, settled.Cov))
	x := d.origin()
	by := NewLinearization(d.Shape)
	for i := range dim {
		by.Mean[i] = byOffset.At(i, 0)
		copy(by.Cov[i*dim:], byNoise.RawRowView(i))
		for j, mean := range settled.Mean {
			by.Weights[i*len(x)+j] = 2*throughCov.At(i, j) + by.Mean[i]*mean
		}
	}
	NewReversible(d.CPD.(Linearizable)).Back(own, make([]float64, len(x)), by, 0, x)
	return nil
}
