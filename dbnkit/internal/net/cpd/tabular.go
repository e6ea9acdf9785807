package cpd

import (
	"fmt"
	"math/rand/v2"
)

// Tabular is a distribution that is declared and learned in a compact form, and
// otherwise is a table. Its statistics are the table's.
type Tabular interface {
	Discrete
	AsTable() *Table
}

// tabulated does for a compact distribution what its table can do.
type tabulated struct{ table *Table }

// newTabulated checks that a node and its parents can have a table, and starts an empty one.
func newTabulated(kind string, shape Shape) (tabulated, error) {
	switch {
	case shape.States == nil:
		return tabulated{}, fmt.Errorf("a %s distribution needs a node with states", kind)
	case len(shape.Regressors) > 0:
		return tabulated{}, fmt.Errorf("a %s distribution's parents must be discrete, and %q is not", kind, shape.Regressors[0])
	}
	return tabulated{&Table{Shape: shape, Starts: []int32{0}}}, checkSize(shape.Cases, len(shape.States))
}

// AsTable implements Tabular.
func (t tabulated) AsTable() *Table { return t.table }

// Probs implements Discrete.
func (t tabulated) Probs(dst []float64, c int, x []float64) { t.table.Probs(dst, c, x) }

// Sample implements CPD.
func (t tabulated) Sample(y []float64, c int, x []float64, rng *rand.Rand) {
	t.table.Sample(y, c, x, rng)
}

// NewEvaluator implements CPD.
func (t tabulated) NewEvaluator() (Evaluator, error) { return t.table.NewEvaluator() }

// NewStats implements CPD.
func (t tabulated) NewStats() Stats { return t.table.NewStats() }

// count returns the statistics of those complete examples that are possible.
func (t tabulated) count(examples Batch, cases []int) Stats {
	stats := t.NewStats()
	for i, c := range cases {
		if entry := t.table.Entry(c, examples.States[i]); entry >= 0 {
			stats.Counts[entry]++
		}
	}
	return stats
}
