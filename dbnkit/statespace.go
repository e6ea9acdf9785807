package dbnkit

// statespace holds the options of the linear-Gaussian constructors and verbs.
type statespace struct{}
