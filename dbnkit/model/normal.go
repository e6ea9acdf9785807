package model

// Normal is N(Mean + Weights·parents, Var or Cov).
type Normal struct {
	// Weight is a mixture component's share.
	Weight float64   `json:"weight,omitempty"`
	Mean   []float64 `json:"mean"`
	// Weights has a row per component and a column per component of the continuous parents.
	Weights [][]float64 `json:"weights,omitempty"`
	// Var is a covariance that is diagonal and stays so in learning.
	Var []float64   `json:"var,omitempty"`
	Cov [][]float64 `json:"cov,omitempty"`
}
