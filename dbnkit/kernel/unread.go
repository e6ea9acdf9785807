package kernel

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// unreadErrors finds the assignments, such as `x, err := f()`, whose last variable the cell never looks at.
// Go refuses an unused variable; an interpreter cannot, so an error there must fail the cell.
func unreadErrors(cell []ast.Node) map[ast.Node]bool {
	unread := map[ast.Node]bool{}
	inspect(cell, func(node ast.Node) {
		block := statements(node)
		if block == nil {
			return
		}
		for i, statement := range *block {
			name := unreadError(statement, asNodes((*block)[i+1:]))
			// After `=`, code outside the block can read the variable too.
			unread[statement] = name != nil && (declares(statement, name.Name) || !mentions(cell, name.Name))
		}
	})
	for i, node := range cell {
		unread[node] = unreadError(node, cell[i+1:]) != nil
	}
	return unread
}

// checkedFrames finds the expressions x of which the cell reads x.Err or x.Error.
func checkedFrames(cell []ast.Node) map[string]bool {
	checked := map[string]bool{}
	inspect(cell, func(node ast.Node) {
		if readsErr(node) {
			checked[types.ExprString(node.(*ast.SelectorExpr).X)] = true
		}
	})
	return checked
}

func readsErr(node ast.Node) bool {
	selector, ok := node.(*ast.SelectorExpr)
	return ok && (selector.Sel.Name == "Err" || selector.Sel.Name == "Error")
}

// unreadError returns the variable in which statement may leave an error that the following ones do not read.
func unreadError(statement ast.Node, following []ast.Node) *ast.Ident {
	name, count := lastResult(statement)
	// A lone result may be an error by design, as in `errEmpty := errors.New(...)`.
	if count == 0 || name.Name == "_" || count == 1 && name.Name != "err" || readsFirst(following, name.Name) {
		return nil
	}
	return name
}

// lastResult returns, if statement assigns the results of one call, the last variable and their count.
func lastResult(statement ast.Node) (*ast.Ident, int) {
	assign, ok := statement.(*ast.AssignStmt)
	if !ok || len(assign.Rhs) != 1 {
		return nil, 0
	}
	_, isCall := assign.Rhs[0].(*ast.CallExpr)
	if name, ok := assign.Lhs[len(assign.Lhs)-1].(*ast.Ident); ok && isCall {
		return name, len(assign.Lhs)
	}
	return nil, 0
}

// readsFirst reports whether statements may read the variable before they overwrite it.
func readsFirst(statements []ast.Node, name string) bool {
	for _, statement := range statements {
		if reads(statement, name) {
			return true
		}
		if assigns(statement, name) {
			return false
		}
	}
	return false
}

func reads(root ast.Node, name string) (found bool) {
	ast.Inspect(root, func(node ast.Node) bool {
		if list := statements(node); list != nil && len(*list) > 0 {
			clause, _ := node.(*ast.CaseClause)
			found = found || readsFirst(asNodes(*list), name) || clause != nil && mentions(asNodes(clause.List), name)
			return false
		}
		if branch, ok := node.(*ast.IfStmt); ok && assigns(branch.Init, name) {
			found = found || reads(branch.Init, name)
			return false
		}
		if assigns(node, name) {
			found = found || mentions(asNodes(node.(*ast.AssignStmt).Rhs), name)
			return false
		}
		found = found || isUse(node, name)
		return !found
	})
	return found
}

// mentions reports whether the variable appears in nodes other than as the target of an assignment.
func mentions(nodes []ast.Node, name string) bool {
	uses := 0
	inspect(nodes, func(node ast.Node) {
		if isUse(node, name) {
			uses++
		} else if assigns(node, name) {
			uses--
		}
	})
	return uses > 0
}

// isUse counts a bare return, which may return the variable.
func isUse(node ast.Node, name string) bool {
	ret, ok := node.(*ast.ReturnStmt)
	return isName(node, name) || ok && len(ret.Results) == 0
}

func assigns(node ast.Node, name string) bool {
	assign, ok := node.(*ast.AssignStmt)
	return ok && slices.ContainsFunc(assign.Lhs, func(target ast.Expr) bool { return isName(target, name) })
}

func declares(node ast.Node, name string) bool {
	return assigns(node, name) && node.(*ast.AssignStmt).Tok == token.DEFINE
}

// statements returns the list of statements in a block or clause, and nil for other nodes.
func statements(node ast.Node) *[]ast.Stmt {
	switch node := node.(type) {
	case *ast.BlockStmt:
		return &node.List
	case *ast.CaseClause:
		return &node.Body
	case *ast.CommClause:
		return &node.Body
	}
	return nil
}

func asNodes[T ast.Node](list []T) []ast.Node {
	nodes := make([]ast.Node, len(list))
	for i, node := range list {
		nodes[i] = node
	}
	return nodes
}
