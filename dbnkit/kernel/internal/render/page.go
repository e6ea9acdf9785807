package render

import (
	"html"
	"slices"
	"strings"
)

// part is a picture, or a piece of text as HTML and as plain text.
type part struct {
	html, text string
	picture    *Data
}

// page is the parts that show one value, in order.
type page []part

// outputs gives each picture an output of its own, and joins the text between them.
func (p page) outputs() []Data {
	var outputs []Data
	for len(p) > 0 {
		switch next := slices.IndexFunc(p, func(p part) bool { return p.picture != nil }); next {
		case -1:
			outputs, p = append(outputs, p.joined()), nil
		case 0:
			outputs, p = append(outputs, *p[0].picture), p[1:]
		default:
			outputs, p = append(outputs, p[:next].joined()), p[next:]
		}
	}
	return outputs
}

func (p page) joined() Data {
	// The classes stop Jupyter from reading dollar signs in labels as TeX.
	markup := []string{`<div class="tex2jax_ignore mathjax_ignore">`}
	var text []string
	for _, part := range p {
		markup, text = append(markup, part.html), append(text, part.text)
	}
	return Data{Data: map[string]any{"text/html": strings.Join(markup, "\n") + "\n</div>", "text/plain": strings.Join(text, "\n")}}
}

func paragraph(text string) part { return tagged("<p>", text, "</p>") }

func heading(text string) part { return tagged("<p><b>", text, "</b></p>") }

func code(text string) part { return tagged("<p><code>", text, "</code></p>") }

func tagged(before, text, after string) part {
	return part{html: before + strings.ReplaceAll(html.EscapeString(text), "\n", "<br>") + after, text: text}
}

// summary shows what a String method gave, with its first line as a heading.
func summary(text string) page {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	parts := page{heading(first)}
	if lines := strings.Split(rest, "\n"); len(lines) > maxRows {
		rest = strings.Join(lines[:maxRows], "\n") + "\n… and " + count(len(lines)-maxRows, "more line")
	}
	if rest != "" {
		parts = append(parts, paragraph(rest))
	}
	return parts
}
