package cpd

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
)

// CaseUses lists the named numbers that the formulas read in one case, in the order that
// they read them. So where two cases have formulas of one form, their lists correspond.
func (f *Formula) CaseUses(c int) []int {
	slots := make([]*formula.Expr, 1+len(f.Regressors)+len(f.Discrete)+len(f.Params))
	for i := range slots {
		slots[i] = formula.Slot(i)
	}
	copy(slots[1+len(f.Regressors):], f.statesOf(c))
	first := len(slots) - len(f.Params)
	var uses []int
	for _, arg := range formula.Substitute(f.args, slots) {
		for _, slot := range arg.Reads() {
			if slot >= first && !slices.Contains(uses, slot-first) {
				uses = append(uses, slot-first)
			}
		}
	}
	return uses
}

// CaseUses is that of its formula.
func (d *FormulaStates) CaseUses(c int) []int { return d.Formula.CaseUses(c) }
