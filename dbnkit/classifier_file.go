package dbnkit

import (
	"encoding/json"
	"fmt"
	"os"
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

// Save writes a file from which [LoadClassifier] recovers the models and priors exactly.
func (k *Classifier) Save(path string) error {
	if err := k.check(); err != nil {
		return err
	}
	file := classifierFile{Format: classifierFormat, Column: k.Column, ByRow: k.ByRow}
	for _, class := range k.Classes {
		text, err := class.Model.MarshalJSON()
		if err != nil {
			return fmt.Errorf("class %q: %w", class.Label, err)
		}
		file.Classes = append(file.Classes, classFile{class.Label, class.Prior, text})
	}
	text, err := json.Marshal(file)
	if err != nil {
		return err
	}
	return writeFile(path, append(text, '\n'))
}

// LoadClassifier reads what [Classifier.Save] wrote.
func LoadClassifier(path string) (*Classifier, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file classifierFile
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if file.Format != classifierFormat {
		return nil, fmt.Errorf("%s: its format is %.60q, not %q", path, file.Format, classifierFormat)
	}
	k := &Classifier{Column: file.Column, ByRow: file.ByRow}
	for _, class := range file.Classes {
		m, err := ParseModel(class.Model)
		if err != nil {
			return nil, fmt.Errorf("%s: class %q: %w", path, class.Label, err)
		}
		k.Classes = append(k.Classes, Class{Label: class.Label, Prior: class.Prior, Model: m})
	}
	if err := k.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return k, nil
}
