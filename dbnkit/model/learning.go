package model

import "slices"

// The forms of a covariance that constrain learning further than Diagonal and Full.
const (
	Spherical = "spherical" // one variance for all the columns
	Tied      = "tied"      // one full covariance for all the cases
)

// Learning is the part of a distribution that only Fit reads.
type Learning struct {
	// Fixed lists what Fit leaves alone; see [CPD.Fix].
	Fixed []string `json:"fixed,omitempty"`
	// Tied lists what is the same in all the cases; see [CPD.Tie].
	Tied []string `json:"tied,omitempty"`
	// Shared names the set of distributions that this one equals; see [CPD.Share].
	Shared string `json:"shared,omitempty"`
	// Prior is what Fit believes before it sees the data.
	Prior Imagined `json:"prior,omitzero"`
}

// Imagined is a conjugate prior, stated as data that is added to the real data.
type Imagined struct {
	// Counts is added to the counts of a table, or of a mixture's components.
	Counts [][]float64 `json:"counts,omitempty"`
	// Mean is worth MeanRows rows, and so on.
	Mean        []float64   `json:"mean,omitempty"`
	MeanRows    float64     `json:"mean_rows,omitempty"`
	Weights     [][]float64 `json:"weights,omitempty"`
	WeightsRows float64     `json:"weights_rows,omitempty"`
	Var         []float64   `json:"var,omitempty"`
	VarRows     float64     `json:"var_rows,omitempty"`
}

// OnNormals reports whether the prior says anything about means, weights or variances.
func (p Imagined) OnNormals() bool {
	return len(p.Mean)+len(p.Weights)+len(p.Var) > 0 || p.MeanRows != 0 || p.WeightsRows != 0 || p.VarRows != 0
}

// Fix keeps numbers out of learning; with no arguments, all of them. Each
// argument is "all", a group ("probs", "mean", "weights", "var", "cov", or a
// mixture's "weight" or "component 2"), or one parameter by its name in Params,
// such as "mean(x)". It may end in the cases that it is meant for, as in
// "mean | regime=calm".
func (c CPD) Fix(what ...string) CPD {
	if len(what) == 0 {
		what = []string{"all"}
	}
	c.Fixed = slices.Concat(c.Fixed, what)
	return c
}

// Tie makes numbers, named as for [CPD.Fix], the same in all the cases and
// components named: Tie("cov") learns one covariance, and Tie("all | power=off")
// one row for all the combinations in which power is off.
func (c CPD) Tie(what ...string) CPD {
	c.Tied = slices.Concat(c.Tied, what)
	return c
}

// Share makes all the distributions that are given this name learn one set of
// numbers, as two sensors of the same make would.
func (c CPD) Share(name string) CPD {
	c.Shared = name
	return c
}

// WithCovariance sets the form of a Gaussian's or a mixture's covariances:
// "diagonal", "full", "spherical" or "tied".
func (c CPD) WithCovariance(form string) CPD {
	c.Covariance = form
	return c
}

// WithComponents sets the size of a blank mixture.
func (c CPD) WithComponents(n int) CPD {
	c.Components = n
	return c
}

// PriorCounts gives a table, or a mixture's weights, a Dirichlet prior with
// concentrations 1 + counts. Give a row for each case, or one for all.
func (c CPD) PriorCounts(counts ...[]float64) CPD {
	c.Prior.Counts = counts
	return c
}

// PriorMean gives each mean the prior N(mean, covariance/rows).
func (c CPD) PriorMean(rows float64, mean ...float64) CPD {
	c.Prior.MeanRows, c.Prior.Mean = rows, mean
	return c
}

// PriorWeights gives each column of the weights the prior N(its column in
// weights, covariance/rows). With no weights the centre is 0: ridge regression.
func (c CPD) PriorWeights(rows float64, weights ...[]float64) CPD {
	c.Prior.WeightsRows, c.Prior.Weights = rows, weights
	return c
}

// PriorVar gives each covariance an inverse-Wishart prior, as if that many more
// rows had these variances and no correlation.
func (c CPD) PriorVar(rows float64, variances ...float64) CPD {
	c.Prior.VarRows, c.Prior.Var = rows, variances
	return c
}
