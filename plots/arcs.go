package plots

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"
)

// Arcs draws a result of dbnkit.ArcConfidence as a heat map, with a row for each
// parent, those furthest back first, and a column for each child.
//
// Options: Title, Font.
func Arcs(confidence dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("Arcs", opts, nil, func(f *figure) error {
		const maxNames = 5000
		arcs, err := newSource("confidence", confidence)
		if err != nil {
			return err
		}
		var parents, children, lags categories
		for name, column := range map[string]*categories{"from": &parents, "to": &children, "lag": &lags} {
			if *column, err = arcs.categories(name); err != nil {
				return err
			}
			if row := slices.Index(column.codes, noLabel); row >= 0 {
				return arcs.cellError(row, slices.Index(arcs.names, name), "is missing")
			}
		}
		shares, err := arcs.numbers("confidence")
		if err != nil {
			return err
		}
		nodes := ordered(nil, slices.Concat(parents.labels, children.labels))
		lagOrder := ordered(nil, lags.labels)
		if len(nodes)*len(lagOrder) > maxNames {
			return fmt.Errorf("%d nodes at %d lags are more than the %d parents that can be drawn", len(nodes), len(lagOrder), maxNames)
		}
		slices.Reverse(lagOrder)
		parents = parents.recode(nodes)
		children = children.recode(nodes)
		lags = lags.recode(lagOrder)
		var rows []string
		var values [][]float64
		for _, lag := range lagOrder {
			for _, node := range nodes {
				rows = append(rows, strings.TrimSuffix(node+"[t-"+lag+"]", "[t-0]"))
				values = append(values, make([]float64, len(nodes)))
			}
		}
		for i, share := range shares {
			values[lags.codes[i]*len(nodes)+parents.codes[i]][children.codes[i]] = share
		}
		f.Y.Label.Text, f.X.Label.Text = "parent", "child"
		f.addMatrix(heatMap{values: values, high: 1, barLabel: "confidence", format: func(share float64) string {
			if share == 0 {
				return ""
			}
			return strconv.FormatFloat(share, 'f', 2, 64)
		}}, rows, nodes)
		return nil
	})
}
