package cpd

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Stats is the expected sufficient statistics of one distribution, from an E-step.
// Those gathered under the same parameters add up, across sequences, goroutines and files.
type Stats struct {
	Counts  []float64 `json:"counts,omitempty"`  // one per entry of a table
	Moments []Moments `json:"moments,omitempty"` // one per Gaussian
	// Score is the expected derivative of the log density by each named number that
	// the distribution uses. Saved statistics serve an M-step, which has no use for it.
	Score []float64 `json:"-"`
	// Rows, if set, takes a formula's weighted rows in place of its Score.
	Rows *WeightedRows `json:"-"`
}

// Merge adds other to s.
func (s Stats) Merge(other Stats) {
	floats.Add(s.Counts, other.Counts)
	if len(s.Score) == len(other.Score) {
		floats.Add(s.Score, other.Score)
	}
	if s.Rows != nil && other.Rows != nil {
		s.Rows.add(*other.Rows)
	}
	for i, m := range other.Moments {
		s.Moments[i].Merge(m.Weight, m.Mean, m.Scatter)
	}
}

// Scaled returns a copy in which each row has the given weight.
func (s Stats) Scaled(weight float64) Stats {
	scaled := Stats{Counts: slices.Clone(s.Counts), Score: slices.Clone(s.Score)}
	floats.Scale(weight, scaled.Score)
	if s.Rows != nil {
		scaled.Rows = new(WeightedRows)
		scaled.Rows.add(*s.Rows)
		floats.Scale(weight, scaled.Rows.weights)
	}
	floats.Scale(weight, scaled.Counts)
	for _, m := range s.Moments {
		m = m.clone()
		m.Weight *= weight
		floats.Scale(weight, m.Scatter)
		scaled.Moments = append(scaled.Moments, m)
	}
	return scaled
}

// Moments summarises weighted vectors about their own mean, so that data far
// from the origin loses no digits. For a Gaussian the vector is the regressors,
// then the residual under the current parameters.
type Moments struct {
	Weight float64   `json:"weight"`
	Mean   []float64 `json:"mean"`
	// Scatter is the weighted sum of outer products of deviations, or only its diagonal.
	Scatter []float64 `json:"scatter"`
}

func newMoments(dim int, diagonal bool) Moments {
	if diagonal {
		return Moments{Mean: make([]float64, dim), Scatter: make([]float64, dim)}
	}
	return Moments{Mean: make([]float64, dim), Scatter: make([]float64, dim*dim)}
}

func (m *Moments) diagonal() bool { return len(m.Scatter) == len(m.Mean) }

// Merge adds a group with the given total weight, mean and scatter (the pairwise
// update of Chan, Golub and LeVeque 1979). The scatter has the shape of m's.
func (m *Moments) Merge(weight float64, mean, scatter []float64) {
	if weight <= 0 {
		return
	}
	share := weight / (m.Weight + weight)
	between := m.Weight * share
	dim := len(m.Mean)
	for i, centre := range m.Mean {
		gap := mean[i] - centre
		if m.diagonal() {
			m.Scatter[i] += scatter[i] + between*gap*gap
			continue
		}
		for j, other := range m.Mean {
			m.Scatter[i*dim+j] += scatter[i*dim+j] + between*gap*(mean[j]-other)
		}
	}
	for i := range m.Mean {
		m.Mean[i] += share * (mean[i] - m.Mean[i])
	}
	m.Weight += weight
}
