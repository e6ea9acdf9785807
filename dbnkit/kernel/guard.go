package kernel

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	basereflect "github.com/cosmos72/gomacro/base/reflect"
	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/xreflect"
	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

// guard looks at the results of a call before anything is done with them.
type guard struct {
	line
	// fatal means that a failure ends the cell. Otherwise the cell deals with it.
	fatal bool
	// variable is the notebook's own that takes the first result, if there is one.
	variable string
}

// guardCall guards a call that can fail, if its results are assigned or are a fit, or if it gives a series to another call.
func (r *review) guardCall(t typer, call *ast.CallExpr, parent ast.Node, handled bool) {
	results := t.results(call)
	if len(results) == 0 {
		return
	}
	last := results[len(results)-1]
	if method, ok := call.Fun.(*ast.SelectorExpr); ok {
		r.guardReceiver(t.typeOf(method.X), method, last, handled)
	}
	_, isArgument := parent.(*ast.CallExpr)
	target := assignedTo(call, parent)
	var g guard
	if name, ok := target.(*ast.Ident); ok && r.topLevel[parent] && name.Name != "_" {
		g.variable = name.Name
	}
	switch {
	case last != nil && last.IdenticalTo(t.comp.TypeOfError()):
		g.fatal = r.unread[parent]
		if g.fatal || len(results) > 1 && (target != nil || is[dbnkit.FitResult](results[0])) {
			r.wrap(call, g)
		}
	case len(results) == 1 && holdsErr(last) && (target != nil || isArgument && is[series.Series](last)):
		g.fatal = !handled
		r.wrap(call, g)
	}
}

// guardReceiver guards the frame or series whose method is called, and has the columns that it names checked.
func (r *review) guardReceiver(receiver xreflect.Type, method *ast.SelectorExpr, result xreflect.Type, handled bool) {
	isFrame := is[dataframe.DataFrame](indirect(receiver))
	// A frame passes its error on to the frames and series that are made of it. Anything else would drop it.
	passesOn := isFrame && holdsErr(result)
	if made, ok := method.X.(*ast.CallExpr); ok && holdsErr(receiver) && !passesOn && !handled {
		r.wrap(made, guard{fatal: true})
	}
	if !isFrame || !namesColumns(method.Sel.Name) {
		return
	}
	frame := method.X
	if hasKind(receiver, reflect.Pointer) {
		frame = &ast.StarExpr{Star: frame.Pos(), X: frame}
	}
	method.X = kernelCall(columnsName, frame, frame)
}

// holdsErr is true of Gota's types that fail by setting their field Err.
func holdsErr(t xreflect.Type) bool {
	return is[dataframe.DataFrame](t) || is[series.Series](t) || is[*dataframe.Groups](t)
}

// assignedTo returns the place in which parent puts the first result of call, or nil.
func assignedTo(call ast.Expr, parent ast.Node) ast.Expr {
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		if i := slices.Index(parent.Rhs, call); i >= 0 && i < len(parent.Lhs) {
			return parent.Lhs[i]
		}
	case *ast.ValueSpec:
		if i := slices.Index(parent.Values, call); i >= 0 && i < len(parent.Names) {
			return parent.Names[i]
		}
	}
	return nil
}

// handlesFrames reports whether a statement reads a frame's Err, or assigns to a frame whose Err the cell reads.
func (r *review) handlesFrames(t typer, statement ast.Node) (handles bool) {
	walk(t, statement, func(_ typer, node, parent ast.Node) {
		handles = handles || readsErr(node)
		if call, ok := node.(*ast.CallExpr); ok {
			target := assignedTo(call, parent)
			handles = handles || target != nil && r.checked[types.ExprString(target)]
		}
	})
	return handles
}

// wrap turns f(x) into guard(f(x)).
func (r *review) wrap(call *ast.CallExpr, g guard) {
	inner := *call
	g.line = r.lineAt(call.Lparen)
	*call = *kernelCall(guardName, &inner, &inner)
	r.guards[call] = g
}

// compileGuard makes a guard a function that takes the results of its call and returns them.
func (s *session) compileGuard(comp *fast.Comp, _ fast.Symbol, wrapper *ast.CallExpr) *fast.Call {
	g := s.review.guards[wrapper]
	call := comp.Expr(wrapper.Args[0], nil)
	types := resultTypes(call)
	signature := comp.Universe.FuncOf(types, types, false)
	pass := xreflect.MakeFunc(signature, func(results []xreflect.Value) []xreflect.Value {
		s.check(g, results)
		return results
	})
	return &fast.Call{Fun: functionExpr(signature, pass), Args: []*fast.Expr{call}, OutTypes: types}
}

func (s *session) check(g guard, results []xreflect.Value) {
	var failure error
	switch last := basereflect.ValueInterface(results[len(results)-1]).(type) {
	case error:
		failure = last
	case dataframe.DataFrame:
		failure = last.Err
	case series.Series:
		failure = last.Err
	case *dataframe.Groups:
		if last != nil {
			failure = last.Err
		}
	}
	if failure == nil {
		return
	}
	fit, _ := basereflect.ValueInterface(results[0]).(dbnkit.FitResult)
	if wasStopped(fit) {
		s.stoppedFit.Store(&stoppedFit{fit, g.variable})
	} else if g.variable != "" {
		s.assignedFailure = true
	}
	// A stopped call must not overwrite the notebook's variable, even if the cell would read its error.
	if g.fatal || g.variable != "" && s.stop.pressed() {
		panic(lineError{g.line, failure})
	}
}
