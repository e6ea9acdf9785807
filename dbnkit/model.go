package dbnkit

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/model"
	"github.com/dbnkit/dbn/dbnkit/internal/spec"
)

// Model is a dynamic Bayesian network. It never changes, so goroutines may share it.
type Model struct{ net *model.Network }

var errNoModel = errors.New("there is no model: check the error of the call that should have made it")

func compile(declared spec.Model) (*Model, error) {
	net, err := model.Compile(declared)
	if err != nil {
		return nil, err
	}
	return &Model{net}, nil
}

func (m *Model) valid() bool { return m != nil && m.net != nil }

// LoadModel reads a model file.
func LoadModel(path string) (*Model, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := ParseModel(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// ParseModel reads the text of a model file.
func ParseModel(text []byte) (*Model, error) {
	declared, err := spec.Parse(text)
	if err != nil {
		return nil, err
	}
	return compile(declared)
}

// MarshalJSON returns the text of the model's file.
func (m *Model) MarshalJSON() ([]byte, error) {
	if !m.valid() {
		return nil, errNoModel
	}
	return spec.Marshal(m.net.Spec())
}

// Save writes a model file from which [LoadModel] recovers every bit. If it
// fails, a file that was at path stays whole.
func (m *Model) Save(path string) error {
	text, err := m.MarshalJSON()
	if err != nil {
		return err
	}
	return writeFile(path, text)
}

// Nodes returns a copy of the declaration of each node. Changed copies make a
// new model through [NewModel].
func (m *Model) Nodes() []Node {
	if !m.valid() {
		return nil
	}
	return m.net.Spec().Nodes
}

// Inputs returns the names of the input columns.
func (m *Model) Inputs() []string {
	if !m.valid() {
		return nil
	}
	var names []string
	for _, input := range m.net.Inputs() {
		names = append(names, m.net.Variables[input].Name)
	}
	return names
}

// Arc says that node To depends on From, a node or an input, Lag steps back.
type Arc struct {
	From, To string
	Lag      int
}

// Arcs returns the arcs that hold after the initial slices.
func (m *Model) Arcs() []Arc {
	if !m.valid() {
		return nil
	}
	var arcs []Arc
	for node, v := range m.net.Nodes() {
		for _, p := range m.net.Families[m.net.FamilyAt(node, v.Lag)].Parents {
			arcs = append(arcs, Arc{m.net.Variables[p.Variable].Name, v.Name, p.Lag})
		}
	}
	return arcs
}

// Blank reports whether some distribution has no numbers yet. Only [Fit] takes such a model.
func (m *Model) Blank() bool { return m.valid() && m.net.FirstBlank() != nil }

// String describes each node on a line.
func (m *Model) String() string {
	if !m.valid() {
		return errNoModel.Error()
	}
	var lines []string
	for _, node := range m.Nodes() {
		role, size := "hidden", fmt.Sprintf("%d columns", len(node.Columns))
		if node.Observed {
			role = "observed"
		}
		if node.States != nil {
			size = fmt.Sprintf("%d states", len(node.States))
		} else if node.Columns == nil {
			size = "scalar"
		}
		line := fmt.Sprintf("%s: %s, %s, %s", node.Name, role, size, node.CPD.Kind)
		if len(node.CPD.Parents) > 0 {
			line += " given " + strings.Join(node.CPD.Parents, ", ")
		}
		if node.CPD.Blank() {
			line += " (blank)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
