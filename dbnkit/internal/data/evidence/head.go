package evidence

import (
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// HeadSpans returns up to so many first steps of each sequence.
func (d *Data) HeadSpans(steps int) []Span {
	spans := make([]Span, d.Sequences())
	for i := range spans {
		spans[i] = d.Span(i)
		spans[i].End = spans[i].First + min(steps, spans[i].End-spans[i].First)
	}
	return spans
}

// Head returns a copy of the steps that burn in. Some step must be left.
func (d *Data) Head(net *network.Network, steps int) (*Data, error) {
	if steps >= d.Longest() {
		return nil, fmt.Errorf("option BurnIn: %d rows leave none to score, since the longest sequence has %d", steps, d.Longest())
	}
	head := d.Cut(net, d.HeadSpans(steps)...)
	head.ID = d.ID
	return head, nil
}

// ObservedSteps counts the steps with any evidence, leaving out so many first steps of each sequence.
func (d *Data) ObservedSteps(net *network.Network, skipped int) (count int) {
	nodes := net.Nodes()
	complete := slices.ContainsFunc(d.Series[:len(nodes)], func(s Series) bool { return s.Complete && !s.Empty() })
	for i, head := range d.HeadSpans(skipped) {
		if complete {
			count += d.Bounds[i+1] - head.End
			continue
		}
		for step := head.End; step < d.Bounds[i+1]; step++ {
			if d.observedAt(nodes, step) {
				count++
			}
		}
	}
	return count
}

func (d *Data) observedAt(nodes []network.Variable, step int) bool {
	known := func(x float64) bool { return !math.IsNaN(x) }
	for node := range nodes {
		s, v := &d.Series[node], &nodes[node]
		if s.States != nil && s.States[step] >= 0 || s.Soft != nil && known(s.Soft[step*len(v.States)]) ||
			s.Values != nil && slices.ContainsFunc(s.Values[step*len(v.Columns):][:len(v.Columns)], known) {
			return true
		}
	}
	return false
}
