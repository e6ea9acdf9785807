package cpd

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
	"gonum.org/v1/gonum/floats"
)

// Cumulative is a scalar distribution that is no mixture of Gaussians, and knows its CDF.
type Cumulative interface {
	CDF(c int, x []float64, value float64) float64
}

// Parts is a mixture of Gaussians. Matrices are row-major.
type Parts struct {
	Weights []float64
	Means   []float64 // parts×columns
	Covs    []float64 // parts×columns×columns
}

// Add appends, with the given total weight, the distribution of a node in case c
// given the part of y that is present. A distribution that is neither a Gaussian
// nor a mixture adds one part with its mean and variances.
func (p *Parts) Add(weight float64, d Continuous, c int, x, y []float64) {
	switch d := d.(type) {
	case *Gaussian:
		d.Normals[c].addTo(p, x, y)
		p.Weights[len(p.Weights)-1] = weight
	case *Mixture:
		first := len(p.Weights)
		for k, share := range d.Shares[c] {
			d.Layers[k].Normals[c].addTo(p, x, y)
			p.Weights[first+k] += math.Log(share)
		}
		total := floats.LogSumExp(p.Weights[first:])
		for k, l := range p.Weights[first:] {
			p.Weights[first+k] = weight * math.Exp(l-total)
		}
	default:
		mean, cov := p.grow(weight, len(y))
		d.Complete(mean, cov[:len(y)], c, x, y)
		for i := len(y) - 1; i > 0; i-- {
			cov[i*len(y)+i], cov[i] = cov[i], 0
		}
	}
}

func (p *Parts) grow(weight float64, dim int) (mean, cov []float64) {
	p.Weights = append(p.Weights, weight)
	p.Means = append(p.Means, make([]float64, dim)...)
	p.Covs = append(p.Covs, make([]float64, dim*dim)...)
	return p.Means[len(p.Means)-dim:], p.Covs[len(p.Covs)-dim*dim:]
}

// addTo appends n given what is present of y. The part's weight is the log density of that.
func (n *Normal) addTo(p *Parts, x, y []float64) {
	mean, cov := p.grow(0, len(y))
	p.Weights[len(p.Weights)-1] = n.condition(mean, cov, len(y), x, y)
}

// SampleMissing replaces the NaNs of y by a draw given the rest.
func SampleMissing(y []float64, d CPD, c int, x []float64, rng *rand.Rand) {
	if !floats.HasNaN(y) {
		return
	}
	if counts, ok := d.(*Multinomial); ok {
		counts.SampleGiven(y, c, x, rng)
		return
	}
	if allMissing(y) {
		d.Sample(y, c, x, rng)
		return
	}
	var given, drawn Parts
	given.Add(1, d.(Continuous), c, x, y)
	k := resample.Draw(given.Weights, rng.Float64())
	if m, ok := d.(*Mixture); ok {
		d = m.Layers[k]
	}
	// A free draw's distance from its own conditional mean has the conditional covariance.
	free := make([]float64, len(y))
	d.Sample(free, c, x, rng)
	masked := slices.Clone(free)
	for i, v := range y {
		if math.IsNaN(v) {
			masked[i] = v
		}
	}
	drawn.Add(1, d.(Continuous), c, x, masked)
	for i, v := range y {
		if math.IsNaN(v) {
			y[i] = given.Means[k*len(y)+i] + free[i] - drawn.Means[i]
		}
	}
}
