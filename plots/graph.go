package plots

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

var errNoModel = errors.New("the model is nil or empty")

// Graph draws a model's network over two time slices, or more if it has longer
// lags. Observed nodes are shaded, inputs are shaded and dashed, and continuous
// nodes have round ends. Arcs across slices are blue. GraphSize suits it.
//
// Options: Title, Font.
func Graph(m *dbnkit.Model, opts ...Option) (*plot.Plot, error) {
	return build("Graph", opts, nil, func(f *figure) error {
		n, err := networkOf(m)
		if err != nil {
			return err
		}
		f.HideAxes()
		f.about.detail = describeArcs(m)
		f.about.makeRoom(GraphSize(m))
		f.Add(n)
		for _, r := range []role{input, hidden, observed} {
			if slices.ContainsFunc(n.vertices, func(v vertex) bool { return v.role == r }) {
				f.Legend.Add(r.String(), r)
			}
		}
		return nil
	})
}

func describeArcs(m *dbnkit.Model) string {
	var arcs []string
	for _, arc := range m.Arcs() {
		from := arc.From
		if arc.Lag > 0 {
			from += fmt.Sprintf("[t-%d]", arc.Lag)
		}
		arcs = append(arcs, from+" to "+arc.To)
	}
	if arcs == nil {
		return "It has no arcs."
	}
	return "Arcs: " + someOf(arcs) + "."
}

// GraphSize is a size at which Graph(m) reads well. It grows with the model.
func GraphSize(m *dbnkit.Model) (width, height vg.Length) {
	n, err := networkOf(m)
	if err != nil {
		return Width, Height
	}
	longest := 0
	for _, v := range n.vertices {
		longest = max(longest, len([]rune(v.name)))
	}
	rows := vg.Length(len(n.vertices))
	column := vg.Length(6*longest) + min(90+5*rows, 160)
	return column*vg.Length(len(n.lags)) + 80, 40 + max(min(56*rows, 220+12*rows), 22*rows)
}

func networkOf(m *dbnkit.Model) (network, error) {
	if m == nil || len(m.Nodes()) == 0 {
		return network{}, errNoModel
	}
	var vertices []vertex
	for _, name := range m.Inputs() {
		vertices = append(vertices, vertex{name, input, true})
	}
	for _, node := range m.Nodes() {
		v := vertex{node.Name, hidden, len(node.States) == 0}
		if node.Observed {
			v.role = observed
		}
		vertices = append(vertices, v)
	}
	arcs := m.Arcs()
	for _, arc := range arcs {
		// The clock, as dt, is an input that no model declares.
		if !slices.ContainsFunc(vertices, func(v vertex) bool { return v.name == arc.From }) {
			vertices = append(vertices, vertex{arc.From, input, true})
		}
	}
	vertices = parentsFirst(vertices, arcs)
	row := make(map[string]int, len(vertices))
	for i, v := range vertices {
		row[v.name], vertices[i].name = i, shorten(v.name)
	}
	links := make([]link, len(arcs))
	for i, arc := range arcs {
		links[i] = link{row[arc.From], row[arc.To], arc.Lag}
	}
	return newNetwork(vertices, links), nil
}

// parentsFirst orders the rows so that arcs within a slice point down. An observed
// node with one parent follows it directly, which keeps those arcs short.
func parentsFirst(vertices []vertex, arcs []dbnkit.Arc) []vertex {
	slices.SortStableFunc(vertices, func(a, b vertex) int { return cmp.Compare(a.role, b.role) })
	parents := map[string][]string{}
	for _, arc := range arcs {
		if arc.Lag == 0 {
			parents[arc.To] = append(parents[arc.To], arc.From)
		}
	}
	var rows []vertex
	placed := map[string]bool{}
	var place func(v vertex)
	place = func(v vertex) {
		if placed[v.name] {
			return
		}
		placed[v.name] = true
		for _, parent := range vertices {
			if slices.Contains(parents[v.name], parent.name) {
				place(parent)
			}
		}
		rows = append(rows, v)
		for _, child := range vertices {
			if child.role == observed && slices.Equal(parents[child.name], []string{v.name}) {
				place(child)
			}
		}
	}
	for _, v := range vertices {
		place(v)
	}
	return rows
}
