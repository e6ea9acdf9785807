package laplace

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
)

// folds reports whether a family can give the posterior modes that lie far apart: it is a
// transition that is not affine in the state, or a reading that is not monotone in it.
func (m *model) folds(f network.Family) bool {
	formulas := cpd.FormulaOf(f.CPD)
	if formulas == nil || formulas.Law == nil {
		return false
	}
	var hidden []bool
	for _, p := range f.Continuous {
		hidden = append(hidden, slices.Repeat([]bool{m.Column(p.Variable) >= 0}, len(m.Net.Variables[p.Variable].Columns))...)
	}
	marked := func(slot int) bool { return slot < len(hidden) && hidden[slot] }
	slots := make([]*formula.Expr, len(hidden)+len(f.Discrete))
	for i := range slots {
		slots[i] = formula.Slot(i)
	}
	return slices.ContainsFunc(formulas.Arguments(slots[:len(hidden)], slots[len(hidden):]), func(arg *formula.Expr) bool {
		return m.Column(f.Node) >= 0 && !arg.Affine(marked) || arg.Landmarks(marked) != nil
	})
}
