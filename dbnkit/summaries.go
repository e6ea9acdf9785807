package dbnkit

// summaries holds the options that ask for more than means and standard deviations.
type summaries struct{}
