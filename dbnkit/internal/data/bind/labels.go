package bind

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

const missing = -1

// labelIndex finds the state that a cell names.
type labelIndex struct {
	node  *network.Variable
	exact map[string]int32

	// The looser matches are indexed only if some cell needs them.
	indexLoosely sync.Once
	byFold       map[string][]int32
	byValue      map[float64][]int32
}

func (b *Binding) labelsOf(variable int) *labelIndex {
	s := &b.sources[variable]
	if s.labels == nil {
		node := &b.net.Variables[variable]
		s.labels = &labelIndex{node: node, exact: make(map[string]int32, len(node.States))}
		for state, label := range node.States {
			s.labels.exact[label] = int32(state)
		}
		for spelling, label := range b.rules.Aliases[node.Name] {
			s.labels.exact[spelling] = int32(slices.Index(node.States, label))
		}
	}
	return s.labels
}

// labelValue reads a label that is a number, small enough that no other has the same float.
func labelValue(text string) (float64, bool) {
	x, ok := frame.ParseNumber(strings.Replace(strings.TrimSpace(text), ",", ".", 1))
	return x, ok && x < 1<<53 && x > -(1<<53)
}

// alike returns the states with the value of text, since frames hold 1, 1.0 and
// "1" in any type, or else those that differ from it only in letter case.
func (x *labelIndex) alike(text string) []int32 {
	x.indexLoosely.Do(func() {
		x.byFold, x.byValue = map[string][]int32{}, map[float64][]int32{}
		add := func(states []int32, state int32) []int32 {
			if i, found := slices.BinarySearch(states, state); !found {
				return slices.Insert(states, i, state)
			}
			return states
		}
		for label, state := range x.exact {
			x.byFold[frame.Fold(label)] = add(x.byFold[frame.Fold(label)], state)
			if value, ok := labelValue(label); ok {
				x.byValue[value] = add(x.byValue[value], state)
			}
		}
	})
	if value, ok := labelValue(text); ok {
		return x.byValue[value]
	}
	if x.node.Cased {
		return nil
	}
	return x.byFold[frame.Fold(text)]
}

// match returns the states that text could name. An exact match wins.
func (x *labelIndex) match(text string) []int32 {
	if state, ok := x.exact[strings.TrimSpace(text)]; ok {
		return []int32{state}
	}
	return x.alike(text)
}

func (x *labelIndex) state(column *frame.Column, row int) (int32, error) {
	text := column.Text(row)
	if state, ok := x.exact[text]; ok && column.Kind != series.Float {
		return state, nil
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return missing, nil
	}
	matches := x.match(text)
	switch {
	case column.Kind == series.Float && len(x.alike(text)) > 1:
		return 0, column.Fault(row, "%s could be any of the states %s; hold the column as text, as AsText (--as-text) does", text, x.list(x.alike(text)))
	case matches == nil:
		if number, isTruth := frame.ParseTruth(text); isTruth {
			matches = x.match(strconv.Itoa(number))
		}
	}
	switch _, isExact := x.exact[text]; {
	case len(matches) == 1 && !isExact && (text == "NA" || text == "NaN"):
		return 0, column.Fault(row, "%s could be a missing value or the state %s; Missing (--missing) or Alias (--alias) says which", text, x.list(matches))
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return 0, column.Fault(row, "%.60q could be any of the states %s, which differ only in letter case or spelling; Alias (--alias) says which", text, x.list(matches))
	case frame.IsMissing(text):
		return missing, nil
	case x.node.Unseen != "":
		return x.exact[x.node.Unseen], nil
	}
	return 0, column.Fault(row, "%.60q is not a state of node %q %s", text, x.node.Name, phrase.Choices(text, "states", x.node.States))
}

func (x *labelIndex) list(states []int32) string {
	labels := make([]string, len(states))
	for i, state := range states {
		labels[i] = x.node.States[state]
	}
	return phrase.List(labels)
}
