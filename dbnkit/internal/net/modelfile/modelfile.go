// Package modelfile reads and writes the JSON file of a model.
package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dbnkit/dbn/dbnkit/internal/base/strictjson"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Format is the version of the model files that this package writes.
const Format = "dbnkit/1"

type file struct {
	Format string `json:"format"`
	model.Declaration
}

// Parse reads a model file.
func Parse(text []byte) (model.Declaration, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return model.Declaration{}, errors.New("the file is empty")
	}
	// The version comes first: a newer file may hold keys that are unknown here.
	var header struct{ Format string }
	if err := strictjson.Peek(text, &header); err != nil {
		return model.Declaration{}, err
	}
	if header.Format == "" {
		return model.Declaration{}, fmt.Errorf(`the file has no "format" key; a model file starts with {"format": %q`, Format)
	} else if header.Format != Format {
		return model.Declaration{}, fmt.Errorf("the file's format is %.60q, and this version of dbnkit reads %q", header.Format, Format)
	}
	if err := strictjson.RefuseLosses(text); err != nil {
		return model.Declaration{}, err
	}
	var f file
	if err := strictjson.Decode(text, &f); err != nil {
		return model.Declaration{}, strictjson.Locate(text, err, append(strictjson.Keys(reflect.TypeFor[file]()), "cases"))
	}
	return f.Declaration, nil
}

// numberList matches a list of numbers that MarshalIndent spread over lines.
// Text cannot match, since JSON strings hold no raw line breaks.
var numberList = regexp.MustCompile(`\[\n[-+.,e\d\s]+\]`)

// Marshal writes a model file. Numbers keep every bit.
func Marshal(m model.Declaration) ([]byte, error) {
	if err := savable(m); err != nil {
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

// savable names a node that no file can hold, if there is one.
func savable(m model.Declaration) error {
	for _, node := range m.Nodes {
		if node.CPD.Kind == model.KindCustom || slices.ContainsFunc(node.Initial, func(c model.CPD) bool { return c.Kind == model.KindCustom }) {
			return fmt.Errorf("node %q is given as Go functions, which no file can hold; write it as formulas", node.Name)
		}
	}
	return nil
}
