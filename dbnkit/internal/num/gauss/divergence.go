package gauss

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Divergences measures how far the parts of a mixture lie from each other.
type Divergences struct {
	Space
	means, covs, precisions []float64 // by part
	logDeterminants         []float64
	diffuse                 []int // the number of each part's diffuse directions
	gap                     []float64
}

// Reset forgets the parts.
func (d *Divergences) Reset(s Space) {
	d.Space = s
	d.means = d.means[:0]
	d.covs = d.covs[:0]
	d.diffuse = d.diffuse[:0]
}

// Add takes the next part.
func (d *Divergences) Add(part *Normal) {
	d.means = append(d.means, part.Mean...)
	d.covs = append(d.covs, part.Cov[:d.Cells()]...)
	d.diffuse = append(d.diffuse, len(part.Diffuse))
}

// Prepare follows the last Add. It widens every part by a sliver of the mixture's
// variance, so that parts which are certain of different values are a finite way apart.
func (d *Divergences) Prepare(weights []float64) {
	const sliver, rounding = 1e-6, 1e-22
	cells := d.Cells()
	for j := range d.N {
		diagonal := j * (d.Stride + 1)
		mean, variance := 0.0, 0.0
		for i, weight := range weights {
			mean += weight * d.means[i*d.Stride+j]
		}
		for i, weight := range weights {
			gap := d.means[i*d.Stride+j] - mean
			variance += weight * (gap*gap + d.covs[i*cells+diagonal])
		}
		for i := range weights {
			own := &d.covs[i*cells+diagonal]
			*own = max(0, *own)*(1+sliver) + sliver*variance + rounding*mean*mean + 1e-200
		}
	}
	d.precisions = append(d.precisions[:0], d.covs...)
	d.logDeterminants = d.logDeterminants[:0]
	d.gap = simd.Zeros(d.gap, d.N)
	for i := range weights {
		d.logDeterminants = append(d.logDeterminants, d.invert(d.precisions[i*cells:][:cells]))
	}
}

// invert inverts a positive definite matrix in place by Gauss-Jordan elimination, and returns its log determinant.
func (s Space) invert(matrix []float64) (logDeterminant float64) {
	for k := range s.N {
		pivotRow := s.row(matrix, k)[:s.N]
		pivot := pivotRow[k]
		logDeterminant += math.Log(pivot)
		pivotRow[k] = 1
		for j := range pivotRow {
			pivotRow[j] /= pivot
		}
		for i := range s.N {
			if i == k {
				continue
			}
			row := s.row(matrix, i)[:s.N]
			factor := row[k]
			row[k] = 0
			floats.AddScaled(row, -factor, pivotRow)
		}
	}
	return logDeterminant
}

// Between returns twice the Kullback-Leibler divergence of a part from a centre, in its two terms: the
// squared Mahalanobis distance, and that of the covariances. If the first is past limit it may be +Inf.
func (d *Divergences) Between(part, centre int, limit float64) (ofMeans, ofCovariances float64) {
	cells := d.Cells()
	for j := range d.gap {
		gap := d.means[part*d.Stride+j] - d.means[centre*d.Stride+j]
		if gap*gap > limit*d.covs[centre*cells+j*(d.Stride+1)] {
			return math.Inf(1), 0
		}
		d.gap[j] = gap
	}
	if d.diffuse[part] != d.diffuse[centre] {
		return math.Inf(1), 0
	}
	ofCovariances = d.logDeterminants[centre] - d.logDeterminants[part] - float64(d.N)
	for i, gap := range d.gap {
		cov := d.covs[part*cells+i*d.Stride:][:d.N]
		for j, precision := range d.precisions[centre*cells+i*d.Stride:][:d.N] {
			ofMeans += precision * gap * d.gap[j]
			ofCovariances += precision * cov[j]
		}
	}
	return ofMeans, ofCovariances
}
