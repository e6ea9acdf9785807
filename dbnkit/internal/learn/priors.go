package learn

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/learn/start"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// floorShare is the least standard deviation, as a share of a column's scale.
const floorShare = 1e-3

// pseudocountFor returns the given pseudocount, or the default. Each entry that the data would make 0
// costs its pseudocount in log-likelihood, so the default is small enough for all of them together.
func pseudocountFor(net *network.Network, given float64) float64 {
	const usual, mostCost = 1e-3, 0.02
	if given != Unset {
		return given
	}
	entries := 0
	for _, f := range net.Families {
		switch d := f.CPD.(type) {
		case *cpd.Table:
			entries += len(d.Prob)
		case *cpd.Multinomial:
			entries += f.Shape.Cases * len(f.Shape.Columns)
		}
	}
	return min(usual, mostCost/float64(entries))
}

// priorsOf returns the prior of each family. A blank continuous initial distribution, which
// each sequence visits only once, also gets one imagined sequence that could
// start anywhere in rough, so that it does not collapse onto the starts it has seen.
func priorsOf(net *network.Network, data, rough *evidence.Data, pseudocount float64) []cpd.Prior {
	priors := make([]cpd.Prior, len(net.Families))
	for node, v := range net.Nodes() {
		scales := scalesOf(net, data, node)
		for _, family := range v.Declared() {
			f := &net.Families[family]
			priors[family] = priorOf(f, scales, pseudocount)
			if !blankInitial(net, family) || pseudocount == 0 {
				continue
			}
			for d := range v.Columns {
				_, sd := evidence.ColumnMoments(rough.Series[node].Values, d, len(v.Columns))
				priors[family].Spread = append(priors[family].Spread, sd*sd)
			}
		}
	}
	return priors
}

func blankInitial(net *network.Network, family int) bool {
	f := &net.Families[family]
	declared := net.Variables[f.Node].Declared()
	return f.Blank != nil && f.Learning.Shared == "" && family != declared[len(declared)-1]
}

// priorsAt returns the prior of each family, given the scales of each node.
func priorsAt(net *network.Network, scales [][]float64, pseudocount float64) []cpd.Prior {
	priors := make([]cpd.Prior, len(net.Families))
	for i := range priors {
		priors[i] = priorOf(&net.Families[i], scales[net.Families[i].Node], pseudocount)
	}
	return priors
}

func allScales(net *network.Network, data *evidence.Data) (scales [][]float64) {
	for node := range net.Nodes() {
		scales = append(scales, scalesOf(net, data, node))
	}
	return scales
}

// leastScales returns the smaller scale of each column, where 0 is none. The others may be nil.
func leastScales(scales, others [][]float64) [][]float64 {
	least := slices.Clone(scales)
	for node, row := range others {
		least[node] = slices.Clone(scales[node])
		for d, scale := range row {
			if least[node][d] == 0 || scale > 0 && scale < least[node][d] {
				least[node][d] = scale
			}
		}
	}
	return least
}

// scalesOf returns the scale of each of a node's columns, which sets its floor.
func scalesOf(net *network.Network, data *evidence.Data, node int) []float64 {
	scales := make([]float64, len(net.Variables[node].Columns))
	for d := range scales {
		scales[d] = scaleOf(data.Series[node].Values, d, len(scales))
		if maySpike(net, data, &net.Families[start.OwnFamily(net, node)]) {
			scales[d] = max(scales[d], evidence.LeastDeviation(data.Series[node].Values, d, len(scales))/floorShare)
		}
	}
	return scales
}

// priorOf lowers a floor to any variance declared under it, so that the start is within bounds.
func priorOf(f *network.Family, scales []float64, pseudocount float64) cpd.Prior {
	floors := make([]float64, len(scales))
	for d, scale := range scales {
		floors[d] = max(floorShare*scale*floorShare*scale, 0x1p-1000)
	}
	var layers []*cpd.Gaussian
	switch d := f.CPD.(type) {
	case *cpd.Gaussian:
		layers = append(layers, d)
	case *cpd.Mixture:
		layers = d.Layers
	}
	for i := 0; f.Blank == nil && i < len(layers); i++ {
		for _, normal := range layers[i].Normals {
			for d, variance := range normal.Var {
				if variance > 0 {
					floors[d] = min(floors[d], variance)
				}
			}
		}
	}
	return cpd.Prior{Pseudocount: pseudocount, Floors: floors}
}

// scaleOf returns the lower quartile of a column's non-zero changes from one
// value to the next. Unlike its variance, that is not blown up by an outlier or
// by the distance between regimes. A constant column's scale is its size, or 1.
func scaleOf(values []float64, column, dim int) float64 {
	const sampled = 1024
	if values == nil {
		return 0
	}
	// Each stretch of the column gives its first change.
	stretch := dim * max(1, len(values)/dim/sampled)
	var changes []float64
	previous := math.NaN()
	for at := column; at < len(values); at += dim {
		if x := values[at]; math.Abs(x-previous) > 0 {
			changes = append(changes, math.Abs(x-previous))
			previous = x
			if stretch > dim {
				at, previous = at+stretch-2*dim, math.NaN()
			}
		} else if !math.IsNaN(x) {
			previous = x
		}
	}
	switch {
	case len(changes) > 0:
		slices.Sort(changes)
		return changes[len(changes)/4]
	case math.Abs(previous) > 0:
		return math.Abs(previous)
	}
	return 1
}
