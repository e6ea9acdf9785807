package cpd

// Blend finds the mean and variance of each column of a mixture.
type Blend struct {
	moments Moments
	scatter []float64
}

// NewBlend returns an empty blend of dim columns.
func NewBlend(dim int) *Blend { return &Blend{newMoments(dim, true), make([]float64, dim)} }

// Add mixes in a part.
func (b *Blend) Add(weight float64, mean, variance []float64) {
	for i, v := range variance {
		b.scatter[i] = weight * v
	}
	b.moments.Merge(weight, mean, b.scatter)
}

// Take returns the result and empties the blend.
func (b *Blend) Take(mean, variance []float64) {
	m := &b.moments
	for i, scatter := range m.Scatter {
		mean[i], variance[i] = m.Mean[i], scatter/m.Weight
	}
	m.Weight = 0
	clear(m.Mean)
	clear(m.Scatter)
}
