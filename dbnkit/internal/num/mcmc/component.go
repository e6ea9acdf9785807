package mcmc

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
)

// freedom is that of a Student t distribution which stands for a Gaussian guess.
const freedom = 20

// component is a centre and a spread about it.
type component struct {
	centre  []float64
	cov     *mat.SymDense
	root    mat.TriDense
	freedom float64
	student *distmv.StudentsT
}

// newComponent reports false if cov is singular.
func newComponent(centre []float64, cov *mat.SymDense, freedom float64) (component, bool) {
	var factors mat.Cholesky
	if !factors.Factorize(cov) {
		return component{}, false
	}
	c := component{centre: centre, cov: cov, freedom: freedom}
	factors.LTo(&c.root)
	c.student, _ = distmv.NewStudentsT(centre, cov, freedom, nil)
	return c, true
}

// displaced returns x plus a normal draw with the component's covariance, times by.
func (c *component) displaced(x []float64, by float64, rng *rand.Rand) []float64 {
	moved := slices.Clone(x)
	for j := range moved {
		z := by * rng.NormFloat64()
		for i := j; i < len(moved); i++ {
			moved[i] += c.root.At(i, j) * z
		}
	}
	return moved
}

func (c *component) draw(rng *rand.Rand) []float64 {
	return c.displaced(c.centre, math.Sqrt(c.freedom/distuv.ChiSquared{K: c.freedom, Src: rng}.Rand()), rng)
}

// standardised returns x in coordinates where the centre is 0 and the covariance is the identity.
func (c *component) standardised(x []float64) []float64 {
	z := floats.SubTo(make([]float64, len(x)), x, c.centre)
	blas64.Implementation().Dtrsv(blas.Lower, blas.NoTrans, blas.NonUnit, len(z), c.root.RawTriangular().Data, c.root.RawTriangular().Stride, z, 1)
	return z
}

// logVolume is half the log determinant of the covariance.
func (c *component) logVolume() float64 {
	sum := 0.0
	for i := range c.centre {
		sum += math.Log(c.root.At(i, i))
	}
	return sum
}

func vector(x []float64) blas64.Vector { return blas64.Vector{N: len(x), Data: x, Inc: 1} }

// updated returns the weighted moments of a sample, to which c adds a few imagined points.
func (c component) updated(sample []Draw, weights []float64) component {
	const imagined = 4
	total := imagined + floats.Sum(weights)
	centre := slices.Clone(c.centre)
	gap := mat.NewVecDense(len(centre), nil)
	for i, point := range sample {
		floats.AddScaled(centre, weights[i]/total, floats.SubTo(gap.RawVector().Data, point.X, c.centre))
	}
	cov := mat.NewSymDense(len(centre), nil)
	cov.ScaleSym(imagined/total, c.cov)
	for i, point := range sample {
		floats.SubTo(gap.RawVector().Data, point.X, centre)
		cov.SymRankOne(cov, weights[i]/total, gap)
	}
	if next, ok := newComponent(centre, cov, freedom); ok {
		return next
	}
	return c
}
