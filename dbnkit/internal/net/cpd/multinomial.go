package cpd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Multinomial is a vector of counts: how many of some trials fell in each column.
//
// The number of trials is fixed, or is the one regressor, or else is free. Then
// the counts that are present are conditioned on their own sum, and a row with
// none has one trial.
type Multinomial struct {
	Shape
	trials int
	// table is the distribution of one trial, with the columns as its states. It does the learning.
	table *Table
	probs []float64 // cases×columns
}

func init() {
	kinds[model.KindMultinomial] = kind{compile: func(s model.CPD, shape Shape) (CPD, error) { return newMultinomial(s, shape) }}
}

// mostTrials keeps counts, and sums of them, exact.
const mostTrials = 1 << 50

func newMultinomial(s model.CPD, shape Shape) (*Multinomial, error) {
	switch {
	case len(shape.Columns) < 2:
		return nil, errors.New("a multinomial distribution needs a vector node of at least two columns")
	case s.Trials < 0 || int64(s.Trials) > mostTrials:
		return nil, fmt.Errorf("the number of trials must be from 0 to %d, not %d", int64(mostTrials), s.Trials)
	case len(shape.Regressors) > 1 || len(shape.Regressors) == 1 && s.Trials > 0:
		return nil, fmt.Errorf("parent %q is continuous; a multinomial takes one such, as its number of trials, and only if that is not fixed", shape.Regressors[len(shape.Regressors)-1])
	}
	trial := Shape{States: shape.Columns, Cases: shape.Cases, Discrete: shape.Discrete}
	table, err := newTable(model.CPD{Kind: model.KindTable, Probs: s.Probs, Learning: s.Learning}, trial)
	if err = cmp.Or(allowOnly(s, "Probs", "Trials"), err); err != nil {
		return nil, err
	}
	return (&Multinomial{Shape: shape, trials: s.Trials}).with(table), nil
}

func (m *Multinomial) with(table *Table) *Multinomial {
	next := &Multinomial{m.Shape, m.trials, table, make([]float64, m.Cases*len(m.Columns))}
	for c := range m.Cases {
		table.Probs(next.row(c), c, nil)
	}
	return next
}

func (m *Multinomial) row(c int) []float64 { return m.probs[c*len(m.Columns):][:len(m.Columns)] }

// Spec implements CPD.
func (m *Multinomial) Spec() model.CPD {
	return model.CPD{Kind: model.KindMultinomial, Probs: unflatten(m.probs, len(m.Columns)), Choice: model.Choice{Trials: m.trials}}
}

// Parameters implements CPD.
func (m *Multinomial) Parameters(c int) []Parameter { return m.table.Parameters(c) }

// NewStats implements CPD.
func (m *Multinomial) NewStats() Stats { return m.table.NewStats() }

// LogPrior implements CPD.
func (m *Multinomial) LogPrior(prior Prior) float64 { return m.table.LogPrior(prior) }

// Update implements CPD.
func (m *Multinomial) Update(stats Stats, prior Prior) (CPD, []Note, error) {
	table, notes, err := m.table.Update(stats, prior)
	if err != nil {
		return nil, nil, err
	}
	return m.with(table.(*Table)), notes, nil
}

func (*Multinomial) ruled() {}

// Free implements Tunable.
func (m *Multinomial) Free() []float64 { return m.table.Free() }

// WithFree implements Tunable.
func (m *Multinomial) WithFree(free []float64, prior Prior) (CPD, error) {
	table, err := m.table.WithFree(free, prior)
	if err != nil {
		return nil, err
	}
	return m.with(table.(*Table)), nil
}

// Carry implements Carrier.
func (m *Multinomial) Carry(stats Stats, next CPD) Stats {
	return m.table.Carry(stats, next.(*Multinomial).table)
}

