// Package report turns an executed notebook into one HTML file that needs no
// network, script or other file.
package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/notebook"
)

var (
	//go:embed page.html
	pageSource string
	page       = template.Must(template.New("page").Parse(pageSource))

	//go:embed page.css
	pageStyle string
)

// block is one part of the page: prose, code or an output.
type block struct {
	Class string
	Body  template.HTML
}

// HTML renders nb. Images that its Markdown names are read from the directory dir.
// The title is the first heading, or name if there is none.
func HTML(nb *notebook.Notebook, dir, name string) ([]byte, error) {
	var title string
	var blocks []block
	typesetter := newTypesetter()
	for i, cell := range nb.Cells {
		more, err := cellBlocks(cell, markdown{dir, typesetter, cell.Attachments})
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
		blocks = append(blocks, more...)
		if cell.Type == "markdown" && title == "" {
			title = firstHeading(string(cell.Source))
		}
	}
	var out bytes.Buffer
	err := page.Execute(&out, map[string]any{"Title": cmp.Or(title, name), "Style": template.CSS(pageStyle), "Blocks": blocks})
	return out.Bytes(), err
}

func cellBlocks(cell notebook.Cell, prose markdown) ([]block, error) {
	source := string(cell.Source)
	switch {
	case source == "":
		return nil, nil
	case cell.Type == "markdown":
		body, err := prose.render(source)
		return []block{{"prose", body}}, err
	case cell.Type != "code":
		return []block{{"output", preformatted(source)}}, nil
	}
	blocks := []block{{"code", highlight(source, "go")}}
	for _, output := range cell.Outputs {
		rendered, err := outputBlock(output, prose)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, rendered)
	}
	return blocks, nil
}
