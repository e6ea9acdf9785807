package factor

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Sink takes the posteriors of factors for one goroutine: as statistics, or if those are nil as results.
type Sink struct {
	*Reader
	Out   *engine.Output
	Stats network.Stats
}

// Wants reports whether the sink has a use for a factor's posterior.
func (s *Sink) Wants(f *Factor) bool {
	if s.Stats != nil {
		return s.Learns(f)
	}
	return s.Out != nil && f.Kind != Evidence && slices.Contains(s.Out.Nodes, f.Node)
}

// Take hands over a wanted factor's posterior at the steps from first to end.
func (s *Sink) Take(f *Factor, first, end int, posterior []float64) error {
	if s.Stats != nil {
		return s.Accumulate(s.Stats, f, first, end, posterior)
	}
	s.Report(s.Out, slices.Index(s.Out.Nodes, f.Node), f, first, end, posterior)
	return nil
}
