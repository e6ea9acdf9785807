package learn

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
)

// floorShare is the least standard deviation, as a share of a column's scale.
const floorShare = 1e-3

// priorsOf returns the prior of each family.
func priorsOf(net *model.Network, data *evidence.Data, pseudocount float64) []cpd.Prior {
	priors := make([]cpd.Prior, len(net.Families))
	for node, v := range net.Nodes() {
		floors := make([]float64, len(v.Columns))
		for d := range floors {
			sd := floorShare * scaleOf(data.Series[node].Values, d, len(floors))
			floors[d] = max(sd*sd, 0x1p-1000)
		}
		for _, family := range v.Families {
			priors[family] = cpd.Prior{Pseudocount: pseudocount, Floors: floors}
		}
	}
	return priors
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
			if previous = x; stretch > dim {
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
