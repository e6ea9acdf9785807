package engine

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
)

// Path is the evidence on each variable, whose gaps a Decoder or a Sampler fills.
// A worker fills the unknowns that it works on, and leaves the others, such as
// missing emissions, to the driver.
type Path []PathSeries

// PathSeries is one variable of a path.
type PathSeries struct {
	evidence.Series
	// Open means that the series is the path's own copy. The others are never written.
	Open bool
}

// Set fills a node's gaps at a step from its state, or its columns.
func (p Path) Set(node, step int, values ...float64) {
	s := &p[node]
	switch {
	case !s.Open:
	case s.States != nil:
		s.States[step] = int32(values[0])
	default:
		own := s.Values[step*len(values):]
		for i, value := range values {
			if math.IsNaN(own[i]) {
				own[i] = value
			}
		}
	}
}
