// Package notebook reads, executes and writes Jupyter notebooks (nbformat 4).
package notebook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Notebook is the content of an .ipynb file. Here and in the other types the
// fields are in alphabetical order, as Jupyter writes them.
type Notebook struct {
	Cells       []Cell         `json:"cells"`
	Metadata    map[string]any `json:"metadata"`
	Format      int            `json:"nbformat"`
	FormatMinor int            `json:"nbformat_minor"`
}

// Cell is a cell of type "code", "markdown" or "raw".
type Cell struct {
	Attachments    map[string]Bundle `json:"attachments,omitzero"`
	Type           string            `json:"cell_type"`
	ExecutionCount json.RawMessage   `json:"execution_count,omitzero"` // a number or null; code cells only
	ID             string            `json:"id,omitzero"`
	Metadata       map[string]any    `json:"metadata"`
	Outputs        []Output          `json:"outputs,omitzero"`
	Source         Text              `json:"source"`
}

// Text is a string that the file stores as a list of lines.
type Text string

// MarshalJSON writes the list of lines.
func (t Text) MarshalJSON() ([]byte, error) {
	return encode(slices.AppendSeq([]string{}, strings.Lines(string(t))))
}

// UnmarshalJSON reads a string or a list of lines.
func (t *Text) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*string)(t))
	}
	var lines []string
	err := json.Unmarshal(data, &lines)
	*t = Text(strings.Join(lines, ""))
	return err
}

// Read loads a notebook file.
func Read(path string) (*Notebook, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	nb := &Notebook{}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // other tools' metadata passes through unchanged
	if err := decoder.Decode(nb); err != nil {
		return nil, fmt.Errorf("%s is not a notebook: %w", path, err)
	}
	if nb.Format != 4 || nb.Cells == nil {
		return nil, fmt.Errorf("%s is not a notebook in format 4", path)
	}
	if nb.Metadata == nil {
		nb.Metadata = map[string]any{}
	}
	for i := range nb.Cells {
		if nb.Cells[i].Metadata == nil {
			nb.Cells[i].Metadata = map[string]any{}
		}
	}
	return nb, nil
}

// JSON returns the notebook as an .ipynb file, laid out as Jupyter would save it.
func (nb *Notebook) JSON() ([]byte, error) { return encode(nb) }

func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// Tagged reports whether the cell has a tag.
func (c *Cell) Tagged(tag string) bool {
	tags, _ := c.Metadata["tags"].([]any)
	return slices.Contains(tags, any(tag))
}
