package approx

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/logspace"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// largest is inlined, which on a few numbers beats a call of simd.Largest.
func largest(logs []float64) float64 {
	top := logspace.Zero
	for _, x := range logs {
		if x > top {
			top = x
		}
	}
	return top
}

// divide sets dst to a - b, where 0/0 is 0: what is impossible stays so.
func divide(dst, a, b []float64) {
	for i, x := range a {
		if x > logspace.Zero {
			x -= b[i]
		}
		dst[i] = x
	}
}

// normalize makes logs those of a distribution, which it also puts in probs, and returns the log of their sum.
func normalize(logs, probs []float64) float64 {
	return normalizeEach(logs, probs, []int{0, len(logs)})
}

// scaleEach gives each of the tables that lie between starts a largest entry of 1, in
// logs and in probs. It returns the log of what they were all divided by.
func scaleEach(logs, probs []float64, starts []int) (logSum float64) {
	for i, end := range starts[1:] {
		table := logs[starts[i]:end]
		top := largest(table)
		logSum += top
		if top == logspace.Zero {
			return logspace.Zero
		}
		for j := range table {
			table[j] -= top
		}
	}
	simd.Exp(probs[starts[0]:last(starts)], logs[starts[0]:last(starts)])
	return logSum
}

// normalizeEach is scaleEach, to a sum of 1.
func normalizeEach(logs, probs []float64, starts []int) float64 {
	logSum := scaleEach(logs, probs, starts)
	if logSum == logspace.Zero {
		return logspace.Zero
	}
	for i, end := range starts[1:] {
		sum := 0.0
		for _, p := range probs[starts[i]:end] {
			sum += p
		}
		log, scale := math.Log(sum), 1/sum
		for j := starts[i]; j < end; j++ {
			logs[j], probs[j] = logs[j]-log, probs[j]*scale
		}
		logSum += log
	}
	return logSum
}

// gather adds to each cell of a table the entry of a smaller table that index gives it.
func gather(table, smaller []float64, index []int32) {
	table = table[:len(index)]
	for i, j := range index {
		table[i] += smaller[j]
	}
}

// scatter sets each entry of a smaller table to the sum of the cells that index gives it.
func scatter(smaller, table []float64, index []int32) {
	clear(smaller)
	accrue(smaller, table, index)
}

// accrue is scatter that adds.
func accrue(smaller, table []float64, index []int32) {
	table = table[:len(index)]
	for i, j := range index {
		smaller[j] += table[i]
	}
}

// indexInto maps each cell of a table over some variables to its cell in a table over a subset of them.
func indexInto(variables, subset, sizes []int) []int32 {
	own, weights := make([]int, len(variables)), make([]int32, len(variables))
	for i, v := range variables {
		own[i] = sizes[v]
		for _, other := range subset {
			weights[i] *= int32(sizes[other])
			if other == v {
				weights[i] = 1
			}
		}
	}
	return factor.Offsets(own, weights)
}

// potential is a table of logs that can be summed onto smaller ones. It takes one
// exponential of each cell for all those sums, unless that would lose a cell to underflow.
type potential struct {
	logs, weights []float64
	top           float64
	deep          bool
}

func newPotential(cells int) potential {
	return potential{logs: make([]float64, cells), weights: make([]float64, cells)}
}

// settle is called once the logs are complete.
func (p *potential) settle() {
	const safe = -650
	top, deep := max(largest(p.logs), simd.Never), false
	weights := p.weights[:len(p.logs)]
	for i, x := range p.logs {
		weights[i] = x - top
		if x-top < safe && x > logspace.Zero {
			deep = true
		}
	}
	simd.Exp(weights, weights)
	p.top, p.deep = top, deep
}

// sum sets dst to the logs of the sums onto a smaller table.
func (p *potential) sum(dst []float64, index []int32) {
	if p.deep {
		simd.Fill(dst, logspace.Zero)
		for i, j := range index {
			dst[j] = logspace.Add(dst[j], p.logs[i])
		}
		return
	}
	scatter(dst, p.weights, index)
	simd.Log(dst, dst)
	for j := range dst {
		dst[j] += p.top
	}
}
