package kernel

import (
	"go/ast"
	"go/token"
	"math"
	"reflect"
	"slices"
	"sync"

	basereflect "github.com/cosmos72/gomacro/base/reflect"
	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/xreflect"
)

// place is a variable, field or element, with the means to put back what it held.
type place struct {
	value   func() xreflect.Value
	restore func()
}

// overwritten holds the places that the running cell has given the results of failed calls.
// The cell may yet deal with such a failure. If it fails instead, as by dbnkit.Check(err), they get their values back.
type overwritten struct {
	mu    sync.Mutex
	undos []func()
}

func (o *overwritten) add(p place, result xreflect.Value) {
	failed := reflect.ValueOf(basereflect.ValueInterface(result))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.undos = append(o.undos, func() {
		if identical(failed, reflect.ValueOf(basereflect.ValueInterface(p.value()))) {
			p.restore()
		}
	})
}

// end forgets the places. After a failure it first restores those that the cell has not changed again.
func (o *overwritten) end(failed bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if failed {
		for _, undo := range slices.Backward(o.undos) {
			undo()
		}
	}
	o.undos = nil
}

// identical reports whether b is a copy of a. Unlike reflect.DeepEqual it follows no pointer, and takes NaN for itself.
func identical(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	switch a.Kind() {
	case reflect.Struct:
		for i := range a.NumField() {
			if !identical(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Interface:
		return identical(a.Elem(), b.Elem())
	case reflect.Slice, reflect.Map, reflect.Func:
		return a.UnsafePointer() == b.UnsafePointer()
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(a.Float()) == math.Float64bits(b.Float())
	}
	return a.Comparable() && a.Equal(b)
}

// compilePlace returns what finds the target of an assignment as the code runs.
// It is nil for a local variable, which a failure takes with it, and for a target that cannot safely be evaluated twice.
func compilePlace(comp *fast.Comp, target ast.Expr) func(*fast.Env) place {
	if hasEffects(target) || isLocal(comp, target) {
		return nil
	}
	if element := comp.Place(target); element.MapKey != nil {
		return func(env *fast.Env) place { return mapElement(element.Fun(env), element.MapKey(env)) }
	}
	address := comp.Expr1(&ast.UnaryExpr{OpPos: target.Pos(), Op: token.AND, X: target}, nil).AsX1()
	return func(env *fast.Env) place {
		variable := address(env).Elem()
		return place{func() xreflect.Value { return variable }, saveSettable(variable)}
	}
}

func mapElement(entries, key xreflect.Value) place {
	key = xreflect.ValueOf(key.Interface()) // the key's own variable may change
	value := func() xreflect.Value { return entries.MapIndex(key) }
	old := value() // if it is absent, setting it deletes the key
	return place{value, func() { entries.SetMapIndex(key, old) }}
}

func saveSettable(variable xreflect.Value) (restore func()) {
	old := xreflect.NewR(variable.Type()).Elem()
	old.Set(variable)
	return func() { variable.Set(old) }
}

func isLocal(comp *fast.Comp, target ast.Expr) bool {
	name, ok := target.(*ast.Ident)
	if !ok {
		return false
	}
	symbol := comp.TryResolve(name.Name)
	return symbol == nil || symbol.Upn < comp.Depth-comp.FileComp().Depth
}

func hasEffects(expr ast.Expr) bool {
	for node := range ast.Preorder(expr) {
		_, calls := node.(*ast.CallExpr)
		unary, isUnary := node.(*ast.UnaryExpr)
		if calls || isUnary && unary.Op == token.ARROW {
			return true
		}
	}
	return false
}
