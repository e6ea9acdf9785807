package kernel

import (
	"go/ast"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/xreflect"
)

// typer finds the types of expressions in one scope, by compiling them and dropping the code. It runs nothing.
type typer struct{ comp *fast.Comp }

// inner returns a scope in which names can be declared without touching this one.
func (t typer) inner() typer { return typer{fast.NewComp(t.comp, nil)} }

// attempt runs a trial compilation. The interpreter prints its warnings, which the real one will repeat.
func attempt(compile func()) error {
	stdout := os.Stdout
	os.Stdout = nil
	defer func() { os.Stdout = stdout }()
	return catchPanic(compile)
}

// declare adds the names of a statement that compiles.
func (t typer) declare(statement ast.Stmt) {
	_ = attempt(func() { t.comp.Stmt(statement) })
}

func (t typer) compile(expr ast.Expr) (compiled *fast.Expr, err error) {
	err = attempt(func() { compiled = t.inner().comp.Expr(expr, nil) })
	return compiled, err
}

// results returns the types of an expression's values, or none if it does not compile.
func (t typer) results(expr ast.Expr) []xreflect.Type {
	compiled, err := t.compile(expr)
	if err != nil {
		return nil
	}
	return resultTypes(compiled)
}

func resultTypes(compiled *fast.Expr) []xreflect.Type {
	types := make([]xreflect.Type, compiled.NumOut())
	for i := range types {
		types[i] = compiled.Out(i)
	}
	return types
}

// typeOf returns the type of an expression's first value, or nil.
func (t typer) typeOf(expr ast.Expr) xreflect.Type {
	if results := t.results(expr); len(results) > 0 {
		return results[0]
	}
	return nil
}

// named returns the type that expr spells, or nil.
func (t typer) named(expr ast.Expr) (spelled xreflect.Type) {
	_ = attempt(func() { spelled = t.inner().comp.Type(expr) })
	return spelled
}

// imported returns the package that expr names, or nil.
func (t typer) imported(expr ast.Expr) *fast.Import {
	name, ok := expr.(*ast.Ident)
	if !ok {
		return nil
	}
	symbol := t.comp.TryResolve(name.Name)
	if symbol == nil {
		return nil
	}
	pkg, _ := symbol.Value.(*fast.Import)
	return pkg
}

// names lists the variables, functions, types and packages in scope.
func (t typer) names() []string {
	var names []string
	for scope := t.comp; scope != nil; scope = scope.Outer {
		names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(scope.Binds)), maps.Keys(scope.Types))
	}
	return spellable(names)
}

// members lists what may follow expr and a dot: a package's names, or a value's fields and methods.
func (t typer) members(expr ast.Expr) []string {
	if pkg := t.imported(expr); pkg != nil {
		return spellable(slices.AppendSeq(slices.Collect(maps.Keys(pkg.Binds)), maps.Keys(pkg.Types)))
	}
	owner := indirect(t.typeOf(expr))
	if owner == nil {
		return nil
	}
	names := methodNames(owner)
	if owner.Kind() == reflect.Struct {
		t.comp.Universe.VisitFields(owner, func(field xreflect.StructField) {
			names = append(names, field.Name)
			if field.Anonymous {
				names = append(names, methodNames(indirect(field.Type))...)
			}
		})
	}
	return spellable(slices.DeleteFunc(names, func(name string) bool { return t.declarer(owner, name) == nil }))
}

// declarer returns the type that gives owner a field or method: itself, or one that it embeds. It is nil if a cell can reach none.
func (t typer) declarer(owner xreflect.Type, name string) xreflect.Type {
	field, isField, method, isMethod, _ := t.comp.TryLookupFieldOrMethod(owner, name)
	embedding := method.FieldIndex
	if isField {
		embedding = field.Index[:len(field.Index)-1]
	} else if !isMethod {
		return nil
	}
	for _, i := range embedding {
		owner = indirect(owner.Field(i).Type)
	}
	return owner
}

func methodNames(owner xreflect.Type) []string {
	names := make([]string, owner.NumMethod())
	for i := range names {
		names[i] = owner.Method(i).Name
	}
	return names
}

// spellable sorts names, and drops those that a cell cannot write.
func spellable(names []string) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || fast.TailIdentifier(name) != name })
	slices.Sort(names)
	return slices.Compact(names)
}

func indirect(t xreflect.Type) xreflect.Type {
	if hasKind(t, reflect.Pointer) {
		return t.Elem()
	}
	return t
}

func hasKind(t xreflect.Type, kind reflect.Kind) bool { return t != nil && t.Kind() == kind }

func is[T any](t xreflect.Type) bool { return t != nil && t.ReflectType() == reflect.TypeFor[T]() }

func typeName(t xreflect.Type) string { return shortenPaths(t.String()) }

// parameter returns the type that a call's argument i must have, or nil if there are too many.
func parameter(function xreflect.Type, call *ast.CallExpr, i int) xreflect.Type {
	last := function.NumIn() - 1
	switch {
	case function.IsVariadic() && !call.Ellipsis.IsValid() && i >= last:
		return function.In(last).Elem()
	case i > last:
		return nil
	}
	return function.In(i)
}
