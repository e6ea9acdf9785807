package kernel

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cosmos72/gomacro/xreflect"
)

// Help holds declarations with their comments: of a function or type under
// "PATH.Name", and of a method or field under "PATH.Type.Name".
type Help map[string]string

var restOfName = regexp.MustCompile(`^[\pL\p{Nd}_]*`)

// describe tells of the name at the cursor, or else of the call around it. It runs no code.
func (s *session) describe(at cursor) content {
	before, after := at.split()
	scope := s.scopeAfter(before)
	text := s.host.Help.describe(scope, trailingOperand(before+restOfName.FindString(after)))
	for _, open := range slices.Backward(openBrackets(before)) {
		if text == "" && open.kind == token.LPAREN {
			text = s.host.Help.describe(scope, trailingOperand(before[:open.offset]))
		}
	}
	data := content{}
	if text != "" {
		data["text/plain"] = strings.TrimSpace(text)
	}
	return content{"found": text != "", "data": data, "metadata": content{}}
}

// describe returns the declaration and comment of a name or selector, or else its type. Of anything else it returns "".
func (h Help) describe(t typer, expr ast.Expr) string {
	var key string
	switch expr := expr.(type) {
	case *ast.Ident:
		if pkg := t.imported(expr); pkg != nil {
			return "import " + strconv.Quote(pkg.Path)
		}
	case *ast.SelectorExpr:
		if pkg := t.imported(expr.X); pkg != nil {
			key = pkg.Path + "." + expr.Sel.Name
		} else if owner := indirect(t.typeOf(expr.X)); owner != nil {
			key = typeKey(t.declarer(owner, expr.Sel.Name)) + "." + expr.Sel.Name
		}
	default:
		return ""
	}
	if text, found := h[key]; found {
		return text
	}
	held := t.typeOf(expr)
	if held == nil {
		return ""
	}
	return types.ExprString(expr) + " " + typeName(held) + "\n\n" + h[typeKey(indirect(held))]
}

func typeKey(t xreflect.Type) string {
	if t == nil {
		return ""
	}
	return t.PkgPath() + "." + t.Name()
}
