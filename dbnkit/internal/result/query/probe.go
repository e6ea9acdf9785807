package query

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Probe keeps the marginals of a few steps, to see whether they have stopped changing.
type Probe struct {
	net          *network.Network
	nodes, steps []int
	rows         [][][]float64 // by step and node
}

// NewProbe returns a probe of some nodes at some steps.
func NewProbe(net *network.Network, nodes []int, steps ...int) *Probe {
	p := &Probe{net: net, nodes: nodes, steps: steps}
	for range steps {
		p.rows = append(p.rows, make([][]float64, len(nodes)))
	}
	return p
}

// Output returns the output that fills the probe, for data of so many steps.
func (p *Probe) Output(steps int) *engine.Output {
	return &engine.Output{Nodes: p.nodes, Diagnostic: func(string) []float64 { return make([]float64, steps) },
		Write: func(i, first, end int, rows []float64, stride int) {
			v := &p.net.Variables[p.nodes[i]]
			for k, step := range p.steps {
				if step >= first && step < end {
					p.rows[k][i] = slices.Clone(rows[(step-first)*stride:][:len(v.States)+2*len(v.Columns)])
				}
			}
		}}
}

// Settled returns each node's marginal at the last step, or nil unless the others agree with it to ten digits.
func (p *Probe) Settled() [][]float64 {
	last := p.rows[len(p.rows)-1]
	for _, rows := range p.rows {
		for i, row := range rows {
			for j, x := range row {
				scale := 1.0
				if !p.net.Variables[p.nodes[i]].Discrete() {
					scale = math.Abs(x) + row[j|1] // the sd follows the mean
				}
				if !(math.Abs(x-last[i][j]) <= 1e-10*scale) {
					return nil
				}
			}
		}
	}
	return last
}
