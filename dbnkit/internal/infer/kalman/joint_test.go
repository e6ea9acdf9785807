package kalman_test

import (
	"math"
	"math/big"
)

const (
	// A diffuse start has the variance 2^diffuseBits, and the arithmetic has bits to spare.
	diffuseBits, precision = 128, 384
	// A variance above unbounded is infinite in the limit, and one below certain is 0.
	unbounded, certain = 1e24, 1e-40
)

// joint is the one Gaussian over every column at every step, in high precision.
type joint struct {
	*network
	columns []string
	starts  []int // of each node among the columns
	means   []big.Float
	covs    [][]big.Float // the lower triangle
	product big.Float
}

func precise(x float64) *big.Float { return new(big.Float).SetPrec(precision).SetFloat64(x) }

func rounded(x *big.Float) float64 {
	value, _ := x.Float64()
	return value
}

func (j *joint) index(step, node, column int) int {
	return step*len(j.columns) + j.starts[node] + column
}

func (j *joint) cell(a, b int) *big.Float { return &j.covs[max(a, b)][min(a, b)] }

func (j *joint) mean(a int) float64   { return rounded(&j.means[a]) }
func (j *joint) cov(a, b int) float64 { return rounded(j.cell(a, b)) }

func (j *joint) sd(a int) float64 {
	if j.cov(a, a) > unbounded {
		return math.Inf(1)
	}
	return math.Sqrt(max(0, j.cov(a, a)))
}

func (j *joint) addProduct(sum, a, b *big.Float) {
	if a.Sign() != 0 && b.Sign() != 0 {
		sum.SetPrec(precision).Add(sum, j.product.SetPrec(precision).Mul(a, b))
	}
}

func (n *network) joint() *joint {
	j := &joint{network: n}
	for _, v := range n.nodes {
		j.starts, j.columns = append(j.starts, len(j.columns)), append(j.columns, v.columns...)
	}
	j.means = make([]big.Float, len(n.u)*len(j.columns))
	for step := range n.u {
		for node, v := range n.nodes {
			a, arcs := n.at(node, step)
			for d := range v.columns {
				j.addColumn(step, node, d, a, arcs)
			}
		}
	}
	return j
}

func (j *joint) addColumn(step, node, d int, a affine, arcs []arc) {
	own, v := len(j.covs), j.nodes[node]
	j.covs = append(j.covs, make([]big.Float, own+1))
	if v.diffuse && step < v.lag {
		j.cell(own, own).Set(precise(math.Ldexp(1, diffuseBits)))
		return
	}
	j.means[own].Set(precise(a.mean[d]))
	for earlier := range d + 1 {
		if v.continuous {
			j.cell(own, own-d+earlier).Set(precise(a.cov.At(d, earlier)))
		}
		// From its root, a singular covariance is exactly so.
		for source := 0; !v.continuous && source < len(v.columns); source++ {
			j.addProduct(j.cell(own, own-d+earlier), precise(a.root.At(d, source)), precise(a.root.At(earlier, source)))
		}
	}
	var parents []int
	var weights []*big.Float
	regressor := 0
	for _, p := range arcs {
		for column := range j.width(p) {
			weight := precise(a.weights.At(d, regressor))
			if regressor++; p.node < 0 {
				j.addProduct(&j.means[own], weight, precise(j.u[step-p.lag]))
			} else {
				parents, weights = append(parents, j.index(step-p.lag, p.node, column)), append(weights, weight)
			}
		}
	}
	for k, parent := range parents {
		j.addProduct(&j.means[own], weights[k], &j.means[parent])
	}
	for other := range own + 1 {
		for k, parent := range parents {
			j.addProduct(j.cell(own, other), weights[k], j.cell(parent, other))
		}
	}
}

// condition returns the log density of a value, and its standardised innovation or NaN.
func (j *joint) condition(at int, value float64) (logDensity, z float64) {
	variance := j.cov(at, at)
	if variance < certain {
		return 0, math.NaN()
	}
	residual := precise(value)
	residual.Sub(residual, &j.means[at])
	row := make([]big.Float, len(j.covs))
	for a := range row {
		row[a].SetPrec(precision).Set(j.cell(a, at))
	}
	for a := range row {
		gain := precise(0).Quo(&row[a], &row[at])
		j.addProduct(&j.means[a], gain, residual)
		gain.Neg(gain)
		for b := range a + 1 {
			j.addProduct(j.cell(a, b), gain, &row[b])
		}
	}
	if variance > unbounded {
		return -math.Log(2*math.Pi*math.Ldexp(variance, -diffuseBits)) / 2, math.NaN()
	}
	z = rounded(residual) / math.Sqrt(variance)
	return -(math.Log(2*math.Pi*variance) + z*z) / 2, z
}

// read conditions on a step's evidence, and returns its log density.
func (j *joint) read(step int) (sum float64) {
	for node, values := range j.obs[step] {
		for d, y := range values {
			if !math.IsNaN(y) {
				term, _ := j.condition(j.index(step, node, d), y)
				sum += term
			}
		}
	}
	return sum
}

func (j *joint) readAll() (loglik float64) {
	for step := range j.obs {
		loglik += j.read(step)
	}
	return loglik
}

// settled reports whether no variance is infinite.
func (j *joint) settled() bool {
	for a := range j.covs {
		if math.IsInf(j.sd(a), 1) {
			return false
		}
	}
	return true
}
