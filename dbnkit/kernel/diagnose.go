package kernel

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/xreflect"
	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
)

// diagnose finds the innermost part of a statement that cannot compile, and says what to type.
// The interpreter itself goes on to read a faulty expression as a type, and complains of that.
func (r *review) diagnose(t typer, statement ast.Node) {
	walk(t, statement, func(t typer, node, parent ast.Node) {
		if r.diagnosis != nil {
			return
		}
		var fault string
		switch node := node.(type) {
		case *ast.Ident:
			if refersToScope(node, parent) {
				fault = unknownName(t, node, parent)
			}
		case *ast.SelectorExpr:
			fault = r.unknownMember(t, node)
		case *ast.CallExpr:
			fault = r.wrongCall(t, node)
		case *ast.CompositeLit:
			fault = unknownField(t, node)
		case *ast.IndexExpr:
			if is[dataframe.DataFrame](t.typeOf(node.X)) {
				fault = fmt.Sprintf("a frame cannot be indexed: write %s.Col(name) for a column, or %[1]s.Subset(rows)", r.text(node.X))
			}
		}
		if fault != "" && r.diagnosis == nil {
			r.diagnosis = lineError{r.lineAt(faultPos(node)), errors.New(fault)}
		}
		switch node.(type) {
		case *ast.CallExpr, *ast.BinaryExpr:
			if _, err := t.compile(node.(ast.Expr)); err != nil && r.diagnosis == nil {
				r.diagnosis = r.reword(err)
			}
		}
	})
}

// faultPos finds the line that is at fault in a chain of calls.
func faultPos(node ast.Node) token.Pos {
	switch node := node.(type) {
	case *ast.SelectorExpr:
		return node.Sel.Pos()
	case *ast.CallExpr:
		return node.Lparen
	}
	return node.Pos()
}

// refersToScope is false of a name that is being declared, or is a field's or a label's.
func refersToScope(name *ast.Ident, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.SelectorExpr:
		return parent.X == name
	case *ast.KeyValueExpr:
		return parent.Value == name
	case *ast.AssignStmt:
		return parent.Tok != token.DEFINE || !slices.Contains(parent.Lhs, ast.Expr(name))
	case *ast.RangeStmt:
		return parent.X == name
	case *ast.ValueSpec:
		return !slices.Contains(parent.Names, name)
	case *ast.Field:
		return parent.Type == name
	case *ast.TypeSpec, *ast.FuncDecl, *ast.ImportSpec, *ast.LabeledStmt, *ast.BranchStmt:
		return false
	}
	return true
}

// newerBuiltins has, for each of Go's that the interpreter lacks, what to write.
var newerBuiltins = map[string]string{"min": "math.Min", "max": "math.Max", "clear": "a loop, or make a new value"}

func unknownName(t typer, name *ast.Ident, parent ast.Node) string {
	if name.Name == "_" || t.comp.TryResolve(name.Name) != nil || t.comp.TryResolveType(name.Name) != nil {
		return ""
	}
	fault := "undefined identifier: " + name.Name
	if selector, ok := parent.(*ast.SelectorExpr); ok {
		if path := linkedPath(name.Name, selector.Sel.Name); path != "" {
			return fmt.Sprintf("%s; add the line import %q", fault, path)
		}
	}
	if instead, newer := newerBuiltins[name.Name]; newer {
		return fault + "; the interpreter lacks it, so use " + instead
	}
	if call, ok := parent.(*ast.CallExpr); ok && wantsString(t, call, name) {
		fault += fmt.Sprintf(" (as text it is written %q)", name.Name)
	}
	if slices.Contains(assignedBy(parent), ast.Expr(name)) {
		fault += " (a new variable is declared by :=)"
	}
	// Among so many short names, one is always near by chance.
	alike := slices.DeleteFunc(t.names(), func(other string) bool { return !strings.EqualFold(other[:1], name.Name[:1]) })
	if nearest := phrase.Nearest(name.Name, alike); nearest != "" {
		return fault + "; did you mean " + nearest + "?"
	}
	for _, other := range t.names() {
		if t.imported(ast.NewIdent(other)) != nil && slices.Contains(t.members(ast.NewIdent(other)), name.Name) {
			return fmt.Sprintf("%s; did you mean %s.%s?", fault, other, name.Name)
		}
	}
	return fault
}

func wantsString(t typer, call *ast.CallExpr, argument ast.Expr) (wants bool) {
	t.wantedArguments(call, func(operand ast.Expr, wanted xreflect.Type) {
		wants = wants || operand == argument && hasKind(wanted, reflect.String)
	})
	return wants
}

func unknownField(t typer, literal *ast.CompositeLit) string {
	if literal.Type == nil {
		return ""
	}
	whole := t.named(literal.Type)
	if !hasKind(whole, reflect.Struct) {
		return ""
	}
	var fields []string
	for _, field := range exportedFields(whole) {
		fields = append(fields, field.Name)
	}
	for _, element := range literal.Elts {
		pair, keyed := element.(*ast.KeyValueExpr)
		if !keyed {
			continue
		}
		if name, ok := pair.Key.(*ast.Ident); ok && fields != nil && t.declarer(whole, name.Name) == nil {
			return fmt.Sprintf("%s has no field %s %s", typeName(whole), name, phrase.Choices(name.Name, "fields", fields))
		}
	}
	return ""
}

