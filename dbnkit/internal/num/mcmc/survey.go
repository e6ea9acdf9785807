package mcmc

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
)

// ErrNoDensity is what Survey returns if the density is 0 wherever it looks.
var ErrNoDensity = errors.New("the density is 0 all around the start")

// Survey returns the mean and covariance of the peak near a guess, from values alone, which
// may be noisy. It is adaptive importance sampling, whose weights are tempered so that many
// points count however poor the guess is (Korba and Portier 2022).
func Survey(target Target, guess Mode, rng *rand.Rand) (Mode, error) {
	const mostRounds, effectiveShare = 40, 0.25
	shape, ok := newComponent(guess.X, guess.Cov, freedom)
	if !ok {
		return guess, ErrNoDensity
	}
	points := make([]Draw, 60+20*len(guess.X))
	logRatios := make([]float64, len(points))
	for round, power := 0, 0.0; round < mostRounds && power < 1; round++ {
		seed := rng.Uint64()
		for i := range points {
			points[i].X = shape.draw(rng)
		}
		err := task.Parallel(len(points), func(i int) (err error) {
			points[i].Value, err = target.Value(points[i].X, seed+uint64(i))
			logRatios[i] = points[i].Value - shape.student.LogProb(points[i].X)
			return err
		})
		if err != nil {
			return guess, err
		}
		if math.IsInf(floats.Max(logRatios), -1) {
			return guess, ErrNoDensity
		}
		var weights []float64
		weights, power = tempered(logRatios, effectiveShare*float64(len(points)))
		shape = shape.updated(points, weights)
	}
	value, err := target.Value(shape.centre, rng.Uint64())
	return Mode{shape.centre, value, shape.cov}, err
}

// tempered raises importance ratios to a power, which it lowers from 1 until enough of
// them count. The weights sum to their effective number.
func tempered(logRatios []float64, enough float64) (weights []float64, power float64) {
	const least = 1e-30
	weights = make([]float64, len(logRatios))
	top := floats.Max(logRatios)
	for power = 1; ; power *= 0.8 {
		for i, log := range logRatios {
			weights[i] = math.Exp(power * (log - top))
		}
		floats.Scale(floats.Sum(weights)/floats.Dot(weights, weights), weights)
		if floats.Sum(weights) >= enough || power < least {
			return weights, power
		}
	}
}
