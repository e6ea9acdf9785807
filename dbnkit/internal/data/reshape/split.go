package reshape

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
)

// Parts are the two sides of a split. Each keeps the order of its rows.
type Parts struct{ Kept, HeldOut frame.Frame }

// SplitAt keeps the rows before a time.
func SplitAt(input frame.Frame, when string, rules timeline.Rules) (Parts, error) {
	before, err := timeline.Before(input, rules, when)
	if err != nil {
		return Parts{}, err
	}
	parts := split(input, func(row int) bool { return before[row] })
	switch {
	case parts.Kept.Rows() == 0:
		return Parts{}, fmt.Errorf("no row comes before %s", when)
	case parts.HeldOut.Rows() == 0:
		return Parts{}, fmt.Errorf("every row comes before %s", when)
	}
	return parts, nil
}

// SplitSequences holds out a random share of the sequences, leaving at least one on each side.
func SplitSequences(input frame.Frame, share float64, rules timeline.Rules, rng *rand.Rand) (Parts, error) {
	if !(share > 0 && share < 1) {
		return Parts{}, fmt.Errorf("the share must lie between 0 and 1, not %v", share)
	}
	line, err := timeline.Grouped(input, rules)
	if err != nil {
		return Parts{}, err
	}
	n := line.Sequences()
	if n < 2 {
		return Parts{}, errors.New("the data is one sequence; name the column that tells several apart with Sequence (--sequence), or split it at a time")
	}
	count := min(max(1, int(math.Round(share*float64(n)))), n-1)
	heldOut := make([]bool, input.Rows())
	for _, sequence := range rng.Perm(n)[:count] {
		for _, row := range line.SequenceRows(sequence) {
			heldOut[row] = true
		}
	}
	return split(input, func(row int) bool { return !heldOut[row] }), nil
}

func split(input frame.Frame, keeps func(row int) bool) Parts {
	kept, heldOut := []int{}, []int{} // to Take, nil means all
	for row := range input.Rows() {
		if keeps(row) {
			kept = append(kept, row)
		} else {
			heldOut = append(heldOut, row)
		}
	}
	return Parts{input.Take(kept), input.Take(heldOut)}
}
