package kernel

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"strings"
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

// scopeAfter returns the notebook's scope, with what the finished lines of code would import and declare by :=.
func (s *session) scopeAfter(code string) typer {
	const mostLinesBack = 30 // in search of the start of an unfinished statement
	scope := typer{s.ir.Comp}.inner()
	for range mostLinesBack {
		code = code[:max(0, strings.LastIndexByte(code, '\n'))]
		nodes, err := parse(s.ir.Comp, code)
		if err != nil {
			continue
		}
		for _, node := range nodes {
			if unlinkedImports([]ast.Node{node}) != nil {
				continue
			}
			if assignment, ok := node.(*ast.AssignStmt); ok {
				scope.declare(assignment)
			} else if declaration, ok := node.(*ast.GenDecl); ok && declaration.Tok != token.TYPE {
				scope.declare(&ast.DeclStmt{Decl: declaration})
			}
		}
		break
	}
	return scope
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

// openParentheses returns the offsets of those that code leaves open.
func openParentheses(code string) []int {
	var open []int
	for _, l := range scan(code) {
		if l.kind == token.LPAREN {
			open = append(open, l.offset)
		} else if l.kind == token.RPAREN && len(open) > 0 {
			open = open[:len(open)-1]
		}
	}
	return open
}
