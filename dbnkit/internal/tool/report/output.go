package report

import (
	"encoding/base64"
	"fmt"
	"html"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/notebook"
)

const svgType = "image/svg+xml"

var imageTypes = []string{svgType, "image/png", "image/jpeg", "image/gif"}

func outputBlock(output notebook.Output, prose markdown) (block, error) {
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
		return block{"output", picture(uri, output.Metadata[mime])}, nil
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
func picture(uri string, metadata any) template.HTML {
	tag := fmt.Sprintf(`<img alt="Figure" src="%s"`, html.EscapeString(uri))
	if size, _ := metadata.(map[string]any); size["width"] != nil {
		tag += fmt.Sprintf(` width="%s"`, html.EscapeString(fmt.Sprint(size["width"])))
	}
	return template.HTML(tag + ">")
}
