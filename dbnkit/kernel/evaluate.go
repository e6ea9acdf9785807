package kernel

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/cosmos72/gomacro/ast2"
	basereflect "github.com/cosmos72/gomacro/base/reflect"
	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/xreflect"
)

// step is one top-level statement, or a run of declarations, which may refer to each other.
type step struct {
	nodes  []ast.Node
	code   []*fast.Expr
	before scope
}

// scope is the notebook's names. The interpreter declares a name when it
// compiles the declaration, so after a failure it would be left with names
// that have no value, or the value of another type. Saved scopes undo that.
type scope struct {
	binds map[string]*fast.Bind
	types map[string]xreflect.Type
}

func (s *Session) saveScope() scope {
	return scope{maps.Clone(s.ir.Comp.Binds), maps.Clone(s.ir.Comp.Types)}
}

func (s *Session) restoreScope(saved scope) {
	s.ir.Comp.Binds, s.ir.Comp.Types = maps.Clone(saved.binds), maps.Clone(saved.types)
	s.ir.Comp.Code.Clear()
}

// evaluate compiles all of source, runs it, and returns the values of a final
// expression. A failure keeps the declarations that had run, and no others.
func (s *Session) evaluate(source string) (values []any, types []xreflect.Type, err error) {
	s.ir.Comp.Line = 0
	nodes := s.ir.Comp.ParseBytes([]byte(source))
	if err := checkImports(nodes); err != nil {
		return nil, nil, err
	}
	for i, node := range nodes {
		nodes[i] = asShortDeclaration(node)
	}
	steps := split(guardErrors(nodes, s.line))
	for i := range steps {
		if err := catch(func() error { return s.compile(&steps[i]) }); err != nil {
			s.restoreScope(steps[0].before)
			return nil, nil, explainLiteral(err)
		}
	}
	for _, step := range steps {
		err := catch(func() error {
			if err := s.stop.context().Err(); err != nil {
				return err
			}
			values, types = s.run(step)
			return trailingError(values)
		})
		if err != nil {
			s.restoreScope(step.before)
			if !errors.As(err, &lineError{}) {
				err = lineError{s.line(step.nodes[0].Pos()), explainLiteral(err)}
			}
			return nil, nil, err
		}
	}
	if n := len(types); n > 0 && types[n-1] != nil && types[n-1].IdenticalTo(s.ir.Comp.TypeOfError()) {
		values, types = values[:n-1], types[:n-1] // a nil error is no news
	}
	return values, types, nil
}

// explainLiteral rewords the interpreter's failure to give a string or bool literal a type from a linked package.
func explainLiteral(err error) error {
	if _, name, found := strings.Cut(err.Error(), "value of type reflect.Value cannot be converted to type "); found {
		return fmt.Errorf("the interpreter cannot make a %s from a literal: put it in a variable x, and write %[1]s(x)", name)
	}
	return err
}

func (s *Session) line(pos token.Pos) int { return s.ir.Comp.Fileset.Position(pos).Line }

// lineError is a failure at run time, with its line in the cell.
type lineError struct {
	line  int
	cause error
}

func (e lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.cause) }

// asShortDeclaration turns `var a, b = f()`, which the interpreter refuses at top level, into `a, b := f()`.
func asShortDeclaration(node ast.Node) ast.Node {
	decl, ok := node.(*ast.GenDecl)
	if !ok || decl.Tok != token.VAR || len(decl.Specs) != 1 {
		return node
	}
	spec := decl.Specs[0].(*ast.ValueSpec)
	if spec.Type != nil || len(spec.Names) == len(spec.Values) {
		return node
	}
	assign := &ast.AssignStmt{Tok: token.DEFINE, Rhs: spec.Values}
	for _, name := range spec.Names {
		assign.Lhs = append(assign.Lhs, name)
	}
	return assign
}

func split(nodes []ast.Node) []step {
	var steps []step
	for i, node := range nodes {
		if i == 0 || !isDeclaration(node) || !isDeclaration(nodes[i-1]) {
			steps = append(steps, step{})
		}
		last := &steps[len(steps)-1]
		last.nodes = append(last.nodes, node)
	}
	return steps
}

func isDeclaration(node ast.Node) bool {
	if decl, ok := node.(*ast.GenDecl); ok {
		return decl.Tok != token.IMPORT
	}
	_, ok := node.(ast.Decl)
	return ok
}

// compile fills in a step's code and the scope before it.
func (s *Session) compile(step *step) error {
	comp := s.ir.Comp
	step.before = s.saveScope()
	if err := refuseDroppedResults(comp, step.nodes[0]); err != nil {
		return err
	}
	code := s.ir.CompileAst(ast2.NodeSlice{X: step.nodes})

	// The interpreter stores a redeclared name where the old one was, even if
	// the type has changed, and older functions then read garbage. Move such
	// names out of their way first, and compile again.
	if names := retyped(step.before.binds, comp.Binds); len(names) > 0 {
		s.restoreScope(step.before)
		for _, name := range names {
			old := comp.Expr1(ast.NewIdent(name), nil)
			delete(comp.Binds, name)
			comp.DeclVar0(name, old.Type, old)
			step.code = append(step.code, comp.Code.AsExpr())
		}
		code = s.ir.CompileAst(ast2.NodeSlice{X: step.nodes})
	}
	step.code = append(step.code, code)
	return nil
}

// retyped lists the names that have a new type in their old storage.
func retyped(before, after map[string]*fast.Bind) []string {
	var names []string
	for name, old := range before {
		now := after[name]
		if now != nil && now != old && !old.Const() && !now.Const() && now.Desc.Index() == old.Desc.Index() && !now.Type.IdenticalTo(old.Type) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// run executes a step, and returns its values if it is an expression worth showing.
func (s *Session) run(step step) (values []any, types []xreflect.Type) {
	var results []xreflect.Value
	for _, code := range step.code {
		results, types = s.ir.RunExpr(code)
	}
	if expr, ok := step.nodes[0].(ast.Expr); !ok || isPrint(expr) {
		return nil, nil
	}
	for _, result := range results {
		values = append(values, basereflect.ValueInterface(result))
	}
	return values, append(types, nil)[:len(values)] // an untyped nil comes without a type
}

// isPrint reports whether expr calls fmt.Println or its like, whose byte count nobody wants to see.
func isPrint(expr ast.Expr) bool {
	call, ok := expr.(*ast.CallExpr)
	if !ok {
		return false
	}
	function, ok := call.Fun.(*ast.SelectorExpr)
	return ok && isName(function.X, "fmt") && (strings.HasPrefix(function.Sel.Name, "Print") || strings.HasPrefix(function.Sel.Name, "Fprint"))
}

func isName(node ast.Node, name string) bool {
	ident, ok := node.(*ast.Ident)
	return ok && ident.Name == name
}

// inspect visits every node of a cell.
func inspect(nodes []ast.Node, visit func(ast.Node)) {
	for _, root := range nodes {
		for node := range ast.Preorder(root) {
			visit(node)
		}
	}
}