// Start implements Starter. It counts loosely, since the examples may be guesses.
func (m *Multinomial) Start(examples Batch, cases []int, prior Prior, rng *rand.Rand) (CPD, error) {
	stats := m.NewStats()
	for i, c := range cases {
		for j, count := range examples.Values[i*len(m.Columns):][:len(m.Columns)] {
			if entry := m.table.Entry(c, int32(j)); entry >= 0 && count > 0 {
				stats.Counts[entry] += min(count, mostTrials)
			}
		}
	}
	for c := range m.Cases {
		row := stats.Counts[m.table.Starts[c]:m.table.Starts[c+1]]
		spread := (1 + floats.Sum(row)/10) / float64(len(row))
		for j := range row {
			row[j] += spread * (0.5 + rng.Float64())
		}
	}
	next, _, err := m.Update(stats, prior)
	return next, err
}

// tally is what a row says before any case is chosen.
type tally struct {
	sum   float64 // of the counts that are present
	rest  float64 // the trials that those leave, unless the total is free
	free  bool
	gaps  int
	valid bool // all are whole numbers, and agree with the total
}

func isCount(x float64) bool { return x >= 0 && x <= mostTrials && x == math.Floor(x) }

func (m *Multinomial) tally(x, y []float64) tally {
	t := tally{valid: true}
	for _, count := range y {
		if math.IsNaN(count) {
			t.gaps++
		} else {
			t.sum, t.valid = t.sum+count, t.valid && isCount(count)
		}
	}
	switch {
	case len(m.Regressors) > 0:
		t.rest = x[0] - t.sum
	case m.trials > 0:
		t.rest = float64(m.trials) - t.sum
	case t.gaps == len(y):
		t.rest = 1
	default:
		t.free = true
	}
	t.valid = t.valid && isCount(t.rest) && (t.gaps > 0 || t.rest == 0)
	return t
}

// shares returns the probabilities of the columns that are present, and of the others.
func (m *Multinomial) shares(c int, y []float64) (present, absent float64) {
	for j, p := range m.row(c) {
		if math.IsNaN(y[j]) {
			absent += p
		} else {
			present += p
		}
	}
	return present, absent
}

// Complete implements Continuous. Missing counts share the trials that remain. With
// a free total they are the failures before the present ones' successes.
func (m *Multinomial) Complete(mean, variance []float64, c int, x, y []float64) {
	m.complete(mean, variance, c, y, m.tally(x, y))
}

func (m *Multinomial) complete(mean, variance []float64, c int, y []float64, t tally) {
	present, absent := m.shares(c, y)
	for j, p := range m.row(c) {
		mean[j], variance[j] = 0, 0
		switch {
		case !math.IsNaN(y[j]):
			mean[j] = y[j]
		case t.free && present > 0:
			mean[j] = t.sum * p / present
			variance[j] = mean[j] * (1 + p/present)
		case p > 0:
			mean[j] = t.rest * p / absent
			variance[j] = mean[j] * (1 - p/absent)
		}
	}
}

// Sample implements CPD. A number of trials that is no count draws NaN.
func (m *Multinomial) Sample(y []float64, c int, x []float64, rng *rand.Rand) {
	simd.Fill(y, math.NaN())
	m.SampleGiven(y, c, x, rng)
}

// SampleGiven replaces the NaNs of y by a draw given the rest.
func (m *Multinomial) SampleGiven(y []float64, c int, x []float64, rng *rand.Rand) {
	t := m.tally(x, y)
	if !t.valid {
		return
	}
	if present, absent := m.shares(c, y); t.free && t.sum > 0 && present > 0 && absent > 0 {
		t.rest = distuv.Poisson{Lambda: distuv.Gamma{Alpha: t.sum, Beta: present / absent, Src: rng}.Rand(), Src: rng}.Rand()
	}
	_, left := m.shares(c, y)
	last := 0
	for j, p := range m.row(c) {
		if math.IsNaN(y[j]) && p > 0 {
			last = j
		}
	}
	for j, p := range m.row(c) {
		switch {
		case !math.IsNaN(y[j]):
			continue
		case p == 0 || t.rest == 0:
			y[j] = 0
		case j == last || p >= left:
			y[j] = t.rest
		default:
			y[j] = distuv.Binomial{N: t.rest, P: p / left, Src: rng}.Rand()
		}
		t.rest, left = t.rest-y[j], left-p
	}
}
