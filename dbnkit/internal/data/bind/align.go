package bind

import (
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Align matches a frame's columns to a network, and puts its rows in order of sequence and time.
func Align(net *network.Network, input frame.Frame, columns Rules, time timeline.Rules) (*Binding, *timeline.Timeline, error) {
	binding, err := Match(net, input, columns)
	if err != nil {
		return nil, nil, err
	}
	line, err := timeline.New(input, binding.Timing(time))
	return binding, line, err
}

// Timing adds to the user's rules for time what the network and its columns imply.
func (b *Binding) Timing(time timeline.Rules) timeline.Rules {
	time.Used = b.Used
	time.Taken = b.Taken
	time.Irregular = b.net.DT >= 0
	return time
}

// Unobserved returns evidence in which nothing is known at any step.
func Unobserved(net *network.Network, line *timeline.Timeline) *evidence.Data {
	return &evidence.Data{Bounds: line.Bounds, Series: make([]evidence.Series, len(net.Variables))}
}
