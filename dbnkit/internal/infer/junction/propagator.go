package junction

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/checkpoint"
	"github.com/dbnkit/dbn/dbnkit/internal/num/elim"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// propagator takes messages across steps, for one goroutine.
type propagator struct {
	*part
	factor.Sink
	pace       task.Pace
	reported   []int // the nodes of the output, which its stations are made for
	smoothed   bool
	max        bool // it looks for the best path
	first, end int  // the steps that it may read

	windows  [2]*window
	stations map[*factor.Slice]*station
	harvest  harvest

	tape     checkpoint.Tape[*message]
	crossing [2]checkpoint.Pass[*message] // forwards and backwards
	// made counts the tape's messages, and planned those that the longest recording needs.
	made, planned int
	// helper takes the second half of a long sequence, and is helping once it has begun the share.
	helper  *propagator
	helping bool

	memory   []float64 // shared by its machines
	scratch  [3][]float64
	messages [2]message
	ones     *message
	states   []int32
}

// station is a propagator's machines for a stage.
type station struct {
	*stage
	machines      [2 * kinds]*elim.Machine
	marginalizers [2]*elim.Machine
	constants     [][]float64 // by active factor
	leastConstant float64     // the sum of the least logs of the constants; 1 until known
	wants
}

// kind says what a step computes.
type kind uint8

const (
	forwards kind = iota
	backwards
	tracing
	kinds
)

func (p *part) newPropagator() *propagator {
	w := &propagator{part: p, Sink: factor.Sink{Reader: p.NewReader()}, windows: [2]*window{{}, {}}, stations: map[*factor.Slice]*station{}}
	w.tape.New = w.newMessages
	for k := range w.crossing {
		w.crossing[k] = func(dst, from *message, step int) (float64, error) { return w.pass(kind(k), step, from, nil, dst) }
	}
	return w
}

func (w *propagator) begin(share *engine.Share) {
	w.Out, w.Stats = share.Out, share.Stats
	w.pace = task.Pace{Task: share.Task}
	w.first, w.end = share.First, share.End
	w.windows[0].end, w.windows[1].end = 0, 0
	w.harvest.station = nil
	w.helping = false
}

func (w *propagator) beginHelper() {
	share := engine.Share{Span: evidence.Span{First: w.first, End: w.end}, Out: w.Out, Pace: w.pace}
	if w.Stats != nil {
		share.Stats = w.Net.NewStats()
	}
	w.helper.begin(&share)
	w.helper.smoothed = true
	w.helping = true
}

// leastStepCost estimates the nanoseconds of a step without unknowns.
const leastStepCost = 20

func (w *propagator) stationOf(slice *factor.Slice, step int) (*station, error) {
	if s := w.stations[slice]; s != nil {
		return s, nil
	}
	if len(w.stations) >= factor.MaxSlices {
		clear(w.stations)
	}
	s := &station{stage: w.stageOf(slice), leastConstant: 1}
	if w.Verb == engine.Stream {
		trial := part{Graph: w.Graph}
		if err := trial.admit(s.stage); err != nil {
			return nil, &evidence.StepError{Step: step, Err: err}
		}
	}
	for _, i := range s.active {
		s.constants = append(s.constants, nil)
		if s.Factors[i].Constant != nil {
			s.constants[len(s.constants)-1] = s.Factors[i].Constant()
		}
	}
	s.wants, w.stations[slice] = w.wantsOf(s.stage), s
	return s, nil
}

func (w *propagator) newMachine(program *elim.Program) *elim.Machine {
	if program.Memory() > len(w.memory) {
		w.memory = make([]float64, program.Memory())
	}
	return program.NewMachine(w.memory)
}

func (w *propagator) machine(s *station, k kind, posteriors bool) *elim.Machine {
	slot := &s.machines[k]
	if posteriors {
		slot = &s.machines[kinds+k]
	}
	if *slot == nil {
		want := elim.Want{Output: k != backwards, Trace: k == tracing, Max: w.max}
		if k == backwards {
			want.Adjoints = []int{0}
		}
		for i := 0; posteriors && i < len(s.posteriors); i++ {
			want.Adjoints = append(want.Adjoints, 1+s.posteriors[i])
		}
		*slot = w.newMachine(s.program(want))
	}
	return *slot
}

// errDeadEnd is evidence of probability 0, found by a pass that cannot tell where it began.
var errDeadEnd = errors.New("the evidence is impossible")

