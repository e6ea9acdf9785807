package reshape

import (
	"math"
	"slices"
	"strings"

	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

var quantileColumns = []struct {
	name  string
	level float64
}{{"min", 0}, {"q25", 0.25}, {"median", 0.5}, {"q75", 0.75}, {"max", 1}}

// Describe returns a row for each column, with statistics of the cells that are not missing.
func Describe(input frame.Frame) frame.Frame {
	n := len(input)
	kinds := make([]string, n)
	counts := make([]int, n)
	missing := make([]int, n)
	distinct := make([]int, n)
	sorted := make([][]float64, n) // nil for text
	for i := range input {
		column := &input[i]
		kinds[i] = string(column.Kind)
		if column.Kind == series.String {
			texts := sortedTexts(column)
			counts[i] = len(texts)
			distinct[i] = len(slices.Compact(texts))
		} else {
			sorted[i] = sortedNumbers(column)
			counts[i] = len(sorted[i])
			distinct[i] = len(slices.Compact(slices.Clone(sorted[i])))
		}
		missing[i] = column.Len() - counts[i]
	}
	statistic := func(name string, of func(sorted []float64) float64) frame.Column {
		values := slices.Repeat([]float64{math.NaN()}, n)
		for i, numbers := range sorted {
			if len(numbers) > 0 {
				values[i] = of(numbers)
			}
		}
		return frame.Floats(name, values)
	}
	summary := frame.Frame{
		frame.Strings("column", input.Names()), frame.Strings("type", kinds),
		frame.Ints("count", counts), frame.Ints("missing", missing), frame.Ints("distinct", distinct),
		statistic("mean", func(x []float64) float64 { return stat.Mean(x, nil) }),
		statistic("sd", func(x []float64) float64 { return stat.StdDev(x, nil) }),
	}
	for _, q := range quantileColumns {
		summary = append(summary, statistic(q.name, func(x []float64) float64 { return quantile(x, q.level) }))
	}
	return summary
}

func sortedTexts(column *frame.Column) []string {
	var texts []string
	for row := range column.Len() {
		if text := strings.TrimSpace(column.Text(row)); !frame.IsMissing(text) {
			texts = append(texts, text)
		}
	}
	slices.Sort(texts)
	return texts
}

func sortedNumbers(column *frame.Column) []float64 {
	var numbers []float64
	for row := range column.Len() {
		x, err := column.Number(row)
		if err != nil {
			x = column.Floats[row].Value // it is infinite, which the summary should show
		}
		if !math.IsNaN(x) {
			numbers = append(numbers, x)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// quantile is type 7 of Hyndman and Fan (1996), as in R and pandas. Gonum has only types 1 and 4.
func quantile(sorted []float64, level float64) float64 {
	whole, fraction := math.Modf(level * float64(len(sorted)-1))
	below := sorted[int(whole)]
	if fraction == 0 {
		return below
	}
	return (1-fraction)*below + fraction*sorted[int(whole)+1]
}
