package report

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
	"github.com/dbnkit/dbn/dbnkit/internal/tool/notebook"
)

const svgType = "image/svg+xml"

var imageTypes = []string{svgType, "image/png", "image/jpeg", "image/gif"}

func outputBlock(output notebook.Output, prose markdown, section string) (block, error) {
	switch output.Type {
	case "stream":
		return block{"output " + output.Name, preformatted(string(output.Text))}, nil
	case "error":
		return block{"output error", preformatted(strings.Join(output.Traceback, "\n"))}, nil
	}
	if body, ok := output.Data.Text("text/html"); ok {
		return block{"output", template.HTML(body)}, nil
	}
	for _, mime := range []string{"text/markdown", "text/latex"} {
		if source, ok := output.Data.Text(mime); ok {
			body, err := prose.render(source)
			return block{"output prose", body}, err
		}
	}
	text, hasText := output.Data.Text("text/plain")
	if mime, uri, ok := image(output.Data); ok {
		metadata, _ := output.Metadata[mime].(map[string]any)
		narrow, _ := output.Data.Text(jupyter.NarrowFigure)
		return block{"output figure", picture(uri, narrow, metadata, section)}, nil
	}
	if !hasText {
		text = "output of type " + strings.Join(slices.Sorted(maps.Keys(output.Data)), ", ")
	}
	return block{"output", preformatted(text)}, nil
}

func preformatted(text string) template.HTML {
	// A browser drops the first newline after the tag, so it must not be the text's.
	return template.HTML("<pre>\n" + html.EscapeString(text) + "</pre>")
}

// image returns the bundle's picture as a data URI. An SVG shown that way runs no script.
func image(bundle notebook.Bundle) (mime, uri string, ok bool) {
	for _, mime := range imageTypes {
		data, ok := bundle.Text(mime)
		if !ok {
			continue
		}
		if mime == svgType {
			data = base64.StdEncoding.EncodeToString([]byte(data))
		}
		return mime, dataURI(mime, data), true
	}
	return "", "", false
}

func dataURI(mime, base64Data string) string {
	return "data:" + mime + ";base64," + strings.ReplaceAll(base64Data, "\n", "")
}

// picture keeps the width in an image's metadata, which is less than its pixels if it is made for dense screens.
// A phone gets the narrow PNG if there is one, and otherwise scrolls: page.css limits how far a figure shrinks.
func picture(uri, narrow string, metadata map[string]any, section string) template.HTML {
	alt, _ := metadata["alt"].(string)
	tag := fmt.Sprintf(`<img alt="%s" src="%s"`, html.EscapeString(cmp.Or(alt, "A figure under the heading: "+section)), html.EscapeString(uri))
	if width, ok := metadata["width"].(float64); ok {
		tag += fmt.Sprintf(` width="%.0f" style="--width: %.0fpx"`, width, width)
	}
	tag += ">"
	if narrow != "" {
		tag = fmt.Sprintf(`<picture><source media="(max-width: 640px)" srcset="%s">%s</picture>`, html.EscapeString(dataURI("image/png", narrow)), tag)
	}
	return template.HTML(tag)
}
