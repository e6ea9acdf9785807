package mcmc

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// With several modes a chain is on pairs of a point x and a mode k, with the density
// p(x)·r(k | x), where r shares each point among the modes' shapes. So x alone has the
// density p (Pompe, Holmes and Łatuszyński 2020).

// logShares returns log r(k | x) for each mode k.
func (s *sampler) logShares(x []float64) []float64 {
	logs := make([]float64, len(s.kernels))
	for k := range logs {
		logs[k] = s.kernels[k].shape().student.LogProb(x)
	}
	floats.AddConst(-floats.LogSumExp(logs), logs)
	return logs
}

// changeMode draws the mode given the point, and tries a jump.
func (s *sampler) changeMode(c *chain) error {
	shares := s.logShares(c.X)
	for k, log := range shares {
		shares[k] = math.Exp(log)
	}
	if !floats.HasNaN(shares) {
		c.Mode = int(distuv.NewCategorical(shares, c.rng).Rand())
	}
	return s.jump(c)
}

// jump proposes the point that lies in another mode's shape as the chain does in its own.
func (s *sampler) jump(c *chain) error {
	other := (c.Mode + 1 + c.rng.IntN(len(s.kernels)-1)) % len(s.kernels)
	from, to := s.kernels[c.Mode].shape(), s.kernels[other].shape()
	x := from.standardised(c.X)
	blas64.Trmv(blas.NoTrans, to.root.RawTriangular(), vector(x))
	floats.Add(x, to.centre)
	next, err := s.stateAt(x, c.rng)
	if err != nil {
		return err
	}
	next.Mode = other
	there := next.Value + next.Correction + s.logShares(x)[other] + to.logVolume()
	here := c.Value + c.Correction + s.logShares(c.X)[c.Mode] + from.logVolume()
	if accepts(there-here, c.rng) {
		c.state = next
	}
	return nil
}
