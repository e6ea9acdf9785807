package spec

// Dynamics is the part of a distribution that the time-varying linear kinds read.
type Dynamics struct{}
