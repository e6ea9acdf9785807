package report

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// formula is TeX between dollar signs, or a display environment. Markdown must
// not see it, since it would read _, * and \ as its own.
type formula struct {
	ast.BaseInline
	tex     string
	display bool
	markup  string // set before rendering
}

var mathKind = ast.NewNodeKind("Formula")

func (*formula) Kind() ast.NodeKind              { return mathKind }
func (f *formula) Dump(source []byte, level int) { ast.DumpHelper(f, source, level, nil, nil) }

// As in Pandoc, "$5 and $6" is no formula: the text between single dollars has no space at either end.
var dollars = regexp.MustCompile(`^(?:\$\$([^$]+)\$\$|\$([^\s$](?:[^$]*[^\s$])?)\$)`)

const displayNames = `\{(?:equation|align|gather)\*?\}`

var environment = regexp.MustCompile(`^(\\begin` + displayNames + `(?s:.*?)\\end` + displayNames + `)`)

type mathParser struct{}

func (mathParser) Trigger() []byte { return []byte(`$\`) }

func (mathParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	if block.Peek() == '\\' {
		if match := block.FindSubMatch(environment); match != nil {
			return &formula{tex: string(match[1]), display: true}
		}
		return nil
	}
	match := block.FindSubMatch(dollars)
	if match == nil {
		return nil
	}
	return &formula{tex: strings.TrimSpace(string(match[1]) + string(match[2])), display: len(match[1]) > 0}
}

func renderMath(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	_, err := w.WriteString(node.(*formula).markup)
	return ast.WalkContinue, err
}
