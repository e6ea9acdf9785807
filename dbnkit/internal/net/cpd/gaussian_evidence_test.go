package cpd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"github.com/dbnkit/dbn/dbnkit/model"
)

func noise(rng *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

// randomGaussian has a full covariance in each case with the given probability.
func randomGaussian(t *testing.T, rng *rand.Rand, full float64) *Gaussian {
	t.Helper()
	dim, regressors := 1+rng.IntN(4), rng.IntN(2)*rng.IntN(4)
	shape := Shape{Columns: make([]string, dim), Regressors: make([]string, regressors), Cases: 1 + rng.IntN(10)}
	var normals []Normal
	for range shape.Cases {
		root := mat.NewDense(dim, dim+2, noise(rng, dim*(dim+2)))
		var cov mat.Dense
		cov.Mul(root, root.T())
		declared := model.Normal{Mean: noise(rng, dim), Weights: unflatten(noise(rng, dim*regressors), regressors), Cov: unflatten(cov.RawMatrix().Data, dim)}
		if rng.Float64() >= full {
			for i := range dim {
				declared.Var, declared.Cov = append(declared.Var, cov.At(i, i)), nil
			}
		}
		n, err := newNormal(declared, shape)
		if err != nil {
			t.Fatal(err)
		}
		normals = append(normals, n)
	}
	return gaussianOf(shape, normals, nil)
}

// conditioned gives, through gonum, the log density of what is present of y, and
// the mean and covariance of the whole residual given that.
func conditioned(n *Normal, x, y []float64) (logDensity float64, residual []float64, cov *mat.SymDense) {
	dim := len(y)
	var present, missing []int
	var seen []float64
	residual, cov = make([]float64, dim), mat.NewSymDense(dim, nil)
	prior := mat.NewSymDense(dim, nil)
	for i, v := range y {
		for j := range dim {
			prior.SetSym(i, j, n.Covariance(i, j))
		}
		if residual[i] = v - n.Mean[i] - floats.Dot(n.Weights[i*len(x):][:len(x)], x); math.IsNaN(v) {
			missing = append(missing, i)
		} else {
			present, seen = append(present, i), append(seen, residual[i])
		}
	}
	rest, _ := distmv.NewNormal(make([]float64, dim), prior, nil)
	if present != nil {
		marginal, _ := rest.MarginalNormal(present, nil)
		if logDensity = marginal.LogProb(seen); missing != nil {
			rest, _ = rest.ConditionNormal(present, seen, nil)
		}
	}
	var spread mat.SymDense
	rest.CovarianceMatrix(&spread)
	for a, i := range missing {
		residual[i] = rest.Mean(nil)[a]
		for b, j := range missing {
			cov.SetSym(i, j, spread.At(a, b))
		}
	}
	return logDensity, residual, cov
}

func TestGaussiansWithGapsAndRegressorsMatchConditioning(t *testing.T) {
	const steps = 40
	for seed := range 120 {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		g := randomGaussian(t, rng, float64(seed%3)/2)
		dim, regressors, stride := len(g.Columns), len(g.Regressors), simd.Pad(g.Cases)
		batch := Batch{Steps: steps, Values: noise(rng, steps*dim), Regressors: noise(rng, steps*regressors), Complete: seed%4 == 0}
		for i := range batch.Values {
			if !batch.Complete && rng.IntN(3) == 0 {
				batch.Values[i] = math.NaN()
			}
		}
		logs, weights, stats := make([]float64, steps*stride), make([]float64, steps*stride), g.NewStats()
		for i := range weights {
			if i%stride < g.Cases {
				weights[i] = float64(rng.IntN(4)) * rng.Float64()
			}
		}
		e, err := g.newEvaluator()
		if err != nil {
			t.Fatal(err)
		}
		e.LogLikelihoods(logs, batch)
		e.Accumulate(stats, batch, weights)
		check := func(what string, got, want float64) {
			t.Helper()
			if !(math.Abs(got-want) <= 1e-9*max(1, math.Abs(want))) {
				t.Fatalf("seed %d, %s: %v, want %v", seed, what, got, want)
			}
		}
		for c, moments := range stats.Moments {
			size, total := regressors+dim, 0.0
			sums, products := make([]float64, size), mat.NewDense(size, size, nil)
			for step := range steps {
				x, y := e.at(batch, step)
				logDensity, residual, cov := conditioned(&g.Normals[c], x, y)
				check("log density", logs[step*stride+c], logDensity)
				var part Parts
				g.Normals[c].addTo(&part, x, y)
				check("the part's log density", part.Weights[0], logDensity)
				for i, value := range part.Covs {
					check("the part's covariance", value, cov.At(i/dim, i%dim))
				}
				if weight, point := weights[step*stride+c], append(x[:regressors:regressors], residual...); !allMissing(y) {
					total += weight
					floats.AddScaled(sums, weight, point)
					products.RankOne(products, weight, mat.NewVecDense(size, point), mat.NewVecDense(size, point))
					corner := products.Slice(regressors, size, regressors, size).(*mat.Dense)
					corner.Apply(func(i, j int, v float64) float64 { return v + weight*cov.At(i, j) }, corner)
				}
			}
			check("weight", moments.Weight, total)
			for at, scatter := range moments.Scatter {
				i, j := at/size, at%size
				if moments.diagonal() {
					i, j = at, at
				}
				check("mean", moments.Mean[i], sums[i]/total)
				check(fmt.Sprint("scatter ", i, j), scatter, products.At(i, j)-sums[i]*sums[j]/total)
			}
		}
	}
}
