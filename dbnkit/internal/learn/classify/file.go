package classify

import (
	"encoding/json"
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/data/exchange"
	"github.com/dbnkit/dbn/dbnkit/internal/net/modelfile"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

const classifierFormat = "dbnkit-classifier/1"

type classifierFile struct {
	Format  string      `json:"format"`
	Column  string      `json:"column"`
	ByRow   bool        `json:"byRow,omitempty"`
	Classes []classFile `json:"classes"`
}

type classFile struct {
	Label string          `json:"label"`
	Prior float64         `json:"prior"`
	Model json.RawMessage `json:"model"`
}

// Marshal returns the text of the classifier's file.
func (k *Classifier) Marshal() ([]byte, error) {
	file := classifierFile{Format: classifierFormat, Column: k.Column, ByRow: k.ByRow}
	for _, class := range k.Classes {
		text, err := modelfile.Marshal(class.Net.Spec())
		if err != nil {
			return nil, fmt.Errorf("class %q: %w", class.Label, err)
		}
		file.Classes = append(file.Classes, classFile{class.Label, class.Prior, text})
	}
	text, err := json.Marshal(file)
	return append(text, '\n'), err
}

// Parse reads what Marshal wrote.
func Parse(text []byte) (*Classifier, error) {
	var file classifierFile
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, err
	}
	if file.Format != classifierFormat {
		return nil, fmt.Errorf("its format is %.60q, not %q", file.Format, classifierFormat)
	}
	k := &Classifier{Column: file.Column, ByRow: file.ByRow}
	for _, saved := range file.Classes {
		class := Class{Label: saved.Label, Prior: saved.Prior}
		declared, err := exchange.Parse(saved.Model)
		if err == nil {
			class.Net, err = network.Compile(declared)
		}
		if err != nil {
			return nil, fmt.Errorf("class %q: %w", class.Label, err)
		}
		k.Classes = append(k.Classes, class)
	}
	return k, k.Check()
}
