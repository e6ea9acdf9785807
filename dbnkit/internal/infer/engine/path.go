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

// Reopen puts back the gaps that the job's evidence has in a span.
func (p Path) Reopen(job *Job, span evidence.Span) {
	for node, s := range p {
		if !s.Open {
			continue
		}
		given, dim := &job.Data.Series[node], len(job.Net.Variables[node].Columns)
		for i := span.First * dim; i < span.End*dim; i++ {
			s.Values[i] = math.NaN()
			if given.Values != nil {
				s.Values[i] = given.Values[i]
			}
		}
		for step := span.First; dim == 0 && step < span.End; step++ {
			s.States[step] = -1
			if given.States != nil {
				s.States[step] = given.States[step]
			}
		}
	}
}
