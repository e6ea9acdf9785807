package result

import (
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Parameters lists every number of the network, one a row.
func Parameters(net *network.Network) frame.Frame {
	var nodes, roles, cases, names []string
	var values []float64
	eachParameter(net, func(node, role, given string, p cpd.Parameter) {
		nodes = append(nodes, node)
		roles = append(roles, role)
		cases = append(cases, given)
		names, values = append(names, p.Name), append(values, p.Value)
	})
	return frame.Frame{frame.Strings("node", nodes), frame.Strings("distribution", roles), frame.Strings("parents", cases),
		frame.Strings("parameter", names), frame.Floats("value", values)}
}

func eachParameter(net *network.Network, visit func(node, role, given string, p cpd.Parameter)) {
	for _, p := range net.Params {
		visit("", "", "", cpd.Parameter{Name: p.Name, Value: p.Value})
	}
	for _, v := range net.Nodes() {
		for position, family := range v.Declared() {
			role := "cpd"
			if initial := len(v.Declared()) - 1; position < initial {
				role = "initial"
				if initial > 1 {
					role = fmt.Sprintf("initial %d", position)
				}
			}
			f := &net.Families[family]
			for c := 0; f.Blank == nil && c < f.Shape.Cases; c++ {
				given := net.CaseName(f, c)
				for _, p := range f.CPD.Parameters(c) {
					visit(v.Name, role, given, p)
				}
			}
		}
	}
}

// Distribution shows one family with a row for each case, or for each component of a mixture.
func Distribution(net *network.Network, f *network.Family) (frame.Frame, error) {
	if f.Blank != nil {
		return nil, fmt.Errorf("%s has no parameters until it is fitted", f.Title)
	}
	if cells := f.Shape.Cases * len(f.Shape.States); cells > cpd.MaxCells {
		return nil, fmt.Errorf("%s has %d cells, too many for a frame; Params lists those that are not 0", f.Title, cells)
	}
	var cases, components []int
	var rows [][]cpd.Parameter
	mixture, mixed := f.CPD.(*cpd.Mixture)
	for c := range f.Shape.Cases {
		if !mixed {
			cases, rows = append(cases, c), append(rows, rowOf(net, f, c))
			continue
		}
		for k := range mixture.Shares[c] {
			cases = append(cases, c)
			components = append(components, k+1)
			rows = append(rows, mixture.Component(c, k))
		}
	}
	var table frame.Frame
	for _, p := range f.Discrete {
		table = append(table, frame.NewStrings(net.ParentName(p), len(rows)))
	}
	if mixed {
		table = append(table, frame.Ints("component", components))
	}
	columns := map[string]int{}
	for row, c := range cases {
		for i, state := range net.CaseStates(f, c) {
			table[i].Strings[row].Value = net.Variables[f.Discrete[i].Variable].States[state]
		}
		for _, p := range rows[row] {
			if _, ok := columns[p.Name]; !ok {
				columns[p.Name] = len(table)
				table = append(table, frame.Floats(p.Name, slices.Repeat([]float64{math.NaN()}, len(rows))))
			}
			table[columns[p.Name]].Floats[row] = frame.FloatCell(p.Value)
		}
	}
	return table, nil
}

// rowOf names a table's columns as results do, zeros included.
func rowOf(net *network.Network, f *network.Family, c int) []cpd.Parameter {
	table, ok := f.CPD.(*cpd.Table)
	if !ok {
		return f.CPD.Parameters(c)
	}
	probs, row := make([]float64, len(table.States)), make([]cpd.Parameter, len(table.States))
	table.Probs(probs, c, nil)
	for i, state := range table.States {
		row[i] = cpd.Parameter{Name: net.Variables[f.Node].Name + "=" + state, Value: probs[i]}
	}
	return row
}
