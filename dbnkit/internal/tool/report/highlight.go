package report

import (
	"go/scanner"
	"go/token"
	"html"
	"html/template"
	"strings"
)

// highlight marks the tokens of Go source with the classes that page.css colours. Other languages stay plain.
func highlight(source, language string) template.HTML {
	source = strings.ReplaceAll(source, "\r", "") // as the scanner does inside tokens
	var out strings.Builder
	written := 0
	if language == "go" {
		var tokens scanner.Scanner
		file := token.NewFileSet().AddFile("", -1, len(source))
		tokens.Init(file, []byte(source), nil, scanner.ScanComments)
		for pos, kind, text := tokens.Scan(); kind != token.EOF; pos, kind, text = tokens.Scan() {
			start := file.Offset(pos)
			end := start + len(text)
			if class := tokenClass(kind, strings.HasPrefix(source[min(end, len(source)):], "(")); class != "" {
				out.WriteString(html.EscapeString(source[written:start]) + `<span class="` + class + `">` + html.EscapeString(text) + "</span>")
				written = end
			}
		}
	}
	return template.HTML(`<pre class="source">` + "\n" + out.String() + html.EscapeString(source[written:]) + "</pre>")
}

func tokenClass(kind token.Token, called bool) string {
	switch {
	case kind.IsKeyword():
		return "keyword"
	case kind == token.COMMENT:
		return "comment"
	case kind == token.STRING || kind == token.CHAR:
		return "string"
	case kind == token.INT || kind == token.FLOAT || kind == token.IMAG:
		return "number"
	case kind == token.IDENT && called:
		return "function"
	}
	return ""
}
