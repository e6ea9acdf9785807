// Package each serves a model for each sequence: its file, the cutting of a table
// into its sequences, and the joining of their results.
package each

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/base/strictjson"
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/net/modelfile"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
)

// Format is the version of the files that this package writes.
const Format = "dbnkit-each/1"

// Member is one sequence's network, or else why its fit failed.
type Member struct {
	ID      string
	Net     *network.Network
	Failure string
}

// Models never changes, so goroutines may share it.
type Models struct {
	Members []Member
	// Example is the first network.
	Example *network.Network
	index   map[string]int
}

// New needs a network among the members.
func New(members []Member) (*Models, error) {
	m := &Models{Members: members, index: make(map[string]int, len(members))}
	for i, member := range members {
		if _, seen := m.index[member.ID]; seen {
			return nil, fmt.Errorf("sequence %q is listed twice", member.ID)
		}
		m.index[member.ID] = i
		if m.Example == nil {
			m.Example = member.Net
		}
	}
	switch {
	case len(members) == 0:
		return nil, errors.New("there are no models")
	case m.Example == nil:
		return nil, fmt.Errorf("the fit of every sequence failed; for %q: %s", members[0].ID, members[0].Failure)
	}
	return m, nil
}

// Find returns a sequence's member.
func (m *Models) Find(id string) (Member, error) {
	if i, ok := m.index[id]; ok {
		return m.Members[i], nil
	}
	return Member{}, fmt.Errorf("there is no model for sequence %q %s", id, phrase.Choices(id, "sequences", m.ids()))
}

func (m *Models) ids() []string {
	ids := make([]string, len(m.Members))
	for i := range m.Members {
		ids[i] = m.Members[i].ID
	}
	return ids
}

// String counts the members.
func (m *Models) String() string {
	failed := 0
	for _, member := range m.Members {
		if member.Net == nil {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Sprintf("models for %d of %d sequences; the fit of the rest failed", len(m.Members)-failed, len(m.Members))
	}
	return fmt.Sprintf("a model for each of %d sequences", len(m.Members))
}

// Parameters lists the numbers of every network, after the column "sequence".
func (m *Models) Parameters() frame.Frame {
	ids := frame.Strings("sequence", m.ids())
	answers := make([]Answer, len(m.Members))
	for i, member := range m.Members {
		answers[i] = Answer{Key: frame.Frame{ids.Slice(i, i+1)}, Failure: member.Failure}
		if member.Net != nil {
			answers[i].Frame = result.Parameters(member.Net)
		}
	}
	return Stack(answers)
}

type file struct {
	Format string  `json:"format"`
	Models []entry `json:"models"`
}

type entry struct {
	Sequence string          `json:"sequence"`
	Model    json.RawMessage `json:"model,omitempty"`
	Error    string          `json:"error,omitempty"`
}

// Marshal writes the file, with a line for each sequence.
func (m *Models) Marshal() ([]byte, error) {
	lines := make([]string, len(m.Members))
	err := task.Parallel(len(lines), func(i int) (err error) {
		member := m.Members[i]
		if !utf8.ValidString(member.ID) {
			return fmt.Errorf("sequence %q is not UTF-8 text, so it cannot be saved", member.ID)
		}
		saved := entry{Sequence: member.ID, Error: member.Failure}
		if member.Net != nil {
			saved.Model, err = modelfile.Marshal(member.Net.Spec())
			if err != nil {
				return err
			}
		}
		line, err := json.Marshal(saved)
		lines[i] = string(line)
		return err
	})
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "{\"format\": %q, \"models\": [\n%s\n]}\n", Format, strings.Join(lines, ",\n")), nil
}

// Parse returns nil and no error for a file of another kind.
func Parse(text []byte) (*Models, error) {
	var header struct{ Format string }
	_ = strictjson.Peek(text, &header) // the reader of single models words any fault
	if !strings.HasPrefix(header.Format, "dbnkit-each/") {
		return nil, nil
	}
	if header.Format != Format {
		return nil, fmt.Errorf("the file's format is %.60q, and this version of dbnkit reads %q", header.Format, Format)
	}
	var f file
	if err := strictjson.Decode(text, &f); err != nil {
		return nil, err
	}
	members := make([]Member, len(f.Models))
	err := task.Parallel(len(members), func(i int) (err error) {
		members[i], err = f.Models[i].member()
		if err != nil {
			return fmt.Errorf("sequence %q: %w", f.Models[i].Sequence, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return New(members)
}

func (e entry) member() (Member, error) {
	member := Member{ID: e.Sequence, Failure: e.Error}
	if (e.Model == nil) == (e.Error == "") {
		return member, errors.New(`give one of "model" and "error"`)
	}
	if e.Model == nil {
		return member, nil
	}
	declared, err := modelfile.Parse(e.Model)
	if err != nil {
		return member, err
	}
	member.Net, err = network.Compile(declared)
	return member, err
}
