package kalman_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/mat"

	"github.com/dbnkit/dbn/dbnkit"
)

// transform gives the mean and covariance of a function of x, and its covariance with x.
type transform func(mean *mat.VecDense, cov *mat.Dense) (*mat.VecDense, *mat.Dense, *mat.Dense)

func product(factors ...mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Product(factors...)
	return &m
}

// correct moves a Gaussian by what is learned of another that it is correlated with.
func correct(mean *mat.VecDense, cov, cross *mat.Dense, expected *mat.VecDense, spread *mat.Dense, found *mat.VecDense, left *mat.Dense) (*mat.VecDense, *mat.Dense) {
	var gain, change, newCov mat.Dense
	var surprise, newMean mat.VecDense
	dbnkit.Check(gain.Solve(spread, cross.T()))
	surprise.SubVec(found, expected)
	newMean.MulVec(gain.T(), &surprise)
	newMean.AddVec(&newMean, mean)
	change.Sub(left, spread)
	newCov.Add(cov, product(gain.T(), &change, &gain))
	return &newMean, &newCov
}

// textbook is the plain Gaussian filter and Rauch-Tung-Striebel smoother, on complete data.
type textbook struct {
	states, sensors           []string
	move, sense               transform
	processNoise, sensorNoise mat.Matrix
}

// want compares an engine with it, from a start of the given mean and covariance.
func (b textbook) want(t *testing.T, m *dbnkit.Model, obs dataframe.DataFrame, engine dbnkit.Option, mean *mat.VecDense, cov *mat.Dense, within float64) {
	t.Helper()
	check := func(verb string, result dataframe.DataFrame, step int, mean *mat.VecDense, cov *mat.Dense) {
		for i, column := range b.states {
			what := fmt.Sprint(verb, ", step ", step, ", ", column)
			wantNear(t, what+" mean", cell(result, step, column+".mean"), mean.AtVec(i), within)
			wantNear(t, what+" sd", cell(result, step, column+".sd"), math.Sqrt(cov.At(i, i)), within)
		}
	}
	filtered, smoothed := sound(dbnkit.Filter(m, obs, engine)), sound(dbnkit.Smooth(m, obs, engine))
	var back []func(*mat.VecDense, *mat.Dense) (*mat.VecDense, *mat.Dense)
	for step := range obs.Nrow() {
		read := mat.NewVecDense(len(b.sensors), nil)
		for i, name := range b.sensors {
			read.SetVec(i, cell(obs, step, name))
		}
		expected, spread, cross := b.sense(mean, cov)
		spread.Add(spread, b.sensorNoise)
		now, nowCov := correct(mean, cov, cross, expected, spread, read, scaled(0, spread))
		check("Filter", filtered, step, now, nowCov)
		next, nextCov, kernel := b.move(now, nowCov)
		nextCov.Add(nextCov, b.processNoise)
		mean, cov = next, nextCov
		back = append(back, func(later *mat.VecDense, laterCov *mat.Dense) (*mat.VecDense, *mat.Dense) {
			return correct(now, nowCov, kernel, next, nextCov, later, laterCov)
		})
	}
	for step := len(back) - 1; step >= 0; step-- {
		mean, cov = back[step](mean, cov)
		check("Smooth", smoothed, step, mean, cov)
	}
}
