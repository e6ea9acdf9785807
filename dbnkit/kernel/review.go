package kernel

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/xreflect"
)

// No cell can spell these names, by which its rewritten code calls the kernel.
const (
	probeName      = "·probe"
	guardName      = "·guard"
	columnsName    = "·columns"
	groupsName     = "·groups"
	supervisorName = "·supervisor"
	cursorName     = "·cursor"
)

// review looks at each statement of one cell just before the interpreter compiles it, when the types of
// its names are known. It refuses what Go would, adds guards, and prepares a better message than the
// interpreter's. Only the interpreter knows the scope inside a block, so a probe stands before each
// statement there: a built-in function that calls the review as it is compiled, and leaves no code.
type review struct {
	comp   *fast.Comp
	help   Help
	source string
	lines  []string

	unread   map[ast.Node]bool // assignments whose error the cell does not read
	checked  map[string]bool   // frames whose Err it does read
	topLevel map[ast.Node]bool
	probes   map[*ast.CallExpr]ast.Stmt
	guards   map[*ast.CallExpr]guard

	// The interpreter swallows panics where it tries one reading of an expression after another, so these wait here.
	refusal   error // fails the cell
	diagnosis error // explains a failure, if there is one
}

func newReview(comp *fast.Comp, help Help, source string) *review {
	return &review{
		comp: comp, help: help, source: source, lines: strings.Split(source, "\n"),
		topLevel: map[ast.Node]bool{}, probes: map[*ast.CallExpr]ast.Stmt{}, guards: map[*ast.CallExpr]guard{},
	}
}

// prepare reads the whole cell, and inserts the probes.
func (r *review) prepare(cell []ast.Node) {
	r.unread = unreadErrors(cell)
	r.checked = checkedFrames(cell)
	for _, node := range cell {
		r.topLevel[node] = true
		if declaration, ok := node.(*ast.GenDecl); ok {
			for _, spec := range declaration.Specs {
				r.topLevel[spec] = true
			}
		}
	}
	var blocks []*[]ast.Stmt
	inspect(cell, func(node ast.Node) {
		// `else if` has a scope of its own, and no block to hold its probe.
		if branch, ok := node.(*ast.IfStmt); ok {
			if next, chained := branch.Else.(*ast.IfStmt); chained {
				branch.Else = &ast.BlockStmt{Lbrace: next.Pos(), List: []ast.Stmt{next}, Rbrace: next.End() - 1}
			}
		}
		if block := statements(node); block != nil {
			blocks = append(blocks, block)
		}
	})
	for _, block := range blocks {
		var probed []ast.Stmt
		for _, statement := range *block {
			if !isClause(statement) {
				probe := kernelCall(probeName, statement)
				r.probes[probe] = statement
				probed = append(probed, &ast.ExprStmt{X: probe})
			}
			probed = append(probed, statement)
		}
		*block = probed
	}
}

// kernelCall returns a call of one of the kernel's functions that takes the place of a node in the source.
func kernelCall(name string, place ast.Node, args ...ast.Expr) *ast.CallExpr {
	return &ast.CallExpr{Fun: &ast.Ident{NamePos: place.Pos(), Name: name}, Args: args, Rparen: place.End() - 1}
}

// compileProbe reviews the statement after a probe, once.
func (s *session) compileProbe(comp *fast.Comp, _ fast.Symbol, probe *ast.CallExpr) *fast.Call {
	r := s.review
	if statement := r.probes[probe]; statement != nil {
		delete(r.probes, probe)
		r.diagnose(typer{comp}, statement)
		r.amend(typer{comp}, statement)
	}
	return emptyCall(comp)
}

// emptyCall is constant, so as a statement it leaves no code.
func emptyCall(comp *fast.Comp) *fast.Call {
	constant := func() bool { return true }
	function := functionExpr(comp.TypeOf(constant), xreflect.ValueOf(constant))
	return &fast.Call{Fun: function, OutTypes: []xreflect.Type{comp.TypeOfBool()}, Const: true}
}

func functionExpr(t xreflect.Type, function xreflect.Value) *fast.Expr {
	return &fast.Expr{Lit: fast.Lit{Type: t}, Fun: func(*fast.Env) xreflect.Value { return function }}
}

