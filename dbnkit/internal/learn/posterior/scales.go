package posterior

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// scale is where the values of a continuous column lie.
type scale struct {
	centre, spread float64
	// hidden means that it has no values, so that the centre gives only their size.
	hidden bool
	// rounding is the sum of the squared rounding errors in its largest set of equal values.
	rounding float64
}

// scales has one for each column of each variable.
type scales [][]scale

func scalesOf(net *network.Network, data *evidence.Data) scales {
	all := make(scales, len(net.Variables))
	for i, v := range net.Variables {
		for column := range v.Columns {
			var values []float64
			for at := column; at < len(data.Series[i].Values); at += len(v.Columns) {
				values = append(values, data.Series[i].Values[at])
			}
			all[i] = append(all[i], scaleOf(slices.DeleteFunc(values, math.IsNaN)))
		}
	}
	for all.inherit(net) {
	}
	for _, columns := range all {
		for i := range columns {
			columns[i].spread = cmp.Or(columns[i].spread, 1)
		}
	}
	return all
}

func scaleOf(values []float64) scale {
	if len(values) == 0 {
		return scale{hidden: true}
	}
	slices.Sort(values)
	mean, sd := stat.PopMeanStdDev(values, nil)
	if values[0] == values[len(values)-1] {
		sd = cmp.Or(math.Abs(mean), 1)
	}
	step, run, longest := sd, 0, 0
	for i := 1; i < len(values); i++ {
		run++
		if gap := values[i] - values[i-1]; gap > 0 {
			step, run = min(step, gap), 0
		}
		longest = max(longest, run)
	}
	return scale{centre: mean, spread: sd, rounding: float64(longest) * step * step / 12}
}

// inherit gives each hidden column that has no scale yet the widest of its children's,
// in its own units. It reports whether any got one.
func (s scales) inherit(net *network.Network) bool {
	found := map[*scale]scale{}
	for i := range net.Families {
		f := &net.Families[i]
		for j, parent := range s.ofRegressors(f) {
			for column, child := range s[f.Node] {
				weight := weightOf(f, column, j)
				if parent.spread > 0 || weight == 0 || child.spread == 0 {
					continue
				}
				implied := scale{centre: child.centre / weight, spread: child.spread / weight, hidden: true}
				if _, linear := f.CPD.(*cpd.Gaussian); !linear {
					implied.spread = max(1, implied.spread) // it may be a logarithm
				}
				if implied.spread > found[parent].spread {
					found[parent] = implied
				}
			}
		}
	}
	for parent, implied := range found {
		*parent = implied
	}
	return len(found) > 0
}

// weightOf returns the size of a column's weight on a regressor, or 1 if it has no such number.
func weightOf(f *network.Family, column, regressor int) float64 {
	g, linear := f.CPD.(*cpd.Gaussian)
	if !linear || f.Blank != nil {
		return 1
	}
	largest := 0.0
	for _, normal := range g.Normals {
		largest = max(largest, math.Abs(normal.Weights[column*len(f.Shape.Regressors)+regressor]))
	}
	return largest
}

func (s scales) ofRegressors(f *network.Family) []*scale {
	var list []*scale
	for _, parent := range f.Continuous {
		for column := range s[parent.Variable] {
			list = append(list, &s[parent.Variable][column])
		}
	}
	return list
}
