package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Format is the version of the model files that this package writes.
const Format = "dbnkit/1"

type file struct {
	Format string `json:"format"`
	Declaration
}

// Parse reads a model file.
func Parse(text []byte) (Declaration, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return Declaration{}, errors.New("the file is empty")
	}
	// The version comes first: a newer file may hold keys that are unknown here.
	var header struct{ Format string }
	if err := json.Unmarshal(text, &header); err != nil {
		var syntax *json.SyntaxError
		switch {
		case !errors.As(err, &syntax):
			return Declaration{}, locate(text, reword(text, err))
		case strings.Contains(err.Error(), "unexpected end"):
			return Declaration{}, fmt.Errorf("line %d: the file ends inside its JSON, so it is cut short", lineAt(text, len(bytes.TrimRight(text, "\r\n"))))
		}
		return Declaration{}, fmt.Errorf("line %d: not valid JSON: %w", lineAt(text, int(syntax.Offset)-1), err)
	}
	if header.Format == "" {
		return Declaration{}, fmt.Errorf(`the file has no "format" key; a model file starts with {"format": %q`, Format)
	} else if header.Format != Format {
		return Declaration{}, fmt.Errorf("the file's format is %.60q, and this version of dbnkit reads %q", header.Format, Format)
	}
	if err := refuseLosses(text); err != nil {
		return Declaration{}, err
	}
	var f file
	if err := decodeStrictly(text, &f); err != nil {
		return Declaration{}, locate(text, err)
	}
	return f.Declaration, nil
}

func decodeStrictly(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return reword(text, decoder.Decode(into))
}

// numberList matches a list of numbers that MarshalIndent spread over lines.
// Text cannot match, since JSON strings hold no raw line breaks.
var numberList = regexp.MustCompile(`\[\n[-+.,e\d\s]+\]`)

// Marshal writes a model file. Numbers keep every bit.
func Marshal(m Declaration) ([]byte, error) {
	if err := m.Savable(); err != nil {
		return nil, err
	}
	for _, node := range m.Nodes {
		if names := slices.Concat([]string{node.Name}, node.States, node.Columns, m.Inputs); !utf8.ValidString(strings.Join(names, " ")) {
			return nil, fmt.Errorf("node %q: a name or label is not UTF-8 text, so it cannot be saved", node.Name)
		}
	}
	text, err := json.MarshalIndent(file{Format, m}, "", " ")
	text = numberList.ReplaceAllFunc(text, func(list []byte) []byte {
		return fmt.Appendf(nil, "[%s]", bytes.Join(bytes.Fields(list[1:len(list)-1]), []byte(" ")))
	})
	return append(text, '\n'), err
}

// UnmarshalJSON names the node in its errors.
func (n *Node) UnmarshalJSON(text []byte) error {
	type fields Node
	err := decodeStrictly(text, (*fields)(n))
	if err == nil {
		return nil
	}
	var named struct{ Name string }
	_ = json.Unmarshal(text, &named) // without a name, the message still has the cause
	var at *keyError
	if errors.As(err, &at) {
		at.node = text
	}
	return fmt.Errorf("node %q: %w", named.Name, err)
}

// UnmarshalJSON accepts one distribution or a list.
func (list *Initial) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return decodeStrictly(text, (*[]CPD)(list))
	}
	*list = make(Initial, 1)
	return decodeStrictly(text, &(*list)[0])
}

// MarshalJSON writes a lone distribution without the list.
func (list Initial) MarshalJSON() ([]byte, error) {
	if len(list) == 1 {
		return json.Marshal(list[0])
	}
	return json.Marshal([]CPD(list))
}

type cpdFields CPD

// cpdFile adds "cases", whose shape depends on the kind.
type cpdFile struct {
	cpdFields
	Cases json.RawMessage `json:"cases,omitempty"`
}

// UnmarshalJSON reads "cases" as the kind requires.
func (c *CPD) UnmarshalJSON(text []byte) error {
	var f cpdFile
	if err := decodeStrictly(text, &f); err != nil {
		return err
	}
	*c = CPD(f.cpdFields)
	if f.Cases == nil {
		return nil
	}
	into := any(&c.Cases)
	if c.Kind == KindMixture {
		into = &c.Mixtures
	}
	if err := decodeStrictly(f.Cases, into); err != nil {
		return fmt.Errorf("cases: %w", err)
	}
	return nil
}

// MarshalJSON writes Cases or Mixtures as "cases".
func (c CPD) MarshalJSON() ([]byte, error) {
	f := cpdFile{cpdFields: cpdFields(c)}
	var err error
	switch {
	case c.Mixtures != nil:
		f.Cases, err = json.Marshal(c.Mixtures)
	case c.Cases != nil:
		f.Cases, err = json.Marshal(c.Cases)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(f)
}

// UnmarshalJSON reads [row, state, p].
func (e *Entry) UnmarshalJSON(text []byte) error {
	var v []float64
	whole := func(x float64) bool { return x == math.Trunc(x) && math.Abs(x) < math.MaxInt32 }
	if json.Unmarshal(text, &v) != nil || len(v) != 3 || !whole(v[0]) || !whole(v[1]) {
		return fmt.Errorf("entries: %.60s is not [row, state, p] with a whole row and state", text)
	}
	*e = Entry{int(v[0]), int(v[1]), v[2]}
	return nil
}

// MarshalJSON writes [row, state, p].
func (e Entry) MarshalJSON() ([]byte, error) { return json.Marshal([]any{e.Row, e.State, e.P}) }
