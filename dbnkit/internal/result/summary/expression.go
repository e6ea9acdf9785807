package summary

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

const (
	// The trapezoid rule over a Gaussian is exact to rounding for a smooth function on
	// few points. One with a step or a kink gets many.
	fewPoints, manyPoints = 97, 8193
	// maxIntegrated is the most parts that each get the trapezoid rule.
	maxIntegrated = 64
	// scattered is the size of the fixed sample that serves several columns, or many parts.
	scattered = 16384
	// negligible is the probability with which an expression may have no value.
	negligible = 1e-9
)

// expression is a formula over some columns of a belief.
type expression struct {
	name    string
	program *formula.Program
	columns []int // of each slot
}

// cloud is a belief as weighted points, with an expression's value at each.
type cloud struct {
	weights, values []float64
	slots           [][]float64
	points          points
	knots, refined  []knot
	machines        map[*expression]*formula.Machine
}

// summarise writes the mean, the sd and the quantiles of e under the belief.
func (c *cloud) summarise(dst []float64, e *expression, b *engine.Belief, levels []float64) error {
	for _, column := range e.columns {
		if b.Covs != nil && marginalOf(b, column).unbounded() {
			for i := range dst[:2+len(levels)] {
				dst[i] = math.NaN()
			}
			dst[1] = math.Inf(1)
			return nil
		}
	}
	first := marginalOf(b, e.columns[0])
	for len(c.slots) < len(e.columns) {
		c.slots = append(c.slots, nil)
	}
	integrated := len(e.columns) == 1 && b.Covs != nil && (len(b.Weights) <= maxIntegrated || b.CDF != nil)
	if integrated {
		c.integrate(first, fewPoints)
	} else {
		c.scatter(b, e.columns)
	}
	err := c.evaluate(e)
	monotone := 0
	if err == nil && len(e.columns) == 1 && len(levels) > 0 && (b.Covs != nil || b.CDF != nil) {
		monotone = c.direction(e)
	}
	if err == nil && integrated && (monotone == 0 && len(levels) > 0 || !c.converged(fewPoints)) {
		c.integrate(first, manyPoints)
		err = c.evaluate(e)
	}
	if err == nil && b.Dense != nil && (monotone == 0 && len(levels) > 0 || !c.converged(len(b.Weights))) {
		c.scatter(b.Dense(), e.columns)
		err = c.evaluate(e)
	}
	if err != nil {
		return err
	}
	dst[0], dst[1] = stat.PopMeanStdDev(c.values, c.weights)
	if math.IsNaN(dst[1]) && !math.IsInf(dst[0], 0) {
		dst[1] = 0 // a constant's variance can round below 0
	}
	c.points = c.points[:0]
	for i := 0; monotone == 0 && len(levels) > 0 && i < len(c.values); i++ {
		c.points = append(c.points, point{c.values[i], c.weights[i]})
	}
	for i, p := range levels {
		if monotone == 0 {
			dst[2+i] = c.points.quantile(p)
			continue
		}
		if monotone < 0 {
			p = 1 - p
		}
		c.machines[e].At(dst[2+i:3+i], []float64{first.quantile(p, &c.points)})
	}
	return nil
}

// grid is equally spaced values of a standard normal, with their weights.
type grid struct{ z, weights []float64 }

var grids = sync.OnceValue(func() map[int]grid {
	all := map[int]grid{}
	for n, reach := range map[int]float64{fewPoints: 12, manyPoints: 8} {
		g := grid{floats.Span(make([]float64, n), -reach, reach), make([]float64, n)}
		for i, z := range g.z {
			g.weights[i] = math.Exp(-z * z / 2)
		}
		floats.Scale(1/floats.Sum(g.weights), g.weights)
		all[n] = g
	}
	return all
})

// integrate lays a grid over each part, or over the quantiles where the parts only match moments.
func (c *cloud) integrate(m marginal, n int) {
	g := grids()[n]
	c.weights, c.slots[0] = c.weights[:0], c.slots[0][:0]
	if m.CDF != nil {
		c.followCurve(m, g)
		return
	}
	for k, weight := range m.Weights {
		mean, sd := m.part(k)
		for i, z := range g.z {
			c.weights, c.slots[0] = append(c.weights, weight*g.weights[i]), append(c.slots[0], mean+sd*z)
		}
	}
}

// converged reports whether the odd and the even points of grids of n points agree on the mean.
func (c *cloud) converged(n int) bool {
	var difference, size float64
	mean := floats.Dot(c.values, c.weights)
	for i, value := range c.values {
		term := c.weights[i] * (value - mean)
		difference, size = difference+term*float64(1-i%n%2*2), size+math.Abs(term)
	}
	return math.Abs(difference) <= 1e-6*size+1e-14*math.Abs(mean)
}

