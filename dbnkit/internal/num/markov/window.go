package markov

import (
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// likelihoods holds rows of evidence, each scaled so that its largest entry is 1.
type likelihoods struct {
	logs, weights []float64
	offsets       []float64 // the log of what each row was divided by
}

func (l *likelihoods) normalize(stride int, withWeights bool) {
	l.offsets = simd.Resize(l.offsets, len(l.logs)/stride)
	simd.ShiftRows(l.logs, l.offsets, stride)
	for t, offset := range l.offsets {
		if offset <= simd.Impossible { // the shift would make every state possible
			simd.Fill(l.logs[t*stride:][:stride], simd.Never)
		}
	}
	if withWeights {
		l.weights = simd.Resize(l.weights, len(l.logs))
		simd.Exp(l.weights, l.logs)
	}
}

// window is the working space for a stretch of steps. Rows count from its first step.
type window struct {
	*Passes
	emissions    Emissions
	first, steps int
	opens, ends  bool // whether its first step starts a sequence, and its last step ends one

	evidence *likelihoods
	own      likelihoods
	index    []int32 // each step's row of evidence

	forward, backward                                         messages
	weighted, posterior, sums, ratios, pairs, terms, margined []float64
	scratch                                                   [3][]float64 // a row each
	top                                                       [1]float64
	contenders                                                []int32
	small                                                     []pendingSum
	logRows                                                   []int
	scanner                                                   simd.Scan
	block                                                     Block
}

var spareWindows = sync.Pool{New: func() any { return new(window) }}

func newWindow(p *Passes, emissions Emissions) *window {
	w := spareWindows.Get().(*window)
	w.Passes, w.emissions = p, emissions
	for i := range w.scratch {
		w.scratch[i] = simd.Resize(w.scratch[i], p.stride)
	}
	return w
}

func (w *window) release() {
	w.Passes, w.emissions, w.evidence = nil, nil, nil
	spareWindows.Put(w)
}

// load reads the evidence of one piece of the sequences.
func (w *window) load(piece int, withWeights bool) {
	end := w.bounds[len(w.bounds)-1]
	w.first = w.bounds[0] + piece*w.span
	w.steps = min(w.span+1, end-w.first)
	w.opens = piece == 0
	w.ends = w.first+w.steps == end
	w.readEvidence(withWeights)
}

func (w *window) readEvidence(withWeights bool) {
	w.index = slices.Grow(w.index[:0], w.steps)[:w.steps]
	w.evidence = w.lookup
	if w.evidence != nil {
		for t, symbol := range w.symbols[w.first:][:len(w.index)] {
			w.index[t] = symbol + 1
		}
		return
	}
	for t := range w.index {
		w.index[t] = int32(t)
	}
	w.evidence = &w.own
	w.own.logs = simd.Resize(w.own.logs, w.steps*w.stride)
	w.emissions.LogLikelihoods(w.own.logs, w.first, w.first+w.steps)
	w.own.normalize(w.stride, withWeights)
}

// rowsOf returns the first and last row of a sequence within the window.
func (w *window) rowsOf(sequence int) (first, last int) {
	return max(0, w.bounds[sequence]-w.first), min(w.steps, w.bounds[sequence+1]-w.first) - 1
}

// owned is the number of steps that no later window repeats.
func (w *window) owned() int {
	if w.ends {
		return w.steps
	}
	return w.steps - 1
}

func (w *window) row(rows []float64, t int) []float64 { return rows[t*w.stride:][:w.stride] }

func (w *window) logsAt(t int) []float64 { return w.row(w.evidence.logs, int(w.index[t])) }

func (w *window) weightsAt(t int) []float64 { return w.row(w.evidence.weights, int(w.index[t])) }

// offset sums the log scales of the evidence from row first to end.
func (w *window) offset(first, end int) float64 {
	var even, odd float64
	offsets, index := w.evidence.offsets, w.index[first:end]
	for ; len(index) >= 2; index = index[2:] {
		even, odd = even+offsets[index[0]], odd+offsets[index[1]]
	}
	if len(index) == 1 {
		even += offsets[index[0]]
	}
	return even + odd
}