// pass takes a message across a step into dst, and returns the log of the factor
// by which its total grew: forwards, that is the step's log-likelihood. Given the
// message that comes the other way, it also harvests the factors' posteriors.
func (w *propagator) pass(k kind, step int, from, other, dst *message) (float64, error) {
	win, r, err := w.at(step)
	if err != nil {
		return 0, err
	}
	growth := win.offsets[step-win.first]
	cost := float64(leastStepCost)
	if r.plan == nil {
		dst.set(from)
	} else {
		if len(r.posteriors) == 0 {
			other = nil
		}
		cost += r.plan.Cost
		growth += w.multiply(k, win, r, step, from, other, dst)
	}
	switch {
	case growth > simd.Impossible:
		return growth, w.pace.Tick(0, cost)
	case k == backwards || other != nil && w.smoothed && !w.Memoryless():
		return 0, errDeadEnd
	}
	return 0, w.blame(step, from)
}

// multiply tries plain numbers first, and logs if underflow may have touched the result.
func (w *propagator) multiply(k kind, win *window, r *run, step int, from, other, dst *message) float64 {
	m := w.machine(r.station, k, other != nil)
	bindFrom, bindOther := func(values []float64) { m.Input(0, values) }, m.Seed
	if k == backwards {
		bindFrom, bindOther, dst.values = bindOther, bindFrom, simd.Resize(dst.values, r.in)
		m.Adjoint(0, dst.values)
	} else {
		dst.values = simd.Resize(dst.values, r.out)
		m.Output(dst.values)
	}
	for i := 0; other != nil && i < len(r.posteriors); i++ {
		m.Adjoint(1+r.posteriors[i], w.harvest.row(i, step))
	}
	if !from.logs && (other == nil || !other.logs) {
		bindFrom(from.values)
		if other != nil {
			bindOther(other.values)
		}
		win.bind(m, r, step, false)
		m.Run(elim.Plain)
		var least float64
		dst.total, least, dst.least = simd.Survey(dst.values)
		if (least >= elim.Trusted || win.cannotUnderflow(r, step, from)) && (other == nil || w.weigh(win, r, step, false)) {
			growth := math.Log(dst.total / from.total)
			dst.logs = false
			dst.keepInRange()
			return growth
		}
	}
	bindFrom(from.asLogs(&w.scratch[0]))
	if other != nil {
		bindOther(other.asLogs(&w.scratch[1]))
	}
	win.bind(m, r, step, true)
	if w.max {
		m.Run(elim.Max)
		return dst.settleScores()
	}
	m.Run(elim.Logs)
	if other != nil && !w.weigh(win, r, step, true) {
		return math.Inf(-1)
	}
	return dst.settleLogs(&w.scratch[2]) - math.Log(from.total)
}

func (win *window) bind(m *elim.Machine, r *run, step int, logs bool) {
	for i := range r.active {
		m.Input(1+i, win.row(r, i, step, logs))
	}
}

// blame applies a step's evidence node by node until nothing is possible.
func (w *propagator) blame(step int, from *message) error {
	_, r, _ := w.at(step) // it was just read
	logs := make([][]float64, len(r.Factors))
	for i, f := range r.Factors {
		logs[i] = make([]float64, f.Stride)
		if err := w.Logs(logs[i], f, step, step+1); err != nil {
			return err
		}
	}
	// Zeros are all that matter, and a maximum keeps them as a sum does.
	var m *elim.Machine
	result := make([]float64, r.out)
	if r.plan != nil {
		m = r.program(elim.Want{Output: true, Max: true}).NewMachine(nil)
		m.Input(0, from.asLogs(&w.scratch[0]))
		m.Output(result)
	}
	possible := func(applied int) bool {
		for i, f := range r.Factors {
			row := logs[i]
			if i > applied && f.Kind != factor.Conditional {
				row = make([]float64, f.Cells)
			}
			if input := slices.Index(r.active, i); input >= 0 {
				m.Input(1+input, row)
			} else if math.IsInf(row[0], -1) {
				return false
			}
		}
		if m != nil {
			m.Run(elim.Max)
		}
		return !math.IsInf(slices.Max(result), -1)
	}
	culprit := sort.Search(len(r.Factors)-1, func(i int) bool { return !possible(i) })
	return evidence.Impossible(step, &w.Net.Variables[r.Factors[culprit].Node])
}

// finish hands over what the propagator still holds.
func (w *propagator) finish() error {
	if w.helping {
		if err := w.helper.finish(); err != nil {
			return err
		}
		w.Stats.Merge(w.helper.Stats)
	}
	return cmp.Or(w.flush(), w.pace.Flush())
}
