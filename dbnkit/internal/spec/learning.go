package spec

import "slices"

// Learning is the part of a distribution that only Fit reads.
type Learning struct {
	// Fixed lists what Fit leaves alone: "all", a group such as "mean", or one
	// parameter by its name in Params, such as "mean(x)".
	Fixed []string `json:"fixed,omitempty"`
}

// Clone returns a copy that shares nothing with l.
func (l Learning) Clone() Learning {
	l.Fixed = slices.Clone(l.Fixed)
	return l
}
