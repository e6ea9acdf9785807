package junction

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/elim"
	"github.com/dbnkit/dbn/dbnkit/internal/num/logspace"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// wants is what a sink needs of a stage.
type wants struct {
	posteriors []int // the active factors whose posteriors are needed
	// For each node of the output: its own factor, or -1 if it is not needed, and
	// otherwise its axis in the message, or -1. The message is the cheaper source.
	factors, axes []int
	marginals     bool // some axis is needed
}

func (w *propagator) wantsOf(s *stage) (want wants) {
	if w.Out != nil {
		for _, node := range w.Out.Nodes {
			own, axis := s.Own(node), slices.Index(s.Out, factor.Var{Variable: node})
			if axis >= 0 {
				own, want.marginals = -1, true
			}
			want.factors, want.axes = append(want.factors, own), append(want.axes, axis)
		}
	}
	for i, index := range s.active {
		if f := s.Factors[index]; w.Stats != nil && w.Learns(f) || slices.Contains(want.factors, index) {
			want.posteriors = append(want.posteriors, i)
		}
	}
	return want
}

// harvest gathers the posteriors of neighbouring steps that share a stage, in
// either order, since results and statistics are far cheaper by the batch.
type harvest struct {
	*station
	base, limit int // the steps that it has room for
	first, end  int // those that it has
	// rows has the rows of each wanted factor, then of each axis of the message.
	rows    [][]float64
	strides []int
	memory  []float64
}

func (h *harvest) row(i, step int) []float64 { return h.rows[i][(step-h.base)*h.strides[i]:] }

// reserve makes room for a step's posteriors, and returns its station.
func (w *propagator) reserve(step int, k kind) (*station, error) {
	win, r, err := w.at(step)
	if err != nil {
		return nil, err
	}
	h := &w.harvest
	if h.station == r.station && step >= h.base && step < h.limit && (step == h.end || step == h.first-1) {
		h.first, h.end = min(h.first, step), max(h.end, step+1)
		return h.station, nil
	}
	if err := w.flush(); err != nil {
		return nil, err
	}
	h.station, h.first, h.end, h.base, h.limit = r.station, step, step+1, step, win.end
	if k == backwards {
		h.base, h.limit = win.first, step+1
	}
	h.rows, h.strides = h.rows[:0], h.strides[:0]
	for _, i := range h.posteriors {
		h.strides = append(h.strides, h.Factors[h.active[i]].Stride)
	}
	for i := 0; h.wants.marginals && i < len(h.Out); i++ {
		h.strides = append(h.strides, simd.Pad(w.Size(h.Out[i])))
	}
	steps, width := h.limit-h.base, 0
	for _, stride := range h.strides {
		width += stride
	}
	h.memory = simd.Resize(h.memory, steps*width)
	rest := h.memory
	for _, stride := range h.strides {
		h.rows, rest = append(h.rows, rest[:steps*stride]), rest[steps*stride:]
	}
	return h.station, nil
}

// weigh turns the adjoints of a step into unnormalised posteriors. It fails if
// their total is 0, or on plain numbers too small to trust.
func (w *propagator) weigh(win *window, r *run, step int, logs bool) bool {
	for i, input := range r.posteriors {
		table := win.row(r, input, step, logs)
		row := w.harvest.row(i, step)[:len(table)]
		if !logs {
			simd.Mul(row, row, table)
			if i == 0 && !(floats.Sum(row) >= elim.Trusted) {
				return false
			}
		} else if simd.Add(row, row, table); math.IsInf(logspace.Exponentiate(row, row), -1) {
			return false
		}
	}
	return true
}

// takeMarginals harvests the marginals of the interface after a step, from the
// forward message there and, unless it is nil, the backward one.
func (w *propagator) takeMarginals(step int, forward, backward *message) error {
	h := &w.harvest
	if !h.wants.marginals {
		return nil
	}
	run := func(x, y []float64) float64 {
		slot := &h.marginalizers[min(1, len(y))]
		if *slot == nil {
			*slot = w.newMachine(h.stage.marginals(y == nil))
		}
		m := *slot
		m.Input(0, x)
		m.Input(1, y)
		for axis := range h.Out {
			m.Adjoint(axis, h.row(len(h.posteriors)+axis, step))
		}
		m.Run(elim.Plain)
		return floats.Sum(h.row(len(h.posteriors), step)[:w.Size(h.Out[0])])
	}
	if backward == nil {
		run(forward.probabilities(&w.scratch[0]), nil)
		return nil
	}
	if !forward.logs && !backward.logs && run(forward.values, backward.values) >= elim.Trusted {
		return nil
	}
	w.scratch[2] = simd.Resize(w.scratch[2], len(forward.values))
	product := w.scratch[2]
	simd.Add(product, forward.asLogs(&w.scratch[0]), backward.asLogs(&w.scratch[1]))
	logspace.Exponentiate(product, product)
	if run(product, nil) == 0 {
		return errDeadEnd
	}
	return nil
}

// flush normalises what was harvested and hands it over.
func (w *propagator) flush() error {
	h := &w.harvest
	if h.station == nil {
		return nil
	}
	defer func() { h.station = nil }()
	steps := h.end - h.first
	w.scratch[2] = simd.Resize(w.scratch[2], steps)
	normalised := func(i, cells int) []float64 {
		rows := h.row(i, h.first)[:steps*h.strides[i]]
		for t := 0; t < steps && cells < h.strides[i]; t++ {
			clear(rows[t*h.strides[i]+cells : (t+1)*h.strides[i]])
		}
		simd.NormalizeRows(rows, w.scratch[2], h.strides[i])
		return rows
	}
	next := 0
	for index, f := range h.Factors {
		var rows []float64
		if next < len(h.posteriors) && h.active[h.posteriors[next]] == index {
			rows, next = normalised(next, f.Cells), next+1
		} else if f.Scope != nil {
			continue
		}
		if w.Stats == nil && !slices.Contains(h.factors, index) {
			continue
		}
		if err := w.Take(f, h.first, h.end, rows); err != nil {
			return err
		}
	}
	for i, axis := range h.axes {
		if axis >= 0 {
			at := len(h.posteriors) + axis
			w.Out.Write(i, h.first, h.end, normalised(at, w.Size(h.Out[axis])), h.strides[at])
		}
	}
	return nil
}
