package bind

import (
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// ReadSettings reads the states that a column sets a discrete node to, or -1 at a
// step that it leaves alone. The column is in the input, in future, or in both.
func ReadSettings(net *network.Network, node int, name string, input, future frame.Frame, line *timeline.Timeline, rules Rules) (states []int32, err error) {
	labels := newBinding(net, input, rules).labelsOf(node)
	past, ahead := input.FindLike(name), future.FindLike(name)
	switch {
	case past != nil:
		states, _, err = labels.read(past, line)
	case ahead != nil:
		states = slices.Repeat([]int32{missing}, line.Steps())
	default:
		_, err = slices.Concat(input, future).Need(name)
	}
	if err != nil || ahead == nil {
		return states, err
	}
	rows, err := futureRows(line, future)
	for sequence := range rows {
		for k := 0; err == nil && k < line.Ahead; k++ {
			states[line.Bounds[sequence+1]-line.Ahead+k], err = labels.state(ahead, rows[sequence][k])
		}
	}
	if err != nil {
		return nil, fmt.Errorf("option Future: %w", err)
	}
	return states, nil
}
