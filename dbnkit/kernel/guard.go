package kernel

import (
	"go/ast"
	"go/token"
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
	// targets are where `=` puts the results, if variable does not cover them.
	targets []ast.Expr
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
	targets := targetsOf(call, parent, len(results))
	var g guard
	if name, ok := first(targets).(*ast.Ident); ok && r.topLevel[parent] && name.Name != "_" {
		g.variable = name.Name
	} else if assignment, ok := parent.(*ast.AssignStmt); ok && assignment.Tok == token.ASSIGN {
		g.targets = targets
	}
	switch {
	case last != nil && last.IdenticalTo(t.comp.TypeOfError()):
		g.fatal = r.unread[parent]
		if g.fatal || len(results) > 1 && (targets != nil || is[dbnkit.FitResult](results[0])) {
			r.wrap(call, g)
		}
	case len(results) == 1 && holdsErr(last):
		_, isArgument := parent.(*ast.CallExpr)
		// Which element's Err a cell reads cannot be told, so any will do.
		unchecked := collects(parent) && len(r.checked) == 0
		if targets != nil || unchecked || isArgument && is[series.Series](last) {
			g.fatal = !handled
			r.wrap(call, g)
		}
	}
}

// collects is true of a node that makes its operands the fields or elements of a value.
func collects(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.CompositeLit, *ast.KeyValueExpr:
		return true
	case *ast.CallExpr:
		return isName(node.Fun, "append")
	}
	return false
}

// guardReceiver guards the frame or series whose method is called, and has the columns that it names checked.
func (r *review) guardReceiver(receiver xreflect.Type, method *ast.SelectorExpr, result xreflect.Type, handled bool) {
	isFrame := is[dataframe.DataFrame](indirect(receiver))
	// A frame passes its error on to the frames and series that are made of it. Anything else would drop it.
	passesOn := isFrame && holdsErr(result)
	if made, ok := method.X.(*ast.CallExpr); ok && holdsErr(receiver) && !passesOn && !handled {
		r.wrap(made, guard{fatal: true})
	}
	if is[*dataframe.Groups](receiver) && method.Sel.Name == "Aggregation" {
		method.X = kernelCall(groupsName, method.X, method.X)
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

// targetsOf returns the places in which parent puts the results of call, or nil.
func targetsOf(call ast.Expr, parent ast.Node, results int) []ast.Expr {
	targets := assignedBy(parent)
	i := slices.IndexFunc(assignedValues(parent), func(value ast.Expr) bool { return ast.Unparen(value) == call })
	if i < 0 || i+results > len(targets) {
		return nil
	}
	return targets[i : i+results]
}

// assignedValues returns the right side of an assignment or of one line of a declaration.
func assignedValues(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return node.Rhs
	case *ast.ValueSpec:
		return node.Values
	}
	return nil
}

func first(targets []ast.Expr) ast.Expr {
	if len(targets) == 0 {
		return nil
	}
	return targets[0]
}

// handlesFrames reports whether a statement reads a frame's Err, or assigns to a frame whose Err the cell reads.
func (r *review) handlesFrames(t typer, statement ast.Node) (handles bool) {
	walk(t, statement, func(_ typer, node, parent ast.Node) {
		handles = handles || readsErr(node)
		if call, ok := node.(*ast.CallExpr); ok {
			target := first(targetsOf(call, parent, 1))
			handles = handles || isName(target, "_") || target != nil && r.checked[types.ExprString(target)]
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

// compileGuard has the results of a guard's call checked as they are computed. The guard itself only passes them on.
func (s *session) compileGuard(comp *fast.Comp, _ fast.Symbol, wrapper *ast.CallExpr) *fast.Call {
	g := s.review.guards[wrapper]
	call := comp.Expr(wrapper.Args[0], nil)
	types := resultTypes(call)
	places := make([]func(*fast.Env) place, len(g.targets))
	for i, target := range g.targets {
		places[i] = compilePlace(comp, target)
	}
	if len(types) == 1 {
		compute := call.AsX1()
		call.Fun = func(env *fast.Env) xreflect.Value {
			result := compute(env)
			s.check(g, []xreflect.Value{result}, places, env)
			return result
		}
	} else {
		compute := call.AsXV(fast.COptDefaults)
		call.Fun = func(env *fast.Env) (xreflect.Value, []xreflect.Value) {
			result, results := compute(env)
			s.check(g, results, places, env)
			return result, results
		}
	}
	signature := comp.Universe.FuncOf(types, types, false)
	pass := xreflect.MakeFunc(signature, func(results []xreflect.Value) []xreflect.Value { return results })
	return &fast.Call{Fun: functionExpr(signature, pass), Args: []*fast.Expr{call}, OutTypes: types}
}

// check ends the cell at a failed call, or else notes what its results are about to overwrite.
func (s *session) check(g guard, results []xreflect.Value, places []func(*fast.Env) place, env *fast.Env) {
	failure := failureIn(results[len(results)-1])
	if failure == nil {
		return
	}
	var stopped *stoppedFit
	if fit, _ := basereflect.ValueInterface(results[0]).(dbnkit.FitResult); wasStopped(fit) {
		stopped = &stoppedFit{fit, g.variable}
		s.stoppedFit.Store(stopped)
	}
	// A stopped call must not overwrite the notebook's variable, even if the cell would read its error.
	if g.fatal || g.variable != "" && s.stop.pressed() {
		panic(lineError{g.line, failure})
	}
	if g.variable != "" {
		s.overwritten.add(s.assignedVariable(g.variable, stopped), results[0])
	}
	for i, find := range places {
		if find != nil {
			s.overwritten.add(find(env), results[i])
		}
	}
}

func failureIn(result xreflect.Value) error {
	switch result := basereflect.ValueInterface(result).(type) {
	case error:
		return result
	case dataframe.DataFrame:
		return result.Err
	case series.Series:
		return result.Err
	case *dataframe.Groups:
		if result != nil {
			return result.Err
		}
	}
	return nil
}
