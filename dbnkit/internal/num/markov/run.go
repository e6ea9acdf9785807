package markov

import (
	"errors"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// run is what the workers of one call share.
type run struct {
	*Chain
	size, stride int
	span         int // the most transitions in a window
	start, ones  message
	floor        []float64
	lookup       *likelihoods
	logliks      []float64
	workers      []worker
}

// unit is a range of sequences: several that fit one window, or one that does not.
type unit struct{ first, end int }

// worker takes a share of the units. It has a second lane and window for the
// backward half of a long sequence.
type worker struct {
	*run
	lanes   [2]Lane
	windows [2]*window
}

func (c *Chain) newRun() *run {
	const windowCells = 1 << 13
	size, stride := c.Transition.size, c.Transition.stride
	r := &run{Chain: c, size: size, stride: stride, span: max(8, windowCells/stride), logliks: make([]float64, len(c.Bounds)-1)}
	r.floor = make([]float64, stride)
	r.ones.row = make([]float64, stride)
	r.start.row = make([]float64, stride)
	simd.Fill(r.floor[:size], lowest)
	simd.Fill(r.ones.row[:size], highest)
	copy(r.start.row, c.Prior)
	if slices.Min(c.Prior) < lowest {
		simd.Log(r.start.row, r.start.row)
		r.start.form = logarithmic
	}
	if c.Lookup != nil {
		r.lookup = &likelihoods{logs: c.Lookup.Logs}
		r.lookup.normalize(stride, true)
	}
	return r
}

// widen makes a window hold the longest sequence, where that still fits the
// outer cache and there are enough to share. Smoothing then repeats no pass.
func (r *run) widen() {
	const leastSequences, mostCells = 8, 1 << 17
	longest := 0
	for i, end := range r.Bounds[1:] {
		longest = max(longest, end-r.Bounds[i])
	}
	if len(r.logliks) >= leastSequences && longest*r.stride <= mostCells {
		r.span = max(r.span, longest)
	}
}

func (r *run) units() []unit {
	var units []unit
	for first := 0; first < len(r.logliks); {
		end := first + 1
		for end < len(r.logliks) && r.Bounds[end+1]-r.Bounds[first] <= r.span {
			end++
		}
		units, first = append(units, unit{first, end}), end
	}
	return units
}

// each shares the units among workers.
func (r *run) each(work func(*worker, unit) error) error {
	// Each share may keep a copy of the transition counts.
	const mostShares, mostCounts = 32, 1 << 24
	units := r.units()
	shares := min(len(units), mostShares, max(2, mostCounts/len(r.Transition.prob)))
	r.workers = make([]worker, shares)
	return task.Parallel(shares, func(i int) error {
		w := &r.workers[i]
		w.run = r
		defer w.release()
		for _, u := range units[i*len(units)/shares : (i+1)*len(units)/shares] {
			if err := work(w, u); err != nil {
				return err
			}
		}
		return nil
	})
}

// errDeadEnd is evidence of probability 0, found by a pass that cannot tell where it began.
var errDeadEnd = errors.New("the evidence is impossible")

// explain replaces a dead end by the first impossible step.
func (r *run) explain(err error) error {
	if _, impossible := errors.AsType[*ImpossibleError](err); impossible || errors.Is(err, errDeadEnd) {
		if first := r.each(func(w *worker, u unit) error { return w.filter(u, false) }); first != nil {
			return first
		}
	}
	return err
}

// window returns the worker's first or second window.
func (w *worker) window(side int) (*window, error) {
	if w.windows[side] == nil {
		lane, err := w.NewLane()
		if err != nil {
			return nil, err
		}
		w.lanes[side], w.windows[side] = lane, newWindow(w.run, lane)
	}
	return w.windows[side], nil
}

func (w *worker) release() {
	for _, win := range w.windows {
		if win != nil {
			win.release()
		}
	}
}

// pieces returns the number of windows that a unit needs.
func (r *run) pieces(u unit) int {
	return max(1, (r.Bounds[u.end]-r.Bounds[u.first]+r.span-2)/r.span)
}

// impossibleBelow is the log-likelihood under which a number is taken for log 0.
const impossibleBelow = simd.Never / 1e10

func shift(xs []float64, by float64) {
	for i := range xs {
		xs[i] += by
	}
}
