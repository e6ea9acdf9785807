package dbnkit

import "slices"

const maxSweeps = 1_000_000

// Clusters names the nodes that engines "bk", "loopy", "meanfield" and "gibbs" keep together.
// Within a cluster nothing is approximated, so larger ones are more accurate and cost
// more. A node that is not named is alone, and with no arguments every node is.
// Without this option, each engine forms small clusters of its own.
func Clusters(clusters ...[]string) Option {
	return option("Clusters", forEngine, func(s *settings) {
		s.Clusters = append(append([][]string{}, s.Clusters...), clusters...)
	}).requiring(!slices.ContainsFunc(clusters, func(names []string) bool { return len(names) == 0 }), "a cluster is empty")
}

// Sweeps sets the most passes over a sequence that engines "bk" and "loopy" (by
// default 100) or "meanfield" (500) make before they give up on converging. For
// "gibbs" it is the number that each of its four runs averages (200).
func Sweeps(n int) Option {
	return option("Sweeps", forEngine, func(s *settings) { s.Sweeps = n }).
		requiring(n >= 1 && n <= maxSweeps, "the number must be from 1 to %d, not %d", maxSweeps, n)
}
