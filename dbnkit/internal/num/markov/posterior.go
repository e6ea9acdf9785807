package markov

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Block is the posterior of consecutive steps. It lasts for one Visit.
type Block struct {
	First, End int
	Posterior  []float64 // a row per step, with 0 in the padding
	Stride     int
	window     *window
}

// visit combines the messages and hands the result to the emissions. It fails if a
// step has no possible state.
func (w *window) visit(smoothed bool) bool {
	cells := w.steps * w.stride
	w.posterior, w.sums = simd.Resize(w.posterior, cells), simd.Resize(w.sums, w.steps)
	simd.MulIndexed(w.posterior, w.forward.rows, w.evidence.weights, w.index, w.stride)
	if smoothed {
		simd.Mul(w.posterior, w.posterior, w.backward.rows)
	}
	onLogs := func(t int) bool {
		return w.forward.forms[t] == logarithmic || smoothed && w.backward.forms[t] == logarithmic
	}
	if w.forward.usesLogs || smoothed && w.backward.usesLogs {
		for first := 0; first < w.steps; first++ {
			end := first
			for ; end < w.steps && onLogs(end); end++ {
				row := w.row(w.posterior, end)
				w.forward.logsWith(row, end, w.logsAt(end))
				if smoothed {
					copy(w.scratch[0], row)
					w.backward.logsWith(row, end, w.scratch[0])
				}
			}
			if end > first {
				exponentiate(w.posterior[first*w.stride:end*w.stride], w.sums[first:end], w.stride)
			}
			first = end
		}
	}
	simd.NormalizeRows(w.posterior, w.sums, w.stride)
	if smoothed && slices.Contains(w.sums, 0) {
		return false
	}
	w.block = Block{w.first, w.first + w.owned(), w.posterior[:w.owned()*w.stride], w.stride, w}
	w.emissions.Visit(&w.block)
	return true
}

// AddLogliks adds to dst the log-likelihood of each step given those before. It is for filters only.
func (b *Block) AddLogliks(dst []float64) {
	w := b.window
	for t := range dst {
		// A message is known only up to a factor, which its own sum reveals.
		predicted := w.forward.at(t)[:w.size]
		if w.forward.forms[t] == logarithmic {
			total, _ := w.logTotal(t)
			dst[t] += total - floats.LogSumExp(predicted)
		} else {
			dst[t] += math.Log(w.sums[t] / floats.Sum(predicted))
		}
		dst[t] += w.evidence.offsets[w.index[t]]
	}
}

// exponentiate turns rows of logs into numbers whose largest is 1.
func exponentiate(rows, scratch []float64, stride int) {
	simd.ShiftRows(rows, scratch, stride)
	simd.Exp(rows, rows)
}

// CountTransitions adds to counts, which has a place for each entry of the
// transition, the expected moves out of the block's steps. It is for Smooth only.
func (b *Block) CountTransitions(counts []float64) {
	w := b.window
	if w.steps == 1 {
		return
	}
	// The posterior of a move i→j into row t is weighted[t-1,i] A[i,j] ratios[t,j].
	w.weighted = simd.Resize(w.weighted, w.steps*w.stride)
	w.ratios = simd.Resize(w.ratios, w.steps*w.stride)
	simd.MulIndexed(w.weighted, w.forward.rows, w.evidence.weights, w.index, w.stride)
	simd.MulIndexed(w.ratios, w.backward.rows, w.evidence.weights, w.index, w.stride)
	for t, sum := range w.sums {
		w.sums[t] = 1 / sum
	}
	simd.ScaleRows(w.ratios, w.sums, w.stride)
	for _, boosted := range w.forward.boosts {
		floats.Scale(boosted.factor, w.row(w.ratios, boosted.row))
	}
	omit := func(t int) {
		clear(w.row(w.weighted, t-1))
		clear(w.row(w.ratios, t))
	}
	w.logRows = w.logRows[:0]
	for sequence := range w.logProbs {
		first, last := w.rowsOf(sequence)
		if first > 0 {
			omit(first)
		}
		for t := first + 1; t <= last && (w.forward.usesLogs || w.backward.usesLogs); t++ {
			if w.forward.forms[t] != plain || w.backward.forms[t] == logarithmic {
				omit(t)
				w.logRows = append(w.logRows, t)
			}
		}
	}
	w.countPlain(counts)
	w.countOnLogs(counts)
}

func (w *window) countPlain(counts []float64) {
	tr := w.Transition
	if !tr.dense() {
		for t := 1; t < w.steps; t++ {
			before, after := w.row(w.weighted, t-1), w.row(w.ratios, t)
			for entry, p := range tr.prob {
				counts[entry] += before[tr.from[entry]] * after[tr.to[entry]] * p
			}
		}
		return
	}
	w.pairs = simd.Resize(w.pairs, w.size*w.stride)
	clear(w.pairs)
	simd.MatMulTransposed(w.pairs, w.weighted, w.ratios[w.stride:], w.size, w.steps-1, w.stride, w.stride)
	for entry, p := range tr.prob {
		counts[entry] += p * w.pairs[int(tr.from[entry])*w.stride+int(tr.to[entry])]
	}
}

// countOnLogs normalises each move's posterior on logs, several rows at a time.
func (w *window) countOnLogs(counts []float64) {
	tr, before, after := w.Transition, w.scratch[0], w.scratch[1]
	stride := simd.Pad(len(counts))
	for rows := range slices.Chunk(w.logRows, max(1, 2048/stride)) {
		w.pairs = simd.Resize(w.pairs, len(rows)*stride)
		simd.Fill(w.pairs, simd.Never)
		for k, t := range rows {
			w.forward.logsWith(before, t-1, w.logsAt(t-1))
			w.backward.logsWith(after, t, w.logsAt(t))
			moves := w.pairs[k*stride:][:len(tr.logProb)]
			for entry, logProb := range tr.logProb {
				moves[entry] = before[tr.from[entry]] + logProb + after[tr.to[entry]]
			}
		}
		exponentiate(w.pairs, w.sums[:len(rows)], stride)
		simd.NormalizeRows(w.pairs, w.sums[:len(rows)], stride)
		for k := range rows {
			simd.Add(counts, counts, w.pairs[k*stride:])
		}
	}
}
