package notebook

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
)

// Output is one output of a code cell. Type says which fields are set:
// "stream" has Name and Text; "display_data" and "execute_result" have Data;
// "error" has ErrorName, ErrorValue and Traceback.
type Output struct {
	Data           Bundle         `json:"data,omitzero"`
	ErrorName      string         `json:"ename,omitzero"`
	ErrorValue     *string        `json:"evalue,omitzero"`
	ExecutionCount int            `json:"execution_count,omitzero"`
	Metadata       map[string]any `json:"metadata,omitzero"`
	Name           string         `json:"name,omitzero"`
	Type           string         `json:"output_type"`
	Text           Text           `json:"text,omitzero"`
	Traceback      []string       `json:"traceback,omitzero"`
}

// Bundle holds the forms of one value by MIME type.
type Bundle map[string]json.RawMessage

// Text returns the form of the given MIME type, if there is one and it is text.
// Binary forms are base64.
func (b Bundle) Text(mime string) (string, bool) {
	var text Text
	err := json.Unmarshal(b[mime], &text)
	return string(text), err == nil
}

// MarshalJSON writes textual forms as lists of lines, which keeps diffs readable.
func (b Bundle) MarshalJSON() ([]byte, error) {
	forms := map[string]any{}
	for mime, raw := range b {
		if mime == jupyter.NarrowFigure {
			continue // it serves only the report
		}
		forms[mime] = raw
		if text, ok := b.Text(mime); ok && (strings.HasPrefix(mime, "text/") || mime == "image/svg+xml") {
			forms[mime] = Text(text)
		}
	}
	return encode(forms)
}

// settle removes from outputs what depends on timing. Streams arrive in
// arbitrary pieces and race each other, so between two other outputs they
// become one stdout and then one stderr, without the text that was overwritten.
// A display that was emptied, as a progress line is, goes.
func settle(outputs []Output) []Output {
	outputs = slices.DeleteFunc(outputs, func(o Output) bool { return o.Type == "display_data" && len(o.Data) == 0 })
	settled := []Output{}
	for len(outputs) > 0 {
		if outputs[0].Type != "stream" {
			settled, outputs = append(settled, outputs[0]), outputs[1:]
			continue
		}
		pieces := map[string][]string{}
		for ; len(outputs) > 0 && outputs[0].Type == "stream"; outputs = outputs[1:] {
			pieces[outputs[0].Name] = append(pieces[outputs[0].Name], string(outputs[0].Text))
		}
		for _, name := range []string{"stdout", "stderr"} {
			if text := visible(strings.Join(pieces[name], "")); text != "" {
				settled = append(settled, Output{Type: "stream", Name: name, Text: Text(text)})
			}
		}
	}
	return settled
}

// visible returns what a terminal shows of text in which "\r" restarts the line.
func visible(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !strings.Contains(line, "\r") {
			continue
		}
		var screen []rune
		for draft := range strings.SplitSeq(line, "\r") {
			over := []rune(draft)
			screen = append(over, screen[min(len(over), len(screen)):]...)
		}
		lines[i] = strings.TrimRight(string(screen), " ")
	}
	return strings.Join(lines, "\n")
}
