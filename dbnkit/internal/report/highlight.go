package report

import (
	"cmp"
	"html/template"
	"strings"

	"github.com/alecthomas/chroma/v2"
	chromahtml "github.com/alecthomas/chroma/v2/formatters/html"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/alecthomas/chroma/v2/styles"
)

// highlight marks the tokens of source with the classes that page.css colours.
func highlight(source, language string) (template.HTML, error) {
	lexer := chroma.Coalesce(cmp.Or(lexers.Get(language), lexers.Fallback))
	tokens, err := lexer.Tokenise(nil, source)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = chromahtml.New(chromahtml.WithClasses(true)).Format(&out, styles.Fallback, tokens)
	return template.HTML(out.String()), err
}
