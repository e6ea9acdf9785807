package learn

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
)

// guess returns rough complete data: soft evidence hardened, partly missing
// vectors filled with the columns' means, and hidden states from their children.
func guess(net *model.Network, data *evidence.Data, rng *rand.Rand) *evidence.Data {
	rough := &evidence.Data{Bounds: data.Bounds, Series: slices.Clone(data.Series)}
	for node, v := range net.Nodes() {
		switch series := &rough.Series[node]; {
		case series.Soft != nil:
			series.States, series.Soft = harden(series, len(v.States), data.Steps()), nil
		case series.Values != nil && !series.Complete:
			series.Values = fillPartial(series.Values, len(v.Columns))
		}
	}
	for _, node := range slices.Backward(net.Order(net.MaxLag)) {
		v, series := &net.Variables[node], &rough.Series[node]
		children := blankChildren(net, rough, node)
		switch {
		case !v.Discrete() || v.Observed || series.Complete || len(children) == 0:
		case series.Empty() && leftToRight(net, node):
			series.States = equalSegments(data.Bounds, len(v.States))
		default:
			series.States = cluster(features(net, rough, children), len(v.States), series.States, rng)
		}
	}
	return rough
}

func harden(series *evidence.Series, size, steps int) []int32 {
	batch, states := cpd.Batch{States: series.States, Soft: series.Soft}, make([]int32, steps)
	for step := range states {
		if states[step] = batch.State(step); batch.SoftRow(step, size) != nil {
			states[step] = int32(floats.MaxIdx(batch.SoftRow(step, size)))
		}
	}
	return states
}

// columnMoments returns the mean and standard deviation of the values present in a column.
func columnMoments(values []float64, column, dim int) (mean, sd float64) {
	var n, scatter float64
	for at := column; at < len(values); at += dim {
		if gap := values[at] - mean; !math.IsNaN(gap) {
			n++
			mean += gap / n
			scatter += gap * (values[at] - mean)
		}
	}
	return mean, math.Sqrt(scatter / max(1, n))
}

func fillPartial(values []float64, dim int) []float64 {
	means := make([]float64, dim)
	for d := range means {
		means[d], _ = columnMoments(values, d, dim)
	}
	filled := slices.Clone(values)
	for row := range slices.Chunk(filled, dim) {
		if !slices.ContainsFunc(row, func(x float64) bool { return !math.IsNaN(x) }) {
			continue
		}
		for d, x := range row {
			if math.IsNaN(x) {
				row[d] = means[d]
			}
		}
	}
	return filled
}

// blankChildren lists the nodes with evidence whose blank distribution depends on node.
func blankChildren(net *model.Network, data *evidence.Data, node int) []int {
	var children []int
	for _, f := range net.Families {
		if f.Blank != nil && f.Node != node && !data.Series[f.Node].Empty() && !slices.Contains(children, f.Node) &&
			slices.Contains(f.Parents, model.Parent{Variable: node}) {
			children = append(children, f.Node)
		}
	}
	return children
}

// leftToRight reports whether a node can never return to an earlier state.
func leftToRight(net *model.Network, node int) bool {
	f := &net.Families[net.FamilyAt(node, net.MaxLag)]
	table, ok := f.CPD.(*cpd.Table)
	if !ok || !slices.Equal(f.Parents, []model.Parent{{Variable: node, Lag: 1}}) {
		return false
	}
	for c := range table.Cases {
		if states, _ := table.Row(c); int(states[0]) < c {
			return false
		}
	}
	return true
}

func equalSegments(bounds []int, k int) []int32 {
	states := make([]int32, 0, bounds[len(bounds)-1])
	for i, end := range bounds[1:] {
		for t, n := 0, end-bounds[i]; t < n; t++ {
			states = append(states, int32(min(t, t*k/n)))
		}
	}
	return states
}

// features describes each step by the nodes' standardised values, and by their
// labels blurred over the neighbouring steps, since one label says little.
func features(net *model.Network, data *evidence.Data, nodes []int) points {
	const mostLabels = 16 // more share columns
	blur := [...]float64{0.25, 0.5, 1, 0.5, 0.25}
	width := func(node int) int {
		return len(net.Variables[node].Columns) + min(mostLabels, len(net.Variables[node].States))
	}
	var p points
	for _, node := range nodes {
		p.dim += width(node)
	}
	p.values = make([]float64, data.Steps()*p.dim)
	offset := 0
	for _, node := range nodes {
		series, dim := &data.Series[node], len(net.Variables[node].Columns)
		for d := range dim {
			mean, sd := columnMoments(series.Values, d, dim)
			for step := range data.Steps() {
				if z := (series.Values[step*dim+d] - mean) / sd; math.Abs(z) <= math.MaxFloat64 {
					p.at(step)[offset+d] = z
				}
			}
		}
		for step, state := range series.States {
			for i, share := range blur {
				if near := step + i - len(blur)/2; state >= 0 && near >= 0 && near < data.Steps() {
					p.at(near)[offset+int(state)%mostLabels] += share
				}
			}
		}
		offset += width(node)
	}
	return p
}
