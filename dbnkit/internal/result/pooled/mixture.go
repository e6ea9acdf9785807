package pooled

import (
	"math"
	"slices"
	"sort"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/result/summary"
)

// knots are the normal scores at which each draw gives its quantiles. Between and beyond
// them a CDF is taken as straight on the probit scale, which is exact for a Gaussian.
var knots = []float64{-3, -2, -1, 0, 1, 2, 3}

// knotLevels returns the levels of the quantiles that pool needs from each draw.
func knotLevels() []float64 {
	levels := make([]float64, len(knots))
	for k, z := range knots {
		levels[k] = distuv.UnitNormal.CDF(z)
	}
	return levels
}

// pool returns the equal mixture of results that begin with so many key columns. Their
// quantiles, if any, are at knotLevels, and the mixture's are at levels.
func pool(results []frame.Frame, keys int, levels []float64, t *task.Task) (frame.Frame, error) {
	first := results[0]
	pooled := slices.Clone(first[:keys])
	firstKnot := summary.QuantileName("", knotLevels()[0])
	var err error
	add := func(name string, cell func(row int) float64) {
		column := frame.NewFloats(name, first.Rows())
		pooled = append(pooled, column)
		if err != nil {
			return
		}
		err = task.Ranges(first.Rows(), 64, func(from, end int) error {
			for row := from; row < end; row++ {
				column.Floats[row] = frame.FloatCell(cell(row))
			}
			return t.Err()
		})
	}
	for j := keys; j < len(first); j++ {
		name := first[j].Name
		quantiled, isKnot := strings.CutSuffix(name, firstKnot)
		stem, isSD := strings.CutSuffix(name, ".sd")
		switch {
		case isKnot:
			for _, level := range slices.Compact(slices.Sorted(slices.Values(levels))) {
				add(summary.QuantileName(quantiled, level), func(row int) float64 { return quantile(results, j, row, level) })
			}
			j += len(knots) - 1
		case isSD && first[j-1].Name == stem+".mean":
			add(name, func(row int) float64 { return sd(results, j, row) })
		default:
			add(name, func(row int) float64 { return mean(results, j, row) })
		}
	}
	return pooled, err
}

func mean(results []frame.Frame, column, row int) float64 {
	sum := 0.0
	for _, f := range results {
		sum += f[column].Floats[row].Value
	}
	return sum / float64(len(results))
}

// sd is the law of total variance. The means are in the column before.
func sd(results []frame.Frame, column, row int) float64 {
	centre := mean(results, column-1, row)
	sum := 0.0
	for _, f := range results {
		gap, own := f[column-1].Floats[row].Value-centre, f[column].Floats[row].Value
		if math.IsInf(own, 1) {
			return own
		}
		sum += gap*gap + own*own
	}
	return math.Sqrt(sum / float64(len(results)))
}

// quantile inverts the mixture's CDF by bisection. The knots' columns begin at column.
func quantile(results []frame.Frame, column, row int, level float64) float64 {
	values := make([]float64, 0, len(results)*len(knots))
	for _, f := range results {
		for k := range knots {
			values = append(values, f[column+k].Floats[row].Value)
		}
	}
	least, most := slices.Min(values), slices.Max(values)
	if !(most-least <= math.MaxFloat64) { // a diffuse belief
		return math.Copysign(most-least, level-0.5)
	}
	low, high := least-(most-least), most+(most-least)
	for range 26 {
		middle, reached := (low+high)/2, 0.0
		for own := range slices.Chunk(values, len(knots)) {
			reached += cdf(own, middle)
		}
		if reached >= level*float64(len(results)) {
			high = middle
		} else {
			low = middle
		}
	}
	if !slices.ContainsFunc(values, func(x float64) bool { return x != math.Trunc(x) }) { // a count
		return math.Round(high)
	}
	return (low + high) / 2
}

func cdf(quantiles []float64, x float64) float64 {
	k := min(max(sort.SearchFloat64s(quantiles, x), 1), len(knots)-1)
	z := knots[k-1] + (knots[k]-knots[k-1])*(x-quantiles[k-1])/(quantiles[k]-quantiles[k-1])
	if math.IsNaN(z) { // all the mass is at x
		return 1
	}
	return distuv.UnitNormal.CDF(z)
}