// compile reviews top-level nodes, has them compiled, and explains a failure.
func (r *review) compile(nodes []ast.Node, compile func()) error {
	global := typer{r.comp}
	r.diagnosis = nil
	for _, node := range nodes {
		r.amend(global, node)
	}
	if r.refusal != nil {
		return r.refusal
	}
	err := catchPanic(compile)
	if err == nil {
		return r.refusal
	}
	failedAt := r.comp.Pos
	err = r.reword(err)
	// Declarations refer to each other, so they can be judged only now that those they need are compiled.
	for _, node := range nodes {
		if node.Pos() <= failedAt && failedAt < node.End() {
			r.diagnose(global, node)
		}
	}
	return cmp.Or(r.refusal, r.diagnosis, err)
}

func (r *review) refuse(pos token.Pos, format string, args ...any) {
	if r.refusal == nil {
		r.refusal = lineError{r.lineAt(pos), fmt.Errorf(format, args...)}
	}
}

// refuseDroppedResults refuses `x := f()` when f also returns an error, as Go does. The interpreter only warns.
func (r *review) refuseDroppedResults(t typer, node ast.Node) {
	targets := assignedBy(node)
	values := assignedValues(node)
	if len(targets) != 1 || len(values) != 1 {
		return
	}
	if _, isCall := ast.Unparen(values[0]).(*ast.CallExpr); !isCall {
		return
	}
	operator := "="
	if assignment, ok := node.(*ast.AssignStmt); ok && assignment.Tok == token.DEFINE {
		operator = ":="
	}
	if results := len(t.results(values[0])); results > 1 {
		r.refuse(node.Pos(), "the call returns %d values, not one: write `%s, err %s ...`", results, r.text(targets[0]), operator)
	}
}

// amend refuses a statement or adds its guards.
func (r *review) amend(t typer, statement ast.Node) {
	handled := r.handlesFrames(t, statement)
	walk(t, statement, func(t typer, node, parent ast.Node) {
		r.refuseNumbersAsText(t, node)
		r.refuseDroppedResults(t, node)
		switch node := node.(type) {
		case *ast.SelectorExpr:
			t.spareKernel(node)
		case *ast.CallExpr:
			r.superviseGoroutine(t, node, parent)
			if !isDeferred(parent) {
				r.guardCall(t, node, parent, handled)
			}
		}
	})
}

func isDeferred(node ast.Node) bool {
	switch node.(type) {
	case *ast.DeferStmt, *ast.GoStmt:
		return true
	}
	return false
}

// text returns a node as the cell wrote it, if that is short.
func (r *review) text(node ast.Node) string {
	from := r.comp.Fileset.Position(node.Pos()).Offset
	text := r.source[from:min(from+int(node.End()-node.Pos()), len(r.source))]
	if len(text) > 60 || strings.Contains(text, "\n") {
		return "(...)"
	}
	return text
}

// walk visits the nodes of a statement, children first, each with its scope. It leaves out the statements in its blocks.
func walk(t typer, statement ast.Node, visit func(t typer, node, parent ast.Node)) {
	path := []ast.Node{nil}
	ast.Inspect(statement, func(node ast.Node) bool {
		last := path[len(path)-1]
		if node != nil {
			block := statements(last)
			if inner, ok := node.(ast.Stmt); ok && block != nil && !isClause(inner) && slices.Contains(*block, inner) {
				return false
			}
			path = append(path, node)
			return true
		}
		path = path[:len(path)-1]
		parent := path[len(path)-1]
		visit(t, last, outsideParentheses(path))
		if opening := initialStatement(parent); opening == last {
			t = t.inner()
			t.declare(opening)
		}
		return true
	})
}

func outsideParentheses(path []ast.Node) ast.Node {
	for _, node := range slices.Backward(path) {
		if _, parenthesis := node.(*ast.ParenExpr); !parenthesis {
			return node
		}
	}
	return nil
}

// initialStatement returns the x := f() of `if x := f(); x > 0`, or nil.
func initialStatement(node ast.Node) ast.Stmt {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init
	case *ast.ForStmt:
		return node.Init
	case *ast.SwitchStmt:
		return node.Init
	case *ast.TypeSwitchStmt:
		return node.Init
	}
	return nil
}

func isClause(statement ast.Stmt) bool {
	switch statement.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return true
	}
	return false
}
