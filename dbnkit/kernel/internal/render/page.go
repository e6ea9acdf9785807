package render

import (
	"html"
	"strings"
)

// part is a piece of an output, as HTML and as plain text.
type part struct{ html, text string }

// page is the parts of one output, in order.
type page []part

func (p page) outputs() []Data {
	// The classes stop Jupyter from reading dollar signs in labels as TeX.
	markup := []string{`<div class="tex2jax_ignore mathjax_ignore">`}
	var text []string
	for _, part := range p {
		markup, text = append(markup, part.html), append(text, part.text)
	}
	return []Data{{Data: map[string]any{"text/html": strings.Join(markup, "\n") + "\n</div>", "text/plain": strings.Join(text, "\n")}}}
}

func paragraph(text string) part { return part{"<p>" + html.EscapeString(text) + "</p>", text} }

func heading(text string) part { return part{"<p><b>" + html.EscapeString(text) + "</b></p>", text} }