// samples holds, by dimension, a standard normal sample whose mean and covariance are exact.
var samples sync.Map

func normalSample(dim int) *mat.Dense {
	if sample, ok := samples.Load(dim); ok {
		return sample.(*mat.Dense)
	}
	// Each column has one point in every stratum of equal probability, and mirrored pairs.
	sample, rng := mat.NewDense(scattered, dim, nil), task.Random(0, dim)
	for j := range dim {
		for i, stratum := range rng.Perm(scattered / 2) {
			z := math.Copysign(probit((float64(stratum)+0.5)/scattered), rng.Float64()-0.5)
			sample.Set(2*i, j, z)
			sample.Set(2*i+1, j, -z)
		}
	}
	var cov mat.SymDense
	cov.SymOuterK(1.0/scattered, sample.T())
	var inverseRoot mat.SymDense
	var whitened mat.Dense
	_ = inverseRoot.PowPSD(&cov, -0.5) // cov is close to the identity
	whitened.Mul(sample, &inverseRoot)
	samples.Store(dim, &whitened)
	return &whitened
}

// scatter takes the points of a belief as they are, and shares a fixed sample among Gaussian parts.
func (c *cloud) scatter(b *engine.Belief, columns []int) {
	dim, n := len(b.Means)/len(b.Weights), len(columns)
	c.weights = c.weights[:0]
	for j := range columns {
		c.slots[j] = c.slots[j][:0]
	}
	root, used := make([]float64, n*n), 0
	var sample []float64
	if b.Covs != nil {
		sample = normalSample(n).RawMatrix().Data
	}
	for k, weight := range b.Weights {
		count := 1
		if b.Covs != nil {
			count = 2 * int(math.Ceil(weight*scattered/2))
			cholesky(root, b.Covs[k*dim*dim:], dim, columns)
		}
		for range count {
			c.weights = append(c.weights, weight/float64(count))
			for j, column := range columns {
				x := b.Means[k*dim+column]
				for i := 0; sample != nil && i <= j; i++ {
					x += root[j*n+i] * sample[used%scattered*n+i]
				}
				c.slots[j] = append(c.slots[j], x)
			}
			used++
		}
	}
}

// cholesky factors some columns of a covariance which, unlike gonum's, may be singular.
func cholesky(root, cov []float64, dim int, columns []int) {
	n := len(columns)
	for i, row := range columns {
		for j, column := range columns[:i+1] {
			rest := cov[row*dim+column] - floats.Dot(root[i*n:][:j], root[j*n:][:j])
			root[i*n+j] = 0
			switch {
			case i == j && rest > 1e-14*cov[row*dim+row]:
				root[i*n+j] = math.Sqrt(rest)
			case i != j && root[j*n+j] > 0:
				root[i*n+j] = rest / root[j*n+j]
			}
		}
	}
}

// evaluate fills the values. Where there is none, far in a tail, the point loses its weight.
func (c *cloud) evaluate(e *expression) error {
	if c.machines[e] == nil {
		c.machines[e] = e.program.NewMachine()
	}
	c.values = simd.Resize(c.values, len(c.weights))
	c.machines[e].Over([][]float64{c.values}, c.slots[:len(e.columns)], len(c.values))
	lost := 0.0
	for i, value := range c.values {
		if !(math.Abs(value) <= math.MaxFloat64) {
			lost, c.values[i], c.weights[i] = lost+c.weights[i], 0, 0
		}
	}
	if lost > negligible {
		return fmt.Errorf("expression %q has no finite value with probability %.2g, as where it takes the log or root of a negative number", e.name, lost)
	}
	return nil
}

// direction is 1 if the expression rises over the range of the points, -1 if it
// falls, and otherwise 0. The quantiles of such an expression follow from its column's.
func (c *cloud) direction(e *expression) int {
	const probes = 257
	low, high := math.Inf(1), math.Inf(-1)
	for i, x := range c.slots[0] {
		if c.weights[i] > negligible*negligible {
			low, high = min(low, x), max(high, x)
		}
	}
	var buffer [2 * probes]float64
	x, y := floats.Span(buffer[:probes], low, high), buffer[probes:]
	c.machines[e].Over([][]float64{y}, [][]float64{x}, probes)
	if floats.HasNaN(y) {
		return 0
	}
	if slices.IsSorted(y) {
		return 1
	}
	slices.Reverse(y)
	if slices.IsSorted(y) {
		return -1
	}
	return 0
}
