package cpd

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Table is a probability table. It stores only non-zero entries, row by row, so
// zeros stay zero in learning and sparse tables cost what they hold.
type Table struct {
	Shape
	Starts []int32   // case c has the entries from Starts[c] to Starts[c+1]
	State  []int32   // of each entry, increasing within a case
	Prob   []float64 // of each entry
	sparse bool      // declared, and so saved, as entries
	rules  rowRules

	knownChoices atomic.Pointer[[]choice]
}

func init() {
	kinds[model.KindTable] = kind{compile: func(s model.CPD, shape Shape) (CPD, error) { return newTable(s, shape) }}
}

func newTable(s model.CPD, shape Shape) (*Table, error) {
	t, err := readTable(s, shape)
	switch {
	case err != nil:
		return nil, err
	case s.Prior.OnNormals():
		return nil, errors.New("a table's prior takes only counts")
	case len(s.Fixed)+len(s.Tied)+len(s.Prior.Counts) == 0, s.Blank() && shape.unlisted():
		return t, nil
	}
	fixed, tied, err := selections(s.Learning, shape)
	if err != nil {
		return nil, err
	}
	known := make([]Parameter, len(t.States))
	for state, label := range t.States {
		known[state].Name = "p(" + label + ")"
	}
	err = t.readRules(fixed, tied, s.Prior.Counts, func(state int) (int, string) { return 0, known[state].Name })
	return t, cmp.Or(err, fixed.Check(known), tied.Check(known))
}

func readTable(s model.CPD, shape Shape) (*Table, error) {
	switch {
	case shape.States == nil:
		return nil, errors.New("a table needs a node with states")
	case len(shape.Regressors) > 0:
		return nil, fmt.Errorf("a table's parents must be discrete, and %q is not", shape.Regressors[0])
	}
	t := &Table{Shape: shape, Starts: []int32{0}, sparse: s.Entries != nil}
	if t.sparse {
		return t, cmp.Or(allowOnly(s, "Entries"), t.readEntries(s.Entries))
	}
	if err := cmp.Or(allowOnly(s, "Probs"), checkSize(shape.Cases, len(shape.States))); err != nil {
		return nil, err
	}
	if s.Blank() {
		uniform := slices.Repeat([]float64{1 / float64(len(shape.States))}, len(shape.States))
		s.Probs = slices.Repeat([][]float64{uniform}, shape.Cases)
	}
	return t, t.readRows(s.Probs)
}

func (t *Table) readRows(rows [][]float64) error {
	if len(rows) != t.Cases {
		return fmt.Errorf("the table has %d rows and needs %d, one for each combination of its parents' states", len(rows), t.Cases)
	}
	for c, row := range rows {
		if len(row) != len(t.States) {
			return caseError(c, "the row has %d probabilities for %d states", len(row), len(t.States))
		}
		for state, p := range row {
			t.add(state, p)
		}
		if err := t.endRow(); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) readEntries(entries []model.Entry) error {
	entries = slices.Clone(entries)
	slices.SortFunc(entries, func(a, b model.Entry) int { return cmp.Or(a.Row-b.Row, a.State-b.State) })
	for i, e := range entries {
		if e.Row < 0 || e.Row >= t.Cases || e.State < 0 || e.State >= len(t.States) {
			return fmt.Errorf("entry [%d, %d] is outside the table of %d rows and %d states (both count from 0)", e.Row, e.State, t.Cases, len(t.States))
		}
		if i > 0 && e.Row == entries[i-1].Row && e.State == entries[i-1].State {
			return fmt.Errorf("entry [%d, %d] is given twice", e.Row, e.State)
		}
	}
	for c := range t.Cases {
		for ; len(entries) > 0 && entries[0].Row == c; entries = entries[1:] {
			t.add(entries[0].State, entries[0].P)
		}
		if err := t.endRow(); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) add(state int, p float64) {
	if p != 0 {
		t.State, t.Prob = append(t.State, int32(state)), append(t.Prob, p)
	}
}

func (t *Table) endRow() error {
	c := len(t.Starts) - 1
	t.Starts = append(t.Starts, int32(len(t.Prob)))
	if err := settle(t.Prob[t.Starts[c]:]); err != nil {
		return &CaseError{c, err}
	}
	return nil
}

// Row returns the states and probabilities of the non-zero entries of a case.
func (t *Table) Row(c int) ([]int32, []float64) {
	return t.State[t.Starts[c]:t.Starts[c+1]], t.Prob[t.Starts[c]:t.Starts[c+1]]
}

// Entry returns the position of a cell among the entries, or -1 if it is zero.
func (t *Table) Entry(c int, state int32) int {
	states, _ := t.Row(c)
	if len(states) == len(t.States) {
		return int(t.Starts[c] + state)
	}
	if i, found := slices.BinarySearch(states, state); found {
		return int(t.Starts[c]) + i
	}
	return -1
}

// Spec implements CPD.
func (t *Table) Spec() model.CPD {
	s := model.CPD{Kind: model.KindTable}
	for c := range t.Cases {
		if !t.sparse {
			s.Probs = append(s.Probs, make([]float64, len(t.States)))
			t.Probs(s.Probs[c], c, nil)
			continue
		}
		states, probs := t.Row(c)
		for i, state := range states {
			s.Entries = append(s.Entries, model.Entry{Row: c, State: int(state), P: probs[i]})
		}
	}
	return s
}

// Parameters implements CPD. A sparse table lists only its entries.
func (t *Table) Parameters(c int) []Parameter {
	var list []Parameter
	if !t.sparse {
		for _, label := range t.States {
			list = append(list, Parameter{Name: "p(" + label + ")"})
		}
	}
	states, probs := t.Row(c)
	for i, state := range states {
		if t.sparse {
			list = append(list, Parameter{"p(" + t.States[state] + ")", probs[i]})
		} else {
			list[state].Value = probs[i]
		}
	}
	return list
}

// Probs implements Discrete.
func (t *Table) Probs(dst []float64, c int, _ []float64) {
	clear(dst)
	states, probs := t.Row(c)
	for i, state := range states {
		dst[state] = probs[i]
	}
}

// Sample implements CPD.
func (t *Table) Sample(y []float64, c int, _ []float64, rng *rand.Rand) {
	states, probs := t.Row(c)
	y[0] = float64(states[resample.Draw(probs, rng.Float64())])
}
