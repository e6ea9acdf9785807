package dbnkit

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// FuzzySet says how well each number fits one state, from 0 to 1. Make it with
// [Trapezoid] or [Bell].
type FuzzySet struct {
	state      string
	membership func(x float64) float64
	err        error
}

// Trapezoid rises from 0 at a to 1 at b, stays there until c, and falls to 0 at d.
// It is a triangle if b equals c. Infinite a and b, or c and d, leave that side at 1.
func Trapezoid(state string, a, b, c, d float64) FuzzySet {
	set := FuzzySet{state: state, membership: func(x float64) float64 {
		switch {
		case x >= b && x <= c:
			return 1
		case x > a && x < b:
			return (x - a) / (b - a)
		case x > c && x < d:
			return (d - x) / (d - c)
		}
		return 0
	}}
	if !(a <= b && b <= c && c <= d) || a != b && math.IsInf(b-a, 0) || c != d && math.IsInf(d-c, 0) {
		set.err = fmt.Errorf("the corners %v, %v, %v, %v must not decrease, and a slope needs two finite ones", a, b, c, d)
	}
	return set
}

// Bell is exp(-((x - centre) / width)² / 2).
func Bell(state string, centre, width float64) FuzzySet {
	set := FuzzySet{state: state, membership: func(x float64) float64 {
		z := (x - centre) / width
		return math.Exp(-z * z / 2)
	}}
	if !(math.Abs(centre) <= math.MaxFloat64 && width > 0 && width <= math.MaxFloat64) {
		set.err = fmt.Errorf("the centre must be finite and the width positive, not %v and %v", centre, width)
	}
	return set
}

// Fuzzify turns a numeric column into soft evidence on a node. It returns obs with a
// "node=state" column for each set: the memberships of the row's number, scaled to
// sum to 1. Those replace the numeric column if it has the node's name.
//
// A missing number gives no evidence. A number outside every set is an error.
func Fuzzify(obs dataframe.DataFrame, column, node string, sets ...FuzzySet) (dataframe.DataFrame, error) {
	return derive("Fuzzify", obs, column, node, func(numbers *frame.Column) (frame.Frame, error) {
		var states []string
		for _, set := range sets {
			if set.membership == nil {
				return nil, errors.New("a set is the zero FuzzySet; make sets with Trapezoid or Bell")
			} else if set.err != nil {
				return nil, fmt.Errorf("state %q: %w", set.state, set.err)
			}
			states = append(states, set.state)
		}
		if err := checkLabels(states); err != nil {
			return nil, err
		}
		soft, memberships := make(frame.Frame, len(sets)), make([]float64, len(sets))
		for i, state := range states {
			soft[i] = frame.NewFloats(node+"="+state, numbers.Len())
		}
		for row := range numbers.Len() {
			x, err := numbers.Number(row)
			if err != nil {
				return nil, err
			}
			sum := 0 * x // NaN if the number is missing
			for i, set := range sets {
				memberships[i] = set.membership(x)
				sum += memberships[i]
			}
			if sum == 0 {
				return nil, numbers.Fault(row, "%v lies outside every set; a Trapezoid with infinite corners covers one end", x)
			}
			for i, membership := range memberships {
				soft[i].Floats[row] = frame.FloatCell(membership / sum)
			}
		}
		return soft, nil
	})
}

// Bin turns a numeric column into the labels of a node. The increasing edges cut the
// numbers into one more bin than there are edges, each named by one of states; a
// number on an edge belongs to the bin above. It returns obs with the node's column,
// which replaces the numeric one if they have one name. A missing number stays missing.
func Bin(obs dataframe.DataFrame, column, node string, edges []float64, states ...string) (dataframe.DataFrame, error) {
	return derive("Bin", obs, column, node, func(numbers *frame.Column) (frame.Frame, error) {
		if len(states) != len(edges)+1 {
			return nil, fmt.Errorf("%d edges make %d bins, and %d states are given", len(edges), len(edges)+1, len(states))
		}
		for i, edge := range edges {
			if !(math.Abs(edge) <= math.MaxFloat64) || i > 0 && edge <= edges[i-1] {
				return nil, fmt.Errorf("the edges must be finite and increase, and edge %d is %v", i+1, edge)
			}
		}
		if err := checkLabels(states); err != nil {
			return nil, err
		}
		labels := frame.NewStrings(node, numbers.Len())
		for row := range numbers.Len() {
			x, err := numbers.Number(row)
			if err != nil {
				return nil, err
			}
			if math.IsNaN(x) {
				labels.SetMissing(row)
			} else {
				labels.Strings[row].Value = states[sort.Search(len(edges), func(i int) bool { return edges[i] > x })]
			}
		}
		return frame.Frame{labels}, nil
	})
}

func checkLabels(states []string) error {
	if len(states) < 2 {
		return fmt.Errorf("at least two states are needed, and %d are given", len(states))
	}
	seen := map[string]bool{}
	for _, label := range states {
		if strings.TrimSpace(label) == "" || seen[label] {
			return fmt.Errorf("state %q is empty, or is listed twice", label)
		}
		seen[label] = true
	}
	return nil
}

// derive returns a copy of obs with the columns of a node, which are made from one of its own.
func derive(call string, obs dataframe.DataFrame, column, node string, build func(*frame.Column) (frame.Frame, error)) (dataframe.DataFrame, error) {
	fail := func(err error) (dataframe.DataFrame, error) { return deliver(nil, fmt.Errorf("%s: %w", call, err)) }
	input, err := view(obs, "the data")
	if err != nil {
		return fail(err)
	}
	source, err := input.Need(column)
	if err != nil {
		return fail(err)
	}
	if node == "" || strings.ContainsAny(node, "=[,") {
		return fail(fmt.Errorf("the node's name %q is empty, or holds '=', '[' or a comma", node))
	}
	added, err := build(source)
	if err != nil {
		return fail(err)
	}
	var result frame.Frame
	for i := range input {
		switch name := input[i].Name; {
		case name == column && name == node:
			result, added = append(result, added...), nil
		case name == node || strings.HasPrefix(name, node+"="):
			return fail(fmt.Errorf("the data already has column %q for node %q", name, node))
		default:
			result = append(result, input[i].Take(nil))
		}
	}
	return deliver(slices.Concat(result, added), nil)
}
