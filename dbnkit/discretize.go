package dbnkit

import (
	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/reshape"
)

// FuzzySet says how well each number fits one state, from 0 to 1. Make it with
// [Trapezoid] or [Bell].
type FuzzySet struct{ set reshape.FuzzySet }

// Trapezoid rises from 0 at a to 1 at b, stays there until c, and falls to 0 at d.
// It is a triangle if b equals c. Infinite a and b, or c and d, leave that side at 1.
func Trapezoid(state string, a, b, c, d float64) FuzzySet {
	return FuzzySet{reshape.Trapezoid(state, a, b, c, d)}
}

// Bell is exp(-((x - centre) / width)² / 2).
func Bell(state string, centre, width float64) FuzzySet {
	return FuzzySet{reshape.Bell(state, centre, width)}
}

// Fuzzify turns a numeric column into soft evidence on a node. It returns obs with a
// "node=state" column for each set: the memberships of the row's number, scaled to
// sum to 1. Those replace the numeric column if it has the node's name.
//
// A missing number gives no evidence. A number outside every set is an error.
func Fuzzify(obs dataframe.DataFrame, column, node string, sets ...FuzzySet) (dataframe.DataFrame, error) {
	inner := make([]reshape.FuzzySet, len(sets))
	for i := range sets {
		inner[i] = sets[i].set
	}
	return transform("Fuzzify", 0, obs, nil, func(c *call) (frame.Frame, error) { return reshape.Fuzzify(c.input, column, node, inner...) })
}

// Bin turns a numeric column into the labels of a node. The increasing edges cut the
// numbers into one more bin than there are edges, each named by one of states; a
// number on an edge belongs to the bin above. It returns obs with the node's column,
// which replaces the numeric one if they have one name. A missing number stays missing.
func Bin(obs dataframe.DataFrame, column, node string, edges []float64, states ...string) (dataframe.DataFrame, error) {
	return transform("Bin", 0, obs, nil, func(c *call) (frame.Frame, error) { return reshape.Bin(c.input, column, node, edges, states...) })
}
