package kalman

import (
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
)

type reading struct{ group, row int }

// group is the readings of one gauss.Sensor.
type group struct {
	nodes, columns []int // of each row
	pinned         bool  // they are columns of the state
}

// groupReadings puts evidence on the state first, and then the sensors.
func (l *stateSpace) groupReadings() {
	for _, pinned := range []bool{true, false} {
		open := len(l.groups) // the first group that may take more
		for node, v := range l.Net.Nodes() {
			p := &l.places[node]
			if pinned && (p.role != carried || l.Verb != engine.Stream && l.Data.Series[node].Empty()) || !pinned && p.role != sensor {
				continue
			}
			l.sensed = append(l.sensed, node)
			piece := len(v.Columns)
			if piece > 2*groupSize && l.independent(node) {
				piece = 1
			}
			for d := range v.Columns {
				// Sigma points correlate the errors of all sensors, so those stay together.
				whole := pinned || l.method == unscented && l.curved
				if last := len(l.groups) - 1; last < open || !whole && d%piece == 0 && len(l.groups[last].nodes)+piece > groupSize {
					l.groups = append(l.groups, group{pinned: pinned})
				}
				g := &l.groups[len(l.groups)-1]
				p.readings = append(p.readings, reading{len(l.groups) - 1, len(g.nodes)})
				g.nodes, g.columns = append(g.nodes, node), append(g.columns, d)
			}
		}
	}
}

// independent reports whether a node's columns have uncorrelated noise.
func (l *stateSpace) independent(node int) bool {
	for _, family := range l.Net.Variables[node].Families {
		g, ok := l.Net.Families[family].CPD.(*cpd.Gaussian)
		if !ok {
			return false
		}
		for _, normal := range g.Normals {
			for at, x := range normal.Cov {
				if x != 0 && at%(len(normal.Var)+1) != 0 {
					return false
				}
			}
		}
	}
	return true
}
