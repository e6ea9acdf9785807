package dbnkit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/data/exchange"
	"github.com/dbnkit/dbn/dbnkit/internal/net/modelfile"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/result/each"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Model is a dynamic Bayesian network. It never changes, so goroutines may share it.
type Model struct {
	net  *network.Network
	each *each.Models // in the place of net, for the result of FitEach
}

var errNoModel = errors.New("there is no model: check the error of the call that should have made it")

func compile(declared model.Declaration) (*Model, error) {
	net, err := network.Compile(declared)
	if err != nil {
		return nil, err
	}
	return &Model{net: net}, nil
}

func (m *Model) valid() bool { return m != nil && m.net != nil }

// LoadModel reads a model file: dbnkit's JSON, GeNIe's XDSL or pyAgrum's
// two-slice BIF. The last two do not say which nodes are observed; [Model.Observe] does.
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
	models, err := each.Parse(text)
	if err != nil {
		return nil, err
	}
	if models != nil {
		return &Model{each: models}, nil
	}
	declared, err := exchange.Parse(text)
	if err != nil {
		return nil, err
	}
	return compile(declared)
}

// MarshalJSON returns the text of the model's file.
func (m *Model) MarshalJSON() ([]byte, error) { return m.Export("json") }

// UnmarshalJSON fills a zero Model, so that a model can be a field of a larger JSON document.
func (m *Model) UnmarshalJSON(text []byte) error {
	if m.valid() || m.several() {
		return errors.New("a model never changes, so only a zero Model can be unmarshalled into")
	}
	parsed, err := ParseModel(text)
	if err == nil {
		*m = *parsed
	}
	return err
}

// Export returns the model as "json", its own format; as "bif", the two slices
// that pyAgrum reads; or as "dot", its graph for Graphviz.
func (m *Model) Export(format string) ([]byte, error) {
	switch {
	case m.several() && format == "json":
		return m.each.Marshal()
	case !m.valid():
		return nil, m.invalid()
	case format == "json":
		return modelfile.Marshal(m.net.Spec())
	case format == "bif":
		return exchange.BIF(m.net)
	case format == "dot":
		return exchange.DOT(m.net), nil
	}
	return nil, fmt.Errorf("dbnkit writes models as json, bif or dot, not as %q", format)
}

// Save writes a model file from which [LoadModel] recovers every bit, or if path
// ends in .bif or .dot, that format of [Model.Export]. If it fails, a file that
// was at path stays whole.
func (m *Model) Save(path string) error {
	format := "json"
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".bif", ".dot", ".xdsl":
		format = extension[1:]
	case ".gv":
		format = "dot"
	}
	text, err := m.Export(format)
	if err != nil {
		return err
	}
	return writeFile(path, text)
}

// Observe returns the model with these nodes marked as observed too.
func (m *Model) Observe(nodes ...string) (*Model, error) {
	if !m.valid() {
		return nil, m.invalid()
	}
	declared := m.net.Spec()
	for _, name := range nodes {
		node, err := m.net.Find(name)
		if err != nil {
			return nil, err
		}
		declared.Nodes[node].Observed = true
	}
	return compile(declared)
}

// With returns the model with the parts added. A node or a parameter takes the
// place of the one with its name.
func (m *Model) With(parts ...Part) (*Model, error) {
	if !m.valid() {
		return nil, m.invalid()
	}
	return compile(network.Overlay(m.net.Spec(), model.Assemble(parts)))
}

// Nodes returns a copy of the declaration of each node. Changed copies make a
// new model through [Model.With].
func (m *Model) Nodes() []Node {
	if !m.valid() {
		return nil
	}
	return m.net.Spec().Nodes
}

// Inputs returns the names of the input columns.
func (m *Model) Inputs() []string {
	if m.several() {
		m = &Model{net: m.each.Example}
	}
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
	for _, v := range m.net.Nodes() {
		declared := v.Declared()
		for _, p := range m.net.Families[declared[len(declared)-1]].Parents {
			arcs = append(arcs, Arc{m.net.Variables[p.Variable].Name, v.Name, p.Lag})
		}
	}
	return arcs
}

// Blank reports whether some distribution has no numbers yet. Only [Fit] takes such a model.
func (m *Model) Blank() bool { return m.valid() && m.net.FirstBlank() != nil }

// String describes each node on a line.
func (m *Model) String() string {
	if m.several() {
		return m.each.String() + "\n" + m.each.Example.Describe()
	}
	if !m.valid() {
		return m.invalid().Error()
	}
	return m.net.Describe()
}
