package report

import (
	"encoding/base64"
	"fmt"
	"html/template"
	"mime"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/notebook"
)

// The author's HTML is kept, as in Jupyter. The page's content security policy
// stops it from running scripts or reaching the network.
var converter = goldmark.New(
	goldmark.WithExtensions(extension.GFM),
	goldmark.WithParserOptions(parser.WithInlineParsers(util.Prioritized(mathParser{}, 150))),
	goldmark.WithRendererOptions(html.WithUnsafe(), renderer.WithNodeRenderers(util.Prioritized(nodeRenderer{}, 100))),
)

// markdown renders the Markdown of one cell.
type markdown struct {
	dir         string
	typesetter  typesetter
	attachments map[string]notebook.Bundle
}

func (m markdown) render(source string) (template.HTML, error) {
	document := converter.Parser().Parse(text.NewReader([]byte(source)))
	err := ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *formula:
			node.markup = m.typesetter.typeset(node.tex, node.display)
		case *ast.Image:
			uri, err := m.embed(string(node.Destination))
			node.Destination = []byte(uri)
			return ast.WalkContinue, err
		}
		return ast.WalkContinue, nil
	})
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = converter.Renderer().Render(&out, []byte(source), document)
	return template.HTML(out.String()), err
}

// embed turns the address of an attachment or a local file into a data URI.
func (m markdown) embed(address string) (string, error) {
	if unescaped, err := url.PathUnescape(address); err == nil {
		address = unescaped
	}
	if name, ok := strings.CutPrefix(address, "attachment:"); ok {
		if _, uri, ok := image(m.attachments[name]); ok {
			return uri, nil
		}
		return "", fmt.Errorf("the cell has no attached image %q", name)
	}
	if strings.HasPrefix(address, "data:") || strings.Contains(address, "//") {
		return address, nil
	}
	data, err := os.ReadFile(filepath.Join(m.dir, address))
	return dataURI(mime.TypeByExtension(filepath.Ext(address)), base64.StdEncoding.EncodeToString(data)), err
}

var heading = regexp.MustCompile(`(?m)^#{1,6} +(.+)$`)

func firstHeading(source string) string {
	if match := heading.FindStringSubmatch(source); match != nil {
		return strings.TrimSpace(match[1])
	}
	return ""
}

// nodeRenderer draws the nodes that goldmark has no highlighting or type for.
type nodeRenderer struct{}

func (nodeRenderer) RegisterFuncs(registry renderer.NodeRendererFuncRegisterer) {
	registry.Register(ast.KindFencedCodeBlock, renderFence)
	registry.Register(mathKind, renderMath)
}

func renderFence(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	fence := node.(*ast.FencedCodeBlock)
	_, err := w.WriteString(string(highlight(string(fence.Lines().Value(source)), string(fence.Language(source)))))
	return ast.WalkContinue, err
}
