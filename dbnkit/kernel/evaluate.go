package kernel

import (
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

func (s *session) saveScope() scope {
	return scope{maps.Clone(s.ir.Comp.Binds), maps.Clone(s.ir.Comp.Types)}
}

func (s *session) restoreScope(saved scope) {
	s.ir.Comp.Binds, s.ir.Comp.Types = maps.Clone(saved.binds), maps.Clone(saved.types)
	s.ir.Comp.Code.Clear()
}

// evaluate compiles all of source, runs it, and returns the values of a final
// expression. A failure keeps the declarations that had run, and no others.
func (s *session) evaluate(source string) (values []any, types []xreflect.Type, err error) {
	steps, err := s.compileCell(source)
	if err != nil {
		return nil, nil, err
	}
	for _, step := range steps {
		s.stoppedFit.Store(nil)
		s.assigned = s.saveVariables(step)
		err := catch(func() error {
			if s.stop.pressed() {
				return errInterrupted
			}
			values, types = s.run(step)
			return trailingError(values)
		})
		if err != nil {
			s.restoreScope(step.before)
			s.restoreVariables(s.assigned)
			return nil, nil, s.review.locate(step.nodes[0].Pos(), err)
		}
	}
	if n := len(types); n > 0 && types[n-1] != nil && types[n-1].IdenticalTo(s.ir.Comp.TypeOfError()) {
		values, types = values[:n-1], types[:n-1] // a nil error is no news
	}
	return values, types, nil
}

// compileCell declares the cell's names, or on failure none of them.
func (s *session) compileCell(source string) ([]step, error) {
	s.review = newReview(s.ir.Comp, s.host.Help, source)
	nodes, err := parse(s.ir.Comp, source)
	if err != nil {
		return nil, s.review.reword(err)
	}
	if err := s.review.checkImports(nodes); err != nil {
		return nil, err
	}
	s.review.prepare(nodes)
	before := s.saveScope()
	steps := split(nodes)
	for i := range steps {
		if err := s.review.compile(steps[i].nodes, func() { s.compile(&steps[i]) }); err != nil {
			s.restoreScope(before)
			return nil, err
		}
	}
	return steps, nil
}

// parse returns a cell's top-level declarations, statements and expressions.
func parse(comp *fast.Comp, source string) (nodes []ast.Node, err error) {
	comp.Line = 0
	err = catchPanic(func() {
		for _, node := range comp.ParseBytes([]byte(source)) {
			nodes = append(nodes, asShortDeclaration(node))
		}
	})
	return nodes, err
}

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
	return &ast.AssignStmt{Lhs: assignedBy(spec), Tok: token.DEFINE, Rhs: spec.Values}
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
func (s *session) compile(step *step) {
	comp := s.ir.Comp
	step.before = s.saveScope()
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
func (s *session) run(step step) (values []any, types []xreflect.Type) {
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
