package cpd

import (
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/partition"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// rowRules is what a declaration tells Fit about the rows of a table. The zero value says nothing.
type rowRules struct {
	fixed   map[[2]int]bool   // by case and state
	leaders partition.Classes // of the tied rows, each pointing at its first; nil if none is tied
	counts  [][]float64       // a row for each case, or one for all
}

// readRules applies the selections to t, whose entries they know by the
// component and name that name returns.
func (t *Table) readRules(fixed, tied *Selection, counts [][]float64, name func(state int) (int, string)) error {
	if err := t.readCounts(counts); err != nil {
		return err
	}
	if len(tied.selectors) > 0 {
		t.rules.leaders = partition.New(t.Cases)
	}
	for i := range tied.selectors {
		if err := t.tieRows(&tied.selectors[i], name); err != nil {
			return err
		}
	}
	for c := range t.rules.leaders {
		t.rules.leaders[c] = int32(t.rules.leaders.Of(c))
	}
	t.rules.fixed = map[[2]int]bool{}
	for c := 0; c < t.Cases && len(fixed.selectors) > 0; c++ {
		for state := range t.States {
			if component, entry := name(state); fixed.picks(c, component, entry) && t.Entry(c, int32(state)) >= 0 {
				t.rules.fixed[[2]int{t.leader(c), state}] = true
			}
		}
	}
	return nil
}

func (t *Table) readCounts(counts [][]float64) error {
	if len(counts) > 1 && len(counts) != t.Cases {
		return fmt.Errorf("the prior has %d rows of counts and needs 1 or %d", len(counts), t.Cases)
	}
	for i, row := range counts {
		if err := checkVector(fmt.Sprintf("row %d of the prior's counts", i+1), row, len(t.States)); err != nil {
			return err
		}
		if least := slices.Min(row); least < 0 {
			return fmt.Errorf("the prior's count %v is negative", least)
		}
	}
	t.rules.counts = CloneLearning(model.Learning{Prior: model.Imagined{Counts: counts}}).Prior.Counts
	return nil
}

func (t *Table) tieRows(s *selector, name func(state int) (int, string)) error {
	first := -1
	for c := range t.Cases {
		picked := 0
		for state := range t.States {
			if component, entry := name(state); s.picks(c, component, entry) {
				picked++
			}
		}
		switch {
		case picked == 0 || s.component > 0 && s.what == "all":
			continue
		case picked < len(t.States):
			return fmt.Errorf("tied %q: probabilities are tied by whole rows", s.text)
		case first < 0:
			first = c
		}
		states, probs := t.Row(c)
		if firstStates, firstProbs := t.Row(first); !slices.Equal(states, firstStates) || !slices.Equal(probs, firstProbs) {
			return caseError(c, "tied %q: the probabilities must start equal to those they are tied to", s.text)
		}
		t.rules.leaders.Join(first, c)
	}
	return nil
}

// leader returns the first of the rows that row c is tied to.
func (t *Table) leader(c int) int {
	if t.rules.leaders == nil {
		return c
	}
	return int(t.rules.leaders[c])
}

// imagined returns the prior's count for an entry.
func (t *Table) imagined(c int, state int32) float64 {
	if len(t.rules.counts) == 0 {
		return 0
	}
	return t.rules.counts[min(c, len(t.rules.counts)-1)][state]
}

// freeEntries appends the positions of row c's free entries, and returns the
// probability that they share. A row that follows another has none, nor has one
// with a single entry to choose.
func (t *Table) freeEntries(entries []int, c int) ([]int, float64) {
	if t.leader(c) != c {
		return nil, 0
	}
	mass := 0.0
	for entry := int(t.Starts[c]); entry < int(t.Starts[c+1]); entry++ {
		if len(t.rules.fixed) == 0 || !t.rules.fixed[[2]int{c, int(t.State[entry])}] {
			entries, mass = append(entries, entry), mass+t.Prob[entry]
		}
	}
	switch len(entries) {
	case 0, 1:
		return entries[:0], 0
	case int(t.Starts[c+1] - t.Starts[c]):
		mass = 1
	}
	return entries, math.Min(mass, 1)
}
