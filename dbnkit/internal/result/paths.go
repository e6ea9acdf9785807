package result

import (
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// PathList is a result with a row for each whole path of some discrete nodes.
type PathList struct {
	line      *timeline.Timeline
	nodes     []*network.Variable
	width     int     // the labels of the longest sequence's paths
	states    []int32 // a row of that width for each path; -1 past its end
	firstRows []int
	probs     []float64
}

// NewPathList returns an empty list.
func NewPathList(line *timeline.Timeline, net *network.Network, nodes []int) (*PathList, error) {
	l := &PathList{line: line}
	for _, node := range nodes {
		if !net.Variables[node].Discrete() {
			return nil, fmt.Errorf("node %q is continuous, so its paths cannot be listed; choose discrete nodes with Nodes", net.Variables[node].Name)
		}
		l.nodes = append(l.nodes, &net.Variables[node])
	}
	for sequence, end := range line.Bounds[1:] {
		l.width = max(l.width, (end-line.Bounds[sequence])*len(nodes))
	}
	return l, nil
}

// Add takes a path's states, by step and then by node.
func (l *PathList) Add(sequence int, states []int32, p float64) error {
	const mostLabels = 1 << 26
	if len(l.states)+l.width > mostLabels {
		return fmt.Errorf("the paths have more than %d labels in all; choose fewer nodes with Nodes, or use SamplePaths", mostLabels)
	}
	l.states, l.firstRows, l.probs = append(l.states, states...), append(l.firstRows, l.line.FirstRow(sequence)), append(l.probs, p)
	for range l.width - len(states) {
		l.states = append(l.states, -1)
	}
	return nil
}

// Finish returns the frame.
func (l *PathList) Finish() (frame.Frame, error) {
	var f frame.Frame
	if l.line.Sequence != nil {
		f = append(f, l.line.Sequence.Take(l.firstRows))
	}
	for i := range l.width {
		v := l.nodes[i%len(l.nodes)]
		labels := frame.NewStrings(fmt.Sprintf("%s[%d]", v.Name, 1+i/len(l.nodes)), len(l.probs))
		for row := range l.probs {
			if state := l.states[row*l.width+i]; state >= 0 {
				labels.Strings[row].Value = v.States[state]
			} else {
				labels.SetMissing(row)
			}
		}
		f = append(f, labels)
	}
	return Distinct(append(f, frame.Floats("prob", l.probs)))
}