func (r *review) unknownMember(t typer, selector *ast.SelectorExpr) string {
	name := selector.Sel.Name
	owner := t.typeOf(selector.X)
	if _, err := t.compile(selector); owner == nil || err == nil || t.named(selector) != nil {
		return ""
	}
	left := r.text(selector.X)
	fault := fmt.Sprintf("%s, of type %s, has no field or method %s", left, typeName(owner), name)
	if t.imported(selector.X) != nil {
		fault = fmt.Sprintf("package %s has no %s", left, name)
	}
	members := t.members(selector.X)
	nearest := phrase.Nearest(name, members)
	if !strings.EqualFold(nearest, name) {
		for _, field := range exportedFields(owner) {
			if t.declarer(indirect(field.Type), name) != nil {
				return fmt.Sprintf("%s; did you mean %s.%s.%s?", fault, left, field.Name, name)
			}
		}
	}
	if is[dataframe.DataFrame](owner) && !token.IsExported(name) && !strings.EqualFold(nearest, name) {
		fault += fmt.Sprintf(" (a column is written %s.Col(%q))", left, name)
	}
	if nearest == "" {
		return fmt.Sprintf("%s; Tab after the dot lists what it has", fault)
	}
	return fmt.Sprintf("%s; did you mean %s.%s?", fault, left, nearest)
}

func exportedFields(owner xreflect.Type) []xreflect.StructField {
	owner = indirect(owner)
	if !hasKind(owner, reflect.Struct) || is[fast.Import](owner) {
		return nil
	}
	var fields []xreflect.StructField
	for i := range owner.NumField() {
		if field := owner.Field(i); token.IsExported(field.Name) {
			fields = append(fields, field)
		}
	}
	return fields
}

// wrongCall names the argument that does not suit a function, and gives its signature.
func (r *review) wrongCall(t typer, call *ast.CallExpr) string {
	function := t.typeOf(call.Fun)
	if _, err := t.compile(call); err == nil || !hasKind(function, reflect.Func) {
		return ""
	}
	name := r.text(call.Fun)
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok && t.imported(selector.X) == nil {
		name = selector.Sel.Name
	}
	signature, _, _ := strings.Cut(r.help.describe(t, call.Fun), "\n\n")
	for i, argument := range call.Args {
		wanted := parameter(function, call, i)
		if wanted == nil {
			return fmt.Sprintf("too many arguments for %s\n%s", name, signature)
		}
		given, err := t.compile(argument)
		if err != nil || given.NumOut() != 1 && len(call.Args) == 1 || given.NumOut() == 0 {
			return ""
		}
		if fault := r.mismatch(argument, given, wanted, function.IsVariadic() && i == function.NumIn()-1); fault != "" {
			return fmt.Sprintf("argument %d of %s must have type %s, and %s\n%s", i+1, name, typeName(wanted), fault, signature)
		}
	}
	if len(call.Args) < function.NumIn() {
		return fmt.Sprintf("not enough arguments for %s\n%s", name, signature)
	}
	return ""
}

// mismatch says what an argument is and what to write instead, or "" if it has the wanted type.
func (r *review) mismatch(argument ast.Expr, given *fast.Expr, wanted xreflect.Type, variadic bool) string {
	text := r.text(argument)
	if given.Const() {
		if attempt(func() { given.ConstTo(wanted) }) == nil {
			return ""
		}
		return text + " does not"
	}
	actual := given.Out(0)
	if actual.AssignableTo(wanted) {
		return ""
	}
	fault := fmt.Sprintf("%s has type %s", text, typeName(actual))
	switch {
	case variadic && hasKind(actual, reflect.Slice) && actual.Elem().IdenticalTo(wanted):
		return fmt.Sprintf("%s: write %s...", fault, text)
	case isNumber(actual) && isNumber(wanted):
		return fmt.Sprintf("%s: write %s(%s)", fault, typeName(wanted), text)
	case hasKind(wanted, reflect.Pointer) && wanted.Elem().IdenticalTo(actual):
		return fmt.Sprintf("%s: write &%s", fault, text)
	case hasKind(actual, reflect.Pointer) && actual.Elem().IdenticalTo(wanted):
		return fmt.Sprintf("%s: write *%s", fault, text)
	}
	var suitable []string
	for _, field := range exportedFields(actual) {
		if field.Type.IdenticalTo(wanted) {
			suitable = append(suitable, text+"."+field.Name)
		}
	}
	if suitable == nil {
		return fault
	}
	return fault + ": write " + strings.Join(suitable, " or ")
}

func isNumber(t xreflect.Type) bool { return t.Kind() >= reflect.Int && t.Kind() <= reflect.Float64 }
