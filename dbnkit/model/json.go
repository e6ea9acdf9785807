package model

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/base/strictjson"
)

// UnmarshalJSON names the node in its errors.
func (n *Node) UnmarshalJSON(text []byte) error {
	type fields Node
	err := strictjson.Decode(text, (*fields)(n))
	if err == nil {
		return nil
	}
	var named struct{ Name string }
	_ = json.Unmarshal(text, &named) // without a name, the message still has the cause
	strictjson.Within(text, err)
	return fmt.Errorf("node %q: %w", named.Name, err)
}

// UnmarshalJSON accepts one distribution or a list.
func (list *Initial) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return strictjson.Decode(text, (*[]CPD)(list))
	}
	*list = make(Initial, 1)
	return strictjson.Decode(text, &(*list)[0])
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
	if err := strictjson.Decode(text, &f); err != nil {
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
	if err := strictjson.Decode(f.Cases, into); err != nil {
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
