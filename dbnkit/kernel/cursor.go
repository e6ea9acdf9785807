package kernel

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"

	"github.com/cosmos72/gomacro/fast"
)

// cursor is the content of a request about a place in a cell. Jupyter counts characters, not bytes.
type cursor struct {
	Code     string
	Position int `json:"cursor_pos"`
}

func (c cursor) split() (before, after string) {
	characters := []rune(c.Code)
	position := max(0, min(c.Position, len(characters)))
	return string(characters[:position]), string(characters[position:])
}

// scopeAfter returns the notebook's scope, with what the finished statements of code would import and declare, and the blocks that it leaves open.
func (s *session) scopeAfter(code string) typer {
	scope := typer{s.ir.Comp}.inner()
	nodes, end := s.parseUnfinished(code)
	s.markCursor(nodes, end)
	s.atCursor = scope.comp
	for _, node := range nodes {
		if unlinkedImports([]ast.Node{node}) != nil {
			continue
		}
		switch node := node.(type) {
		case *ast.FuncDecl: // as a literal, since a method would stay with its type
			if node.Recv != nil {
				node.Type.Params.List = append(node.Recv.List, node.Type.Params.List...)
			}
			scope.results(&ast.FuncLit{Type: node.Type, Body: node.Body})
		case *ast.GenDecl:
			if node.Tok != token.TYPE {
				scope.declare(&ast.DeclStmt{Decl: node})
			}
		case ast.Stmt:
			scope.declare(node)
		case ast.Expr:
			scope.results(node)
		}
	}
	return typer{s.atCursor}
}

// parseUnfinished parses code up to the offset at which its last statement starts, with the open brackets closed.
func (s *session) parseUnfinished(code string) (nodes []ast.Node, end int) {
	const mostTries = 30
	lexemes := scan(code)
	for i, tries := len(lexemes)-1, 0; i >= 0 && tries < mostTries; i-- {
		if kind := lexemes[i].kind; kind != token.SEMICOLON && kind != token.LBRACE && kind != token.COLON {
			continue
		}
		tries++
		end = lexemes[i].offset + 1
		closed := code[:end]
		for _, bracket := range slices.Backward(openBrackets(closed)) {
			closed += closing[bracket.kind]
		}
		if nodes, err := parse(s.ir.Comp, closed); err == nil {
			return nodes, end
		}
	}
	return nil, 0
}

// markCursor ends the innermost block that is open at an offset with a call that tells its scope.
func (s *session) markCursor(nodes []ast.Node, offset int) {
	var open *[]ast.Stmt
	inspect(nodes, func(node ast.Node) {
		block, ok := node.(*ast.BlockStmt)
		if !ok || s.ir.Comp.Fileset.Position(block.Rbrace).Offset < offset {
			return
		}
		open = &block.List
		if n := len(block.List); n > 0 && isClause(block.List[n-1]) {
			open = statements(block.List[n-1])
		}
	})
	if open != nil {
		*open = append(*open, &ast.ExprStmt{X: kernelCall(cursorName, nodes[0])})
	}
}

func (s *session) compileCursor(comp *fast.Comp, _ fast.Symbol, _ *ast.CallExpr) *fast.Call {
	s.atCursor = comp
	return emptyCall(comp)
}

type lexeme struct {
	offset int
	kind   token.Token
}

// scan splits code that may be unfinished.
func scan(code string) []lexeme {
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(code))
	tokens.Init(file, []byte(code), nil, 0)
	var lexemes []lexeme
	for {
		pos, kind, _ := tokens.Scan()
		if file.Offset(pos) >= len(code) {
			return lexemes
		}
		lexemes = append(lexemes, lexeme{file.Offset(pos), kind})
	}
}

// nesting is 1 for an opening bracket and -1 for a closing one.
var nesting = map[token.Token]int{token.LPAREN: 1, token.LBRACK: 1, token.LBRACE: 1, token.RPAREN: -1, token.RBRACK: -1, token.RBRACE: -1}

// trailingOperand returns the chain of names, calls and indexes that code ends with, or nil.
func trailingOperand(code string) ast.Expr {
	lexemes := scan(code)
	start, depth := len(code), 0
	for i := len(lexemes) - 1; i >= 0; i-- {
		kind := lexemes[i].kind
		if depth == 0 {
			// Only a dot can stand before a name, as in a.b.
			beforeName := i+1 < len(lexemes) && lexemes[i+1].kind == token.IDENT
			if kind != token.PERIOD && (beforeName || kind != token.IDENT && nesting[kind] >= 0) {
				break
			}
		}
		depth += nesting[kind]
		start = lexemes[i].offset
	}
	operand, err := parser.ParseExpr(code[start:])
	if err != nil {
		return nil
	}
	return operand
}

var closing = map[token.Token]string{token.LPAREN: ")", token.LBRACK: "]", token.LBRACE: "}"}

// openBrackets returns those that code leaves open, the outermost first.
func openBrackets(code string) []lexeme {
	var open []lexeme
	for _, l := range scan(code) {
		if nesting[l.kind] > 0 {
			open = append(open, l)
		} else if nesting[l.kind] < 0 && len(open) > 0 {
			open = open[:len(open)-1]
		}
	}
	return open
}
