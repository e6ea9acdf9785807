package kernel

import (
	"go/ast"
	"go/constant"
	"go/token"
	"reflect"

	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/xreflect"
)

// refuseNumbersAsText refuses an integer constant where node wants a string, as Go does.
// The interpreter would take it for the code of a character.
func (r *review) refuseNumbersAsText(t typer, node ast.Node) {
	t.wantedTypes(node, func(operand ast.Expr, wanted xreflect.Type) {
		if !hasKind(wanted, reflect.String) {
			return
		}
		compiled, err := t.compile(operand)
		if err != nil {
			return
		}
		literal, untyped := compiled.Value.(fast.UntypedLit)
		if !untyped || literal.Val.Kind() != constant.Int {
			return
		}
		text := literal.Val.String()
		if character, ok := operand.(*ast.BasicLit); ok && character.Kind == token.CHAR {
			text = character.Value[1 : len(character.Value)-1]
		}
		r.refuse(operand.Pos(), `%s is a number, and a string is wanted here: write "%s"`, r.text(operand), text)
	})
}

// wantedTypes visits the operands of node with the types that it converts them to, which are nil where unknown.
func (t typer) wantedTypes(node ast.Node, visit func(ast.Expr, xreflect.Type)) {
	switch node := node.(type) {
	case *ast.CallExpr:
		t.wantedArguments(node, visit)
	case *ast.CompositeLit:
		if node.Type != nil {
			wantedElements(node, t.named(node.Type), visit)
		}
	case *ast.AssignStmt:
		for i := 0; node.Tok != token.DEFINE && i < min(len(node.Lhs), len(node.Rhs)); i++ {
			visit(node.Rhs[i], t.typeOf(node.Lhs[i]))
		}
	case *ast.ValueSpec:
		for i := 0; node.Type != nil && i < len(node.Values); i++ {
			visit(node.Values[i], t.named(node.Type))
		}
	case *ast.BinaryExpr:
		visit(node.X, t.typeOf(node.Y))
		visit(node.Y, t.typeOf(node.X))
	case *ast.IndexExpr:
		if container := t.typeOf(node.X); hasKind(container, reflect.Map) {
			visit(node.Index, container.Key())
		}
	case *ast.SendStmt:
		if channel := t.typeOf(node.Chan); hasKind(channel, reflect.Chan) {
			visit(node.Value, channel.Elem())
		}
	case *ast.SwitchStmt:
		for i := 0; node.Tag != nil && i < len(node.Body.List); i++ {
			for _, value := range node.Body.List[i].(*ast.CaseClause).List {
				visit(value, t.typeOf(node.Tag))
			}
		}
	case *ast.ReturnStmt:
		results := t.functionResults()
		for i := range min(len(results), len(node.Results)) {
			visit(node.Results[i], results[i].Type)
		}
	}
}

func (t typer) wantedArguments(call *ast.CallExpr, visit func(ast.Expr, xreflect.Type)) {
	function := t.typeOf(call.Fun)
	for i, argument := range call.Args {
		if hasKind(function, reflect.Func) {
			visit(argument, parameter(function, call, i))
		} else if isName(call.Fun, "append") && i > 0 {
			if list := t.typeOf(call.Args[0]); hasKind(list, reflect.Slice) {
				visit(argument, list.Elem())
			}
		}
	}
}

// wantedElements also visits those of the inner literals that leave their type out.
func wantedElements(literal *ast.CompositeLit, whole xreflect.Type, visit func(ast.Expr, xreflect.Type)) {
	whole = indirect(whole)
	for i, element := range literal.Elts {
		var key ast.Expr
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			key, element = pair.Key, pair.Value
		}
		var wanted xreflect.Type
		switch {
		case hasKind(whole, reflect.Slice), hasKind(whole, reflect.Array):
			wanted = whole.Elem()
		case hasKind(whole, reflect.Map) && key != nil:
			visit(key, whole.Key())
			wanted = whole.Elem()
		case hasKind(whole, reflect.Struct):
			for j := range whole.NumField() {
				if field := whole.Field(j); key == nil && j == i || isName(key, field.Name) {
					wanted = field.Type
				}
			}
		}
		if inner, ok := element.(*ast.CompositeLit); ok && inner.Type == nil {
			wantedElements(inner, wanted, visit)
		} else {
			visit(element, wanted)
		}
	}
}

// functionResults returns those of the function that the scope lies in.
func (t typer) functionResults() []*fast.Bind {
	for scope := t.comp; scope != nil; scope = scope.Outer {
		if scope.Func != nil {
			return scope.Func.Result
		}
	}
	return nil
}
