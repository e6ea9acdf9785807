package timeline

import (
	"slices"
	"strings"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// group gathers each sequence's rows, in order of first appearance.
func (t *Timeline) group() error {
	ids := t.Sequence
	switch ids.Kind {
	case series.Int:
		return groupBy(t, ids.Ints, func(a, b int) bool { return a < b }, nil)
	case series.Float:
		return groupBy(t, ids.Floats, func(a, b float64) bool { return a < b }, func(x float64) bool { return x != x })
	case series.Bool:
		return groupBy(t, ids.Bools, func(a, b bool) bool { return !a && b }, nil)
	}
	// In this order "unit 9" comes before "unit 10".
	before := func(a, b string) bool { return len(a) < len(b) || len(a) == len(b) && a < b }
	return groupBy(t, ids.Strings, before, func(id string) bool { return id == "" })
}

// groupBy needs no table of ids while they come in rising order.
func groupBy[T comparable](t *Timeline, ids []frame.Cell[T], before func(a, b T) bool, isMissing func(T) bool) error {
	var starts []int // of the runs of one id
	rising := true
	for row := 0; row < len(ids); row = t.Sequence.RunEnd(row) {
		if ids[row].NA || isMissing != nil && isMissing(ids[row].Value) {
			return t.Sequence.Fault(row, "the sequence is missing")
		}
		rising = rising && (row == 0 || before(ids[row-1].Value, ids[row].Value))
		if len(starts) == cap(starts) { // append grows too slowly for interleaved rows
			starts = slices.Grow(starts, 2+min(len(ids)-row, 8*len(starts)))
		}
		starts = append(starts, row)
	}
	t.Bounds = append(starts, len(ids))
	if rising {
		return nil
	}
	runs, index := t.Bounds, map[T]int32{}
	sequenceOf, bounds := make([]int32, len(starts)), []int{0}
	for run, row := range starts {
		// A log often visits its sequences in the same order, round after round.
		var sequence int32
		earlier := run - len(index)
		seen := run > 0 && ids[starts[earlier]].Value == ids[row].Value
		if seen {
			sequence = sequenceOf[earlier]
		} else {
			sequence, seen = index[ids[row].Value]
		}
		if !seen {
			sequence, bounds = int32(len(index)), append(bounds, 0)
			index[ids[row].Value] = sequence
		}
		sequenceOf[run] = sequence
		bounds[sequence+1] += runs[run+1] - row
	}
	if len(index) == len(starts) {
		return nil
	}
	for i := range len(index) {
		bounds[i+1] += bounds[i]
	}
	t.Bounds, t.Rows = bounds, simd.Allocate[int](len(ids))
	next := slices.Clone(bounds)
	for run, sequence := range sequenceOf {
		for row := runs[run]; row < runs[run+1]; row++ {
			t.Rows[next[sequence]] = row
			next[sequence]++
		}
	}
	return nil
}

// checkIDs refuses an id such as NA, which would join unrelated rows if it is missing.
func (t *Timeline) checkIDs() error {
	for sequence := 0; t.Sequence.Kind == series.String && sequence < t.Sequences(); sequence++ {
		row := t.FirstRow(sequence)
		id := strings.TrimSpace(t.Sequence.Text(row))
		if frame.IsMissing(id) && !slices.Contains(t.literal, id) {
			return t.Sequence.Fault(row, "the sequence is missing; if %[1]q is a true id, Literal(%[1]q) (--literal) says so", id)
		}
	}
	return nil
}
