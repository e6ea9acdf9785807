package kernel

import (
	"cmp"
	"fmt"
	"go/ast"
	"slices"

	basereflect "github.com/cosmos72/gomacro/base/reflect"
	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/xreflect"

	"github.com/dbnkit/dbn/dbnkit"
)

// variable is one of the notebook's names as it was before an assignment.
type variable struct {
	name         string
	bind         *fast.Bind // nil if the name was new
	restoreValue func()
}

// saveVariables copies the variables that a step assigns or declares.
func (s *session) saveVariables(step step) []variable {
	var saved []variable
	for _, node := range step.nodes {
		for _, target := range assignedBy(node) {
			if name, ok := target.(*ast.Ident); ok && name.Name != "_" {
				bind := step.before.binds[name.Name]
				saved = append(saved, variable{name.Name, bind, s.saveValue(bind)})
			}
		}
	}
	return saved
}

// assignedBy returns the left side of an assignment or a declaration of variables, and nil for other nodes.
func assignedBy(node ast.Node) (targets []ast.Expr) {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return node.Lhs
	case *ast.ValueSpec:
		for _, name := range node.Names {
			targets = append(targets, name)
		}
	case *ast.GenDecl:
		for _, spec := range node.Specs {
			targets = append(targets, assignedBy(spec)...)
		}
	}
	return targets
}

// saveValue reads the interpreter's storage, which keeps numbers apart from other values.
func (s *session) saveValue(bind *fast.Bind) (restore func()) {
	if bind == nil || bind.Const() {
		return func() {}
	}
	index := bind.Desc.Index()
	if bind.Desc.Class() == fast.IntBind {
		const wordSize = 8
		words := (int(bind.Type.Size()) + wordSize - 1) / wordSize
		old := slices.Clone(s.globals.Ints[index : index+words])
		return func() { copy(s.globals.Ints[index:], old) }
	}
	// `:=` puts a new place in the slot, and `=` writes to the old one.
	place := s.globals.Vals[index]
	if !place.CanSet() {
		return func() { s.globals.Vals[index] = place }
	}
	restorePlace := saveSettable(place)
	return func() {
		restorePlace()
		s.globals.Vals[index] = place
	}
}

// restoreVariables undoes assignments, the last first.
func (s *session) restoreVariables(saved []variable) {
	for _, v := range slices.Backward(saved) {
		v.restoreValue()
		s.ir.Comp.Binds[v.name] = v.bind
		if v.bind == nil {
			delete(s.ir.Comp.Binds, v.name)
		}
	}
}

// assignedVariable is the place of a name that the running step assigns. Restoring it undoes the step, which may have changed its type.
func (s *session) assignedVariable(name string, stopped *stoppedFit) place {
	assigned := s.assigned
	return place{
		value: func() xreflect.Value { return s.ir.ValueOf(name) },
		restore: func() {
			s.restoreVariables(assigned)
			s.stoppedFit.CompareAndSwap(nil, stopped)
		},
	}
}

// stoppedFit is a fit that ended early with a model, and the variable that was to take it, if any.
type stoppedFit struct {
	fit      dbnkit.FitResult
	variable string
}

func wasStopped(fit dbnkit.FitResult) bool { return fit.Model != nil && fit.Stop == dbnkit.Cancelled }

// handOver puts a stopped fit in a variable, and says which. A finished fit that was there moves to another.
func (s *session) handOver(stopped *stoppedFit) string {
	name := cmp.Or(stopped.variable, "stoppedFit")
	note := fmt.Sprintf("The best model so far is in %s.Model.", name)
	if bind := s.ir.Comp.Binds[name]; bind != nil && is[dbnkit.FitResult](bind.Type) {
		earlier, _ := basereflect.ValueInterface(s.ir.ValueOf(name)).(dbnkit.FitResult)
		if earlier.Model != nil && !wasStopped(earlier) {
			s.declareFit("earlierFit", earlier)
			note += fmt.Sprintf(" What %s held before is in earlierFit.", name)
		}
	}
	s.declareFit(name, stopped.fit)
	return note
}

func (s *session) declareFit(name string, fit dbnkit.FitResult) {
	if bind := s.ir.Comp.Binds[name]; bind != nil && !is[dbnkit.FitResult](bind.Type) {
		delete(s.ir.Comp.Binds, name) // older functions keep its storage
	}
	s.ir.DeclVar(name, nil, fit)
}
