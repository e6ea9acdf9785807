package reshape

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// FuzzySet is a state with its membership function, or the reason why it has none.
type FuzzySet struct {
	state      string
	membership func(x float64) float64
	err        error
}

// Trapezoid has its corners at a, b, c and d.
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

// Fuzzify adds a column of soft evidence for each set: the memberships, scaled to sum to 1.
func Fuzzify(input frame.Frame, column, node string, sets ...FuzzySet) (frame.Frame, error) {
	return withNode(input, column, node, func(numbers *frame.Column) (frame.Frame, error) {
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

// Bin adds a column of labels. A number on an edge belongs to the bin above.
func Bin(input frame.Frame, column, node string, edges []float64, states ...string) (frame.Frame, error) {
	return withNode(input, column, node, func(numbers *frame.Column) (frame.Frame, error) {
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

// withNode returns a copy of input with the columns of a node, which are made from one of its own.
func withNode(input frame.Frame, column, node string, build func(*frame.Column) (frame.Frame, error)) (frame.Frame, error) {
	source, err := input.Need(column)
	if err != nil {
		return nil, err
	}
	if node == "" || strings.ContainsAny(node, "=[,") {
		return nil, fmt.Errorf("the node's name %q is empty, or holds '=', '[' or a comma", node)
	}
	added, err := build(source)
	if err != nil {
		return nil, err
	}
	var result frame.Frame
	for i := range input {
		switch name := input[i].Name; {
		case name == column && name == node:
			result, added = append(result, added...), nil
		case name == node || strings.HasPrefix(name, node+"="):
			return nil, fmt.Errorf("the data already has column %q for node %q", name, node)
		default:
			result = append(result, input[i].Take(nil))
		}
	}
	return slices.Concat(result, added), nil
}
