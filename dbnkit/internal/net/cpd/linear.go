package cpd

import "slices"

// Linearizable is a continuous distribution with a mean, a Jacobian and a
// covariance at any regressors, which is what the Kalman engines need.
type Linearizable interface {
	CPD
	// Form says how the distribution depends on the regressors marked as hidden.
	// It holds for every case and for any values of the named numbers.
	Form(hidden []bool) Form
	// NewLinearizer returns working space for one goroutine.
	NewLinearizer() Linearizer
}

// Form is how a distribution depends on its hidden regressors.
type Form struct {
	// Gaussian means that it is normal, or a point, given all its regressors.
	// Otherwise only its moments are known.
	Gaussian bool
	// Affine means that the mean is a + W·hidden, where a and W depend on the
	// other regressors at most.
	Affine bool
	// Steady means that it is Affine, and that neither W nor the covariance
	// depends on any regressor.
	Steady bool
	// Opaque means that Linearize lacks the derivatives by some hidden regressors.
	Opaque bool
	// InMean and InNoise mark the regressors, hidden or not, on which the mean
	// and the covariance depend.
	InMean, InNoise []bool
	// Angle means that the node is a direction in radians, so that its
	// differences wrap at ±π.
	Angle bool
}

// Exact reports whether the distribution is linear-Gaussian in the hidden regressors.
func (f Form) Exact(hidden []bool) bool {
	for i, inNoise := range f.InNoise {
		if inNoise && hidden[i] {
			return false
		}
	}
	return f.Gaussian && f.Affine
}

// Linearizer evaluates a Linearizable without allocating.
type Linearizer interface {
	// Linearize fills, for case c at regressors x, the mean (columns), its
	// derivatives (columns×regressors) and the covariance (columns×columns).
	// weights and cov may each be nil when they are not wanted. Derivatives by
	// regressors that are not hidden are never read. It fails if a value is not
	// finite, or a variance is negative.
	Linearize(mean, weights, cov []float64, c int, x []float64) error
}

// Form implements Linearizable.
func (g *Gaussian) Form([]bool) Form { return steadyForm(len(g.Regressors)) }

// steadyForm is that of a Normal with n regressors.
func steadyForm(n int) Form {
	return Form{Gaussian: true, Affine: true, Steady: true, InMean: slices.Repeat([]bool{true}, n), InNoise: make([]bool, n)}
}

// NewLinearizer implements Linearizable.
func (g *Gaussian) NewLinearizer() Linearizer { return g }

// Linearize implements Linearizer.
func (g *Gaussian) Linearize(mean, weights, cov []float64, c int, x []float64) error {
	n := &g.Normals[c]
	n.MeanAt(mean, x)
	copy(weights, n.Weights)
	copy(cov, n.Cov)
	if cov != nil && n.Cov == nil {
		clear(cov)
		for i, variance := range n.Var {
			cov[i*len(n.Var)+i] = variance
		}
	}
	return nil
}
