package report

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// formula is TeX between dollar signs. The report shows its source, which
// Markdown would otherwise damage by reading _, * and \ as its own.
type formula struct {
	ast.BaseInline
	tex     string
	display bool
}

var mathKind = ast.NewNodeKind("Formula")

func (*formula) Kind() ast.NodeKind              { return mathKind }
func (f *formula) Dump(source []byte, level int) { ast.DumpHelper(f, source, level, nil, nil) }

// As in Pandoc, "$5 and $6" is no formula: the text between single dollars has no space at either end.
var dollars = regexp.MustCompile(`^(?:\$\$([^$]+)\$\$|\$([^\s$](?:[^$]*[^\s$])?)\$)`)

type mathParser struct{}

func (mathParser) Trigger() []byte { return []byte("$") }

func (mathParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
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
	f, class := node.(*formula), "tex"
	if f.display {
		class = "tex display"
	}
	_, err := fmt.Fprintf(w, `<code class="%s">%s</code>`, class, html.EscapeString(f.tex))
	return ast.WalkContinue, err
}
