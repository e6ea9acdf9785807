package kalman_test

import (
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"
)

// noiseFree returns a stable system with more noise-free sensors than it has noises, far from a normal matrix.
func noiseFree(seed int) *dbnkit.Model {
	rng := rand.New(rand.NewPCG(uint64(seed), 9))
	n := 2 + seed%4
	noises := rng.IntN(n)
	random := func(rows int) *mat.Dense {
		matrix := mat.NewDense(rows, n, nil)
		matrix.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, matrix)
		return matrix
	}
	rowsOf := func(matrix *mat.Dense) [][]float64 { return slices.Collect(slices.Chunk(matrix.RawMatrix().Data, n)) }
	transition := random(n)
	var eigen mat.Eigen
	eigen.Factorize(transition, mat.EigenNone)
	radius := 0.0
	for _, value := range eigen.Values(nil) {
		radius = max(radius, cmplx.Abs(value))
	}
	transition.Scale(0.97/radius, transition)
	sensors := rowsOf(random(noises + 1 + rng.IntN(n-noises)))
	move := dbnkit.Normal{Mean: random(1).RawRowView(0), Weights: rowsOf(transition), Var: make([]float64, n)}
	for i := range noises {
		move.Var[i] = 1
	}
	start := dbnkit.Normal{Mean: make([]float64, n), Var: slices.Repeat([]float64{1}, n)}
	reading := dbnkit.Normal{Mean: make([]float64, len(sensors)), Weights: sensors, Var: make([]float64, len(sensors))}
	return sound(dbnkit.NewModel(
		dbnkit.Vector("x", []string{"x0", "x1", "x2", "x3", "x4"}[:n]...).
			Starts(dbnkit.Gaussian([]dbnkit.Normal{start})).Follows(dbnkit.Gaussian([]dbnkit.Normal{move}, "x[t-1]")),
		dbnkit.Vector("y", []string{"y0", "y1", "y2", "y3", "y4"}[:len(sensors)]...).
			Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{reading}, "x"))))
}

func TestRedundantNoiseFreeSensorsKeepToTheTruth(t *testing.T) {
	const steps = 200
	for seed := range 150 {
		m := noiseFree(seed)
		truth := sound(dbnkit.Simulate(m, steps, dbnkit.Seed(seed)))
		smoothed, err := dbnkit.Smooth(m, truth, dbnkit.Ignore("x"))
		if err != nil {
			t.Errorf("seed %d: %v", seed, err)
			continue
		}
		for _, step := range []int{steps / 2, steps - 1} {
			gap := math.Abs(cell(smoothed, step, "x0.mean") - cell(truth, step, "x0"))
			if sd := cell(smoothed, step, "x0.sd"); !(gap <= 1e-7+5*sd) {
				t.Errorf("seed %d, step %d: the state is %.3g off, with an sd of %.3g", seed, step, gap, sd)
			}
		}
		wrong := truth.Col("y0").Float()
		wrong[steps-1] += 0.01
		if _, err := dbnkit.Score(m, truth.Mutate(series.New(wrong, series.Float, "y0")), dbnkit.Ignore("x")); !errors.Is(err, evidence.ErrImpossible) {
			t.Errorf("seed %d: a wrong reading gives %v", seed, err)
		}
	}
}
