// Package catalog declares the ready-made models. Each function returns the parts
// of one, which are validated when they are compiled.
package catalog

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/model"
)

func scalar(name string) model.Node { return model.Node{Name: name} }

func vector(name string, columns ...string) model.Node {
	return model.Node{Name: name, Columns: append([]string{}, columns...)}
}

func diffuse() model.CPD { return model.CPD{Kind: model.KindDiffuse} }

func gaussian(cases []model.Normal, parents ...string) model.CPD {
	return model.CPD{Kind: model.KindGaussian, Parents: parents, Cases: cases}
}

func table(entries []model.Entry, parents ...string) model.CPD {
	return model.CPD{Kind: model.KindTable, Parents: parents, Entries: entries}
}

func unusedName(name string, taken []string) string {
	for slices.Contains(taken, name) {
		name += "_"
	}
	return name
}

func lagsOf(node string, order int) (parents []string) {
	for lag := 1; lag <= order; lag++ {
		parents = append(parents, phrase.Lagged(node, lag))
	}
	return parents
}
