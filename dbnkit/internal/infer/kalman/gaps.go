package kalman

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// gaps is what the present columns of a node's noise say about the missing ones.
type gaps struct {
	values []float64
	// The noise is shares·(the present noise) plus a remainder with covariance cov.
	// If the noises are independent there are no shares, and cov is only the variances.
	shares, cov []float64
	// Below its floor, the variance of a column is the rounding left by those before it.
	floors, innovation []float64
}

// of conditions a sensor's noise on its evidence at the assembled step.
func (g *gaps) of(a *assembler, t *term) {
	g.values = g.values[:0]
	for _, r := range t.readings {
		g.values = append(g.values, a.Sensors[r.group].Values[r.row])
	}
	cov := t.cov
	if t.curved && a.method == unscented {
		// The sigma points have added to the noise.
		s, row := a.Sensors[t.readings[0].group], t.readings[0].row
		g.cov = g.cov[:0]
		for i := range t.dim {
			g.cov = append(g.cov, s.Cov()[(row+i)*s.Stride+row:][:t.dim]...)
		}
		cov = g.cov
	}
	g.condition(cov, nil)
}

// condition takes the columns of values that are present, one at a time. Given
// the residuals, it returns their log density on the noise's support.
func (g *gaps) condition(cov, residuals []float64) (logDensity float64) {
	dim := len(g.values)
	if len(cov) < dim*dim {
		return g.conditionIndependent(cov, residuals)
	}
	g.cov, g.shares, g.innovation = append(g.cov[:0], cov...), simd.Zeros(g.shares, dim*dim), simd.Zeros(g.innovation, dim)
	g.floors = g.floors[:0]
	for k := range dim {
		g.floors = append(g.floors, 1e-13*cov[k*dim+k])
	}
	for k, y := range g.values {
		if math.IsNaN(y) {
			continue
		}
		own, row := g.shares[k*dim:][:dim], g.cov[k*dim:][:dim]
		floats.ScaleTo(g.innovation, -1, own)
		g.innovation[k]++
		if variance := row[k]; variance > g.floors[k] {
			for i := range dim {
				if share := g.cov[i*dim+k] / variance; i != k && share != 0 {
					floats.AddScaled(g.shares[i*dim:][:dim], share, g.innovation)
					floats.AddScaled(g.cov[i*dim:][:dim], -share, row)
				}
			}
			if residuals != nil {
				surprise := floats.Dot(g.innovation, residuals)
				logDensity -= (math.Log(2*math.Pi*variance) + surprise*surprise/variance) / 2
			}
		}
		clear(own)
		own[k] = 1
		for i := range dim {
			row[i], g.cov[i*dim+k] = 0, 0
		}
	}
	return logDensity
}

func (g *gaps) conditionIndependent(variances, residuals []float64) (logDensity float64) {
	g.cov, g.shares = append(g.cov[:0], variances...), g.shares[:0]
	for k, variance := range variances {
		if residuals != nil && variance > 0 && !math.IsNaN(g.values[k]) {
			logDensity -= (math.Log(2*math.Pi*variance) + residuals[k]*residuals[k]/variance) / 2
		}
	}
	return logDensity
}

// sharesOf returns the share of each present noise in that of a missing column.
func (g *gaps) sharesOf(i int) []float64 {
	if len(g.shares) == 0 {
		return nil
	}
	return g.shares[i*len(g.values):][:len(g.values)]
}

// remainder returns the variance that the present noises leave to a missing column.
func (g *gaps) remainder(i int) float64 {
	if len(g.shares) == 0 {
		return g.cov[i]
	}
	return g.cov[i*(len(g.values)+1)]
}

// complete sets dst to the values, with each missing one's mean given the rest.
func (g *gaps) complete(dst, expected []float64) {
	for i, y := range g.values {
		dst[i] = y
		if !math.IsNaN(y) {
			continue
		}
		dst[i] = expected[i]
		for k, share := range g.sharesOf(i) {
			if share != 0 {
				dst[i] += share * (g.values[k] - expected[k])
			}
		}
	}
}

// weightsOf returns the weights on the state of a sensor's i-th column.
func (a *assembler) weightsOf(t *term, i int) []float64 {
	r := t.readings[i]
	return a.Sensors[r.group].Weights[r.row*a.Stride:][:a.Stride]
}

// expected fills dst with a sensor's mean at a state.
func (a *assembler) expected(dst []float64, t *term, state []float64) {
	for i, r := range t.readings {
		dst[i] = a.Sensors[r.group].Offset[r.row] + floats.Dot(a.weightsOf(t, i), state[:a.Stride])
	}
}
