package evidence

import "github.com/dbnkit/dbn/dbnkit/internal/net/network"

// Extended returns a copy with so many unobserved steps after each sequence. They
// repeat the inputs of its last step.
func (d *Data) Extended(net *network.Network, steps int) *Data {
	longer, bounds := &Data{}, []int{0}
	longer.Reset(net)
	for sequence, end := range d.Bounds[1:] {
		longer.Append(net, d, d.Span(sequence))
		for range steps {
			longer.AppendInputs(net, d, Span{end - 1, end})
		}
		bounds = append(bounds, longer.Steps())
	}
	longer.Bounds = bounds
	return longer
}
