package exchange

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/model"
)

type xdslFile struct {
	Writer struct {
		App string `xml:"app,attr"`
	} `xml:"extensions>genie"`
	XMLName xml.Name `xml:"smile"`
	Nodes   xdslList `xml:"nodes"`
	Dynamic xdslList `xml:"dynamic"`
}

type xdslList struct {
	Definitions []xdslDefinition `xml:",any"`
}

// xdslDefinition is a node with its first slice, or in the dynamic section its later slices.
type xdslDefinition struct {
	XMLName xml.Name
	ID      string `xml:"id,attr"`
	Dynamic string `xml:"dynamic,attr"`
	Role    string `xml:"diagtype,attr"`
	Order   int    `xml:"order,attr"`
	States  []struct {
		ID string `xml:"id,attr"`
	} `xml:"state"`
	Parents       string `xml:"parents"`
	Probabilities string `xml:"probabilities"`
	Results       string `xml:"resultingstates"`
}

// parseXDSL makes the nodes outside the temporal plate static. A network without a plate is plain.
func parseXDSL(text []byte) (model.Declaration, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(name string, r io.Reader) (io.Reader, error) {
		if strings.EqualFold(name, "utf-16") { // decoded already
			return r, nil
		}
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return nil, errors.New("save the file as UTF-8")
		}
		return encoding.NewDecoder().Reader(r), nil
	}
	var file xdslFile
	if err := decoder.Decode(&file); err != nil {
		return model.Declaration{}, fmt.Errorf("not a GeNIe file: %w", err)
	}
	if err := file.checkWriter(); err != nil {
		return model.Declaration{}, err
	}
	var m model.Declaration
	index := map[string]int{}
	hasPlate := slices.ContainsFunc(file.Nodes.Definitions, func(d xdslDefinition) bool { return d.Dynamic != "" })
	for i, d := range file.Nodes.Definitions {
		node, err := d.node()
		if err != nil {
			return m, fmt.Errorf("node %q: %w", d.ID, err)
		}
		node.Static = hasPlate && d.Dynamic == ""
		m.Nodes, index[d.ID] = append(m.Nodes, node), i
	}
	slices.SortStableFunc(file.Dynamic.Definitions, func(a, b xdslDefinition) int { return cmp.Compare(a.Order, b.Order) })
	for _, d := range file.Dynamic.Definitions {
		i, ok := index[d.ID]
		if !ok || !hasPlate || m.Nodes[i].Static {
			return m, fmt.Errorf("the dynamic section defines %q, which is not a node in the temporal plate", d.ID)
		}
		if err := d.addLaterSlices(&m.Nodes[i]); err != nil {
			return m, fmt.Errorf("node %q, order %d: %w", d.ID, d.Order, err)
		}
	}
	return m, nil
}

// checkWriter refuses the tables that pyAgrum wrote. Its version 2.3.2 lets the first parent
// change fastest, where GeNIe has the last, and the file does not say so.
func (f xdslFile) checkWriter() error {
	for _, d := range f.Nodes.Definitions {
		if strings.HasPrefix(f.Writer.App, "aGrUM") && len(strings.Fields(d.Parents)) > 1 {
			return fmt.Errorf("node %q: pyAgrum wrote the file, and may order a table's rows otherwise than GeNIe; save the network from pyAgrum as BIF", d.ID)
		}
	}
	return nil
}

func (d xdslDefinition) node() (node model.Node, err error) {
	if d.Dynamic != "" && d.Dynamic != "plate" {
		return node, fmt.Errorf("%s nodes are not supported; a node is in the temporal plate or contemporal", d.Dynamic)
	}
	node = model.Node{Name: d.ID, Observed: d.Role == "observation"}
	for _, state := range d.States {
		node.States = append(node.States, state.ID)
	}
	node.CPD, err = d.table(node.States, strings.Fields(d.Parents))
	return node, err
}

// addLaterSlices reads the table that serves from slice d.Order on, given a node that
// has those of the lower orders. It spans their parents, and then this order's.
func (d xdslDefinition) addLaterSlices(node *model.Node) (err error) {
	switch {
	case d.Order < 1:
		return errors.New("a temporal definition needs an order of 1 or more")
	case d.Order > network.MaxLag:
		return fmt.Errorf("it is past the largest lag, %d", network.MaxLag)
	case d.Order == len(node.Initial):
		return errors.New("it is defined twice")
	}
	for len(node.Initial) < d.Order {
		node.Initial = append(node.Initial, node.CPD)
	}
	parents := slices.Clone(node.CPD.Parents)
	for _, name := range strings.Fields(d.Parents) {
		parents = append(parents, phrase.Lagged(name, d.Order))
	}
	node.CPD, err = d.table(node.States, parents)
	return err
}

func (d xdslDefinition) table(states, parents []string) (model.CPD, error) {
	table := model.CPD{Kind: model.KindTable, Parents: parents}
	switch kind := d.XMLName.Local; {
	case kind != "cpt" && kind != "deterministic":
		return table, fmt.Errorf("%s nodes are not supported; cpt and deterministic ones are", kind)
	case len(states) == 0:
		return table, errors.New("it has no states")
	case kind == "deterministic":
		table.Entries = []model.Entry{}
		for row, result := range strings.Fields(d.Results) {
			state := slices.Index(states, result)
			if state < 0 {
				return table, fmt.Errorf("the resulting state %.60q is not one of its states", result)
			}
			table.Entries = append(table.Entries, model.Entry{Row: row, State: state, P: 1})
		}
		return table, nil
	}
	probs, err := parseProbabilities(strings.Fields(d.Probabilities))
	if err == nil && (len(probs) == 0 || len(probs)%len(states) != 0) {
		err = fmt.Errorf("its %d probabilities do not make rows of %d states", len(probs), len(states))
	}
	for row := range slices.Chunk(probs, len(states)) {
		table.Probs = append(table.Probs, mendRounding(row))
	}
	return table, err
}
