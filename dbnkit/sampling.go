package dbnkit

// sampling holds the options of the posterior sampler.
type sampling struct{}
