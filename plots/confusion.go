package plots

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"
)

// Confusion draws how often each true label was given each predicted one, from
// two columns of a frame that has a row a case. A missing label counts under
// "(missing)".
//
// Options: States, Title, Font.
func Confusion(cases dataframe.DataFrame, truth, predicted string, opts ...Option) (*plot.Plot, error) {
	return build("Confusion", opts, []string{"States"}, func(f *figure) error {
		from, err := newSource("cases", cases)
		if err != nil {
			return err
		}
		labels, counts, err := countPairs(from, truth, predicted, f.states)
		if err != nil {
			return err
		}
		_, most := extent(0, counts...)
		f.about.detail = describeCounts(counts)
		f.Y.Label.Text, f.X.Label.Text = truth, predicted
		f.addMatrix(heatMap{
			values: counts, high: most, barLabel: "cases", barTicks: numberTicks{whole: true},
			format: func(count float64) string { return strconv.Itoa(int(count)) },
		}, labels, labels)
		return nil
	})
}

func describeCounts(counts [][]float64) string {
	var right, all float64
	for i, row := range counts {
		right += row[i]
		for _, count := range row {
			all += count
		}
	}
	return fmt.Sprintf("%.0f of %.0f cases lie on the diagonal.", right, all)
}

func countPairs(from source, truth, predicted string, first []string) (labels []string, counts [][]float64, err error) {
	const maxLabels = 4000
	rows, err := from.categories(truth)
	if err != nil {
		return nil, nil, err
	}
	columns, err := from.categories(predicted)
	if err != nil {
		return nil, nil, err
	}
	labels = ordered(first, slices.Concat(rows.labels, columns.labels))
	if len(labels) > maxLabels {
		return nil, nil, fmt.Errorf("columns %q and %q hold %d different labels; at most %d can be drawn", truth, predicted, len(labels), maxLabels)
	}
	rows, columns = rows.recode(labels), columns.recode(labels)
	if slices.Contains(rows.codes, noLabel) || slices.Contains(columns.codes, noLabel) {
		labels = append(labels, "(missing)")
	}
	n := len(labels)
	counts = make([][]float64, n)
	for i := range counts {
		counts[i] = make([]float64, n)
	}
	for i, row := range rows.codes {
		// Adding n takes noLabel to the last place.
		counts[(row+n)%n][(columns.codes[i]+n)%n]++
	}
	return labels, counts, nil
}
