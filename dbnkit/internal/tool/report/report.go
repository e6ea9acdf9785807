// Package report turns an executed notebook into one HTML file that needs no
// network, script or other file.
package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"slices"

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

// Options says how to render a notebook.
type Options struct {
	Dir      string // holds the images that its Markdown names
	Name     string // is the title if it has no heading
	HideCode bool
	Record   notebook.Record
}

// HTML renders nb.
func HTML(nb *notebook.Notebook, options Options) ([]byte, error) {
	var title, section string
	var blocks []block
	typesetter := newTypesetter()
	for i, cell := range nb.Cells {
		if cell.Type == "markdown" {
			section = cmp.Or(firstHeading(string(cell.Source)), section)
			title = cmp.Or(title, section)
		}
		more, err := cellBlocks(cell, markdown{options.Dir, typesetter, cell.Attachments}, cmp.Or(section, options.Name))
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
		blocks = append(blocks, more...)
	}
	if options.HideCode {
		blocks = slices.DeleteFunc(blocks, func(b block) bool { return b.Class == "code" })
	}
	title = cmp.Or(title, options.Name)
	if nb.Failed() {
		title = "Failed: " + title
	}
	var out bytes.Buffer
	err := page.Execute(&out, map[string]any{"Title": title, "Style": template.CSS(pageStyle), "Blocks": blocks, "Record": options.Record})
	return out.Bytes(), err
}

func cellBlocks(cell notebook.Cell, prose markdown, section string) ([]block, error) {
	source := string(cell.Source)
	switch {
	case source == "":
		return nil, nil
	case cell.Type == "markdown":
		body, err := prose.render(source)
		if cell.Tagged(notebook.FailureTag) {
			return []block{{"failure", body}}, err
		}
		return []block{{"prose", body}}, err
	case cell.Type != "code":
		return []block{{"output", preformatted(source)}}, nil
	}
	blocks := []block{{"code", highlight(source, "go")}}
	for _, output := range cell.Outputs {
		rendered, err := outputBlock(output, prose, section)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, rendered)
	}
	return blocks, nil
}
