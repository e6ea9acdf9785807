package spec

// Choice is the part of a distribution that the compact discrete kinds read.
type Choice struct{}
