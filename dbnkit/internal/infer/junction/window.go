package junction

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// window holds the factors of consecutive steps.
type window struct {
	first, end int
	runs       []run
	runOf      []int32 // of each step
	// logs has the rows of the factors that have a scope and change, each with 0 as its largest.
	// plain has their exponentials.
	logs, plain []float64
	// offsets has, for each step, what was taken from those rows, and the factors without a scope.
	offsets []float64
	places  []int
	scratch []float64
}

// run is a stretch of a window whose steps share a stage.
type run struct {
	*station
	first, end int
	places     int // where window.places says where the rows of each active factor start
}

// at returns the window and run of a step. Two windows are kept, since a tape reads elsewhere than its propagator.
func (w *propagator) at(step int) (*window, *run, error) {
	if win := w.windows[0]; step < win.first || step >= win.end {
		w.windows[0], w.windows[1] = w.windows[1], win
	}
	win := w.windows[0]
	if size := w.windowSteps(); step < win.first || step >= win.end {
		first := step - (step-w.first)%size
		if err := w.load(win, first, min(w.end, first+size)); err != nil {
			win.end = win.first
			return nil, nil, err
		}
	}
	return win, &win.runs[win.runOf[step-win.first]], nil
}

func (w *propagator) load(win *window, first, end int) error {
	win.first = first
	win.end = end
	win.runs = win.runs[:0]
	win.runOf = win.runOf[:0]
	win.places = win.places[:0]
	win.logs = win.logs[:0]
	win.offsets = simd.Resize(win.offsets, end-first)
	clear(win.offsets)
	err := w.Runs(first, end, func(slice *factor.Slice, from, to int) error {
		s, err := w.stationOf(slice, from)
		if err != nil {
			return err
		}
		for range to - from {
			win.runOf = append(win.runOf, int32(len(win.runs)))
		}
		win.runs = append(win.runs, run{s, from, to, len(win.places)})
		for _, f := range s.Factors {
			if err := w.loadFactor(win, f, from, to); err != nil {
				return err
			}
		}
		return nil
	})
	win.plain = simd.Resize(win.plain, len(win.logs))
	if !w.max {
		simd.Exp(win.plain, win.logs)
	}
	return err
}

func (w *propagator) loadFactor(win *window, f *factor.Factor, first, end int) error {
	start := len(win.logs)
	if f.Scope != nil {
		win.places = append(win.places, start)
	}
	if f.Constant != nil {
		return nil
	}
	win.scratch = simd.Resize(win.scratch, end-first)
	rows := win.scratch
	if f.Scope != nil {
		win.logs = slices.Grow(win.logs, (end-first)*f.Stride)[:start+(end-first)*f.Stride]
		rows = win.logs[start:]
	}
	// A distribution stays as it is: scaled up, thousands of them would overflow.
	if err := w.Logs(rows, f, first, end); err != nil || f.Kind == factor.Conditional {
		return err
	}
	if f.Scope != nil {
		simd.ShiftRows(rows, win.scratch, f.Stride)
	}
	offsets := win.offsets[first-win.first : end-win.first]
	simd.Add(offsets, offsets, win.scratch)
	return nil
}

// row returns active factor i at a step, from the window's logs or its plain numbers.
func (win *window) row(r *run, i, step int, logs bool) []float64 {
	f, source := r.Factors[r.active[i]], win.plain
	switch {
	case f.Constant != nil && logs:
		return r.constantLogs()[r.active[i]]
	case f.Constant != nil:
		return r.constants[i]
	case logs:
		source = win.logs
	}
	return source[win.places[r.places+i]+(step-r.first)*f.Stride:][:f.Cells]
}

// cannotUnderflow reports whether every product of a message's number and a step's factors is 0 or normal.
func (win *window) cannotUnderflow(r *run, step int, from *message) bool {
	const logLeast = -650
	if r.leastConstant > 0 {
		r.leastConstant = 0
		for _, logs := range r.constantLogs() {
			r.leastConstant += leastLog(logs)
		}
	}
	least := r.leastConstant + math.Log(min(1, from.least))
	for i, index := range r.active {
		if r.Factors[index].Constant == nil {
			least += leastLog(win.row(r, i, step, true))
		}
	}
	return least > logLeast
}
