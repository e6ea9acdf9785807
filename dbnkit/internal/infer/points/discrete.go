package points

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// table is a discrete family written out, with a row for each case.
type table struct {
	logs []float64
	// upTo sums each row. It is +Inf from the last possible state on, so that rounding cannot pass that.
	upTo []float64
	rows []int32 // where each point's row starts
}

// tabulate returns the table, with the rows of the points, or nil if the family
// has continuous parents or is too large.
func (k *Kernel) tabulate(at *cpd.Points) *table {
	const mostCells = 1 << 18
	size := len(k.Shape.States)
	if size == 0 || len(k.Shape.Regressors) > 0 || k.Shape.Cases*size > mostCells {
		return nil
	}
	if k.table == nil {
		k.table = newTable(k.CPD.(cpd.Discrete), k.Shape.Cases, size)
	}
	rows := slices.Grow(k.table.rows[:0], at.N)[:at.N]
	clear(rows)
	stride := int32(size)
	for p, column := range slices.Backward(at.Discrete) {
		for i := range rows {
			rows[i] += stride * int32(cpd.Cell(column, i))
		}
		stride *= int32(len(k.Shape.Discrete[p].States))
	}
	k.table.rows = rows
	return k.table
}

func newTable(d cpd.Discrete, cases, size int) *table {
	t := &table{logs: make([]float64, cases*size), upTo: make([]float64, cases*size)}
	for c := range cases {
		probs := t.logs[c*size:][:size]
		upTo := t.upTo[c*size:][:size]
		sum := 0.0
		last := 0
		d.Probs(probs, c, nil)
		for s, p := range probs {
			sum += p
			if p > 0 {
				last = s
			}
			upTo[s] = sum
		}
		simd.Fill(upTo[last:], math.Inf(1))
	}
	simd.Log(t.logs, t.logs)
	return t
}

// draw turns uniforms into states, by a bisection with no branch to mispredict.
func (t *table) draw(dst []float64, size int) {
	for i, row := range t.rows {
		place, u := int(row), dst[i]
		for left := size; left > 1; left -= left / 2 {
			place += (left / 2) & int(int64(math.Float64bits(t.upTo[place+left/2-1]-u))>>63)
		}
		dst[i] = float64(place - int(row))
	}
}

// Choose draws a state at each point, in proportion to the exponentials of logs,
// which it overwrites. total, if not nil, gets the log of their sum.
func (k *Kernel) Choose(states, total []float64, logs [][]float64, source *Source) {
	n := len(states)
	k.scratch = simd.Resize(k.scratch, 3*n)
	top, u, below := k.scratch[:n], k.scratch[n:2*n], k.scratch[2*n:]
	simd.Fill(top, simd.Never)
	for _, column := range logs {
		simd.Max(top, top, column)
	}
	for s, column := range logs {
		simd.Sub(column, column, top)
		simd.Exp(column, column)
		if s > 0 {
			simd.Add(column, column, logs[s-1])
		}
	}
	sum := logs[len(logs)-1]
	source.Uniforms(u)
	simd.Mul(u, u, sum)
	clear(states)
	for _, column := range logs[:len(logs)-1] {
		simd.Less(below, column, u)
		simd.Add(states, states, below)
	}
	if total != nil {
		simd.Log(total, sum)
		simd.Add(total, total, top)
	}
}

// LogProbs fills dst[s] with the log probability of state s at each point.
func (k *Kernel) LogProbs(dst [][]float64, at *cpd.Points) error {
	if k.states != nil {
		return k.CPD.(*cpd.FormulaStates).LogProbs(dst, k.states, at)
	}
	if t := k.tabulate(at); t != nil {
		for s, column := range dst {
			for i, row := range t.rows {
				column[i] = t.logs[int(row)+s]
			}
		}
		return nil
	}
	for i := range at.N {
		for s, p := range k.probs(at, i) {
			dst[s][i] = p
		}
	}
	for _, column := range dst {
		simd.Log(column[:at.N], column)
	}
	return nil
}

func (k *Kernel) probs(at *cpd.Points, i int) []float64 {
	c := k.at(at, i)
	k.y = simd.Resize(k.y, len(k.Shape.States))
	k.CPD.(cpd.Discrete).Probs(k.y, c, k.x)
	return k.y
}

// logProb fills dst with the log probability of the given state at each point.
func (k *Kernel) logProb(dst, states []float64, at *cpd.Points) {
	if t := k.tabulate(at); t != nil {
		for i, row := range t.rows {
			dst[i] = t.logs[int(row)+int(cpd.Cell(states, i))]
		}
		return
	}
	sparse, _ := k.CPD.(*cpd.Table)
	for i := range at.N {
		state := int32(cpd.Cell(states, i))
		dst[i] = 0
		if sparse == nil {
			dst[i] = k.probs(at, i)[state]
		} else if entry := sparse.Entry(k.at(at, i), state); entry >= 0 {
			dst[i] = sparse.Prob[entry]
		}
	}
	simd.Log(dst[:at.N], dst)
}
