// Package kalman holds the engines that carry Gaussians: the exact one for
// linear-Gaussian networks, the extended and unscented filters, and two for
// switching models, interacting multiple models and Rao-Blackwellised particles.
//
// A layout writes the network as a state-space model, an assembler makes each
// step's matrices, and package gauss does the arithmetic.
package kalman

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
)

// single is an engine that carries one Gaussian.
type single struct {
	*layout
	// What lasts between the calls of a stream.
	lane     *lane
	reporter *reporter
}

// Open returns the exact engine, or says why the job is not linear-Gaussian.
func Open(job *engine.Job) (engine.Engine, error) { return open(job, exact) }

// OpenExtended returns the engine that linearises about each step's mean.
func OpenExtended(job *engine.Job) (engine.Engine, error) { return open(job, extended) }

// OpenUnscented returns the engine that linearises over sigma points.
func OpenUnscented(job *engine.Job) (engine.Engine, error) { return open(job, unscented) }

func open(job *engine.Job, how method) (engine.Engine, error) {
	l, err := newLayout(job, how)
	switch {
	case err != nil:
		return nil, err
	case l.modes != nil && job.Verb == engine.Stream:
		return nil, engine.Unsuited("node %q is a discrete parent, and a stream may leave it unknown", job.Net.Variables[l.modes[0]].Name)
	case l.modes != nil:
		return nil, engine.Unsuited("node %q is a discrete parent that is not known at every step", job.Net.Variables[l.modes[0]].Name)
	case l.curved && job.Verb == engine.Fit:
		return nil, engine.Unsuited("it has no E-step for a model that is not linear-Gaussian")
	case l.curved && (job.Verb == engine.Decode || job.Verb == engine.Sample):
		return nil, engine.Unsuited("it gives no whole paths of a model that is not linear-Gaussian")
	}
	return &single{layout: l}, l.checkPaths()
}

// Explain implements engine.Explainer.
func (k *single) Explain() (string, float64) {
	name := "a Kalman filter"
	if k.curved {
		name = [...]string{extended: "an extended Kalman filter", unscented: "an unscented Kalman filter"}[k.method]
	}
	cells := 40 * k.Cells()
	if k.looksBack() {
		cells += min(tapeCells, k.longest()*k.BeliefSize()) + 2*blockCells
	}
	return fmt.Sprintf("%s on a state of size %d", name, k.columns), 8 * float64(cells)
}

func (l *layout) looksBack() bool {
	return l.Verb != engine.Filter && l.Verb != engine.Score && l.Verb != engine.Stream
}

// longest returns the number of steps in the longest sequence.
func (l *layout) longest() (steps int) {
	for i := range l.Data.Sequences() {
		steps = max(steps, l.Data.Bounds[i+1]-l.Data.Bounds[i])
	}
	return steps
}

// chunks cuts the sequences into pieces of work, in a way that the number of cores does not affect.
func (l *layout) chunks() []int {
	const most = 16
	least := max(l.Data.Steps()/most, 1<<13/(l.Cells()*l.combinations))
	cuts := []int{0}
	for i := 1; i <= l.Data.Sequences(); i++ {
		if l.Data.Bounds[i]-l.Data.Bounds[cuts[len(cuts)-1]] >= least || i == l.Data.Sequences() {
			cuts = append(cuts, i)
		}
	}
	return cuts
}

// worker is what one goroutine does with each of its sequences, and then at the end.
type worker struct {
	run    func(sequence int) error
	finish func()
}

// spread shares the sequences among the cores.
func (l *layout) spread(hire func(chunk int, alone bool) worker) error {
	cuts := l.chunks()
	return task.Parallel(len(cuts)-1, func(chunk int) error {
		w := hire(chunk, len(cuts) == 2)
		for sequence := cuts[chunk]; sequence < cuts[chunk+1]; sequence++ {
			if err := w.run(sequence); err != nil {
				return err
			}
		}
		if w.finish != nil {
			w.finish()
		}
		return l.Task.Err()
	})
}

func (l *layout) laneFor(alone bool) *lane {
	lane := l.newLane()
	lane.alone = alone
	return lane
}

func (l *layout) reporterFor(out *engine.Output) *reporter {
	r := l.newReporter()
	r.aim(out)
	return r
}

func (k *single) Filter(out *engine.Output) error {
	return k.spread(func(int, bool) worker {
		l, r := k.newLane(), k.reporterFor(out)
		return worker{func(i int) error { _, err := l.filterTo(r, nil, k.sequence(i)); return err }, r.flush}
	})
}

func (k *single) Smooth(out *engine.Output) error {
	return k.spread(func(_ int, alone bool) worker {
		l, r := k.laneFor(alone), k.reporterFor(out)
		return worker{func(i int) error { return l.smoothTo(r, nil, k.sequence(i)) }, r.flush}
	})
}

func (k *single) Score() ([]float64, error) {
	logliks := make([]float64, k.Data.Sequences())
	return logliks, k.spread(func(int, bool) worker {
		l := k.newLane()
		return worker{run: func(i int) (err error) { _, logliks[i], err = l.filter(nil, k.sequence(i), nil); return err }}
	})
}

func (k *single) Expect() (network.Stats, float64, error) {
	return k.expect(func(t *tally, alone bool) func(int) (float64, error) {
		l := k.laneFor(alone)
		return func(i int) (float64, error) { return l.expect(t, 1, k.sequence(i)) }
	})
}

// expect gathers statistics in a fixed order. hire returns what adds a sequence to a tally.
func (l *layout) expect(hire func(t *tally, alone bool) func(sequence int) (float64, error)) (network.Stats, float64, error) {
	logliks, parts := make([]float64, l.Data.Sequences()), make([]network.Stats, len(l.chunks())-1)
	err := l.spread(func(chunk int, alone bool) worker {
		t := l.newTally()
		add := hire(t, alone)
		return worker{func(i int) (err error) { logliks[i], err = add(i); return err }, func() { parts[chunk] = t.finish() }}
	})
	if err != nil {
		return nil, 0, err
	}
	for _, part := range parts[1:] {
		parts[0].Merge(part)
	}
	return parts[0], floats.Sum(logliks), nil
}

func (k *single) Decode(out *engine.Output) ([]float64, error) {
	logProbs := make([]float64, k.Data.Sequences())
	return logProbs, k.spread(func(_ int, alone bool) worker {
		d := k.newDecoder(k.laneFor(alone), out)
		return worker{func(i int) (err error) { logProbs[i], err = d.decode(k.sequence(i)); return err }, d.flush}
	})
}

// SamplePaths implements engine.PathSampler.
func (k *single) SamplePaths(draws []*engine.Output) error {
	const together = 256
	return task.Ranges(len(draws), together, func(first, end int) error {
		return k.spread(func(chunk int, alone bool) worker {
			s := k.newSampler(k.laneFor(alone && len(draws) <= together), draws[first:end], first, chunk)
			return worker{func(i int) error { return s.sample(k.sequence(i), 0, end-first) }, s.flush}
		})
	})
}

// Innovations writes the standardised innovation of each column of the nodes,
// given the steps before and the readings before it in the same step. It is NaN
// where the value is missing, certain, or spent on a diffuse start.
func (k *single) Innovations(out *engine.Output) error {
	return k.spread(func(int, bool) worker {
		l, s := k.newLane(), k.newSheet(out, valueWidth)
		for _, sensor := range l.Sensors {
			sensor.Innovations = make([]float64, sensor.Size)
		}
		visit := func(step int, _ gauss.Belief, _ float64) {
			row := s.row(step)
			for i, node := range out.Nodes {
				for d := s.offsets[i]; d < s.offsets[i+1]; d++ {
					row[d] = math.NaN()
				}
				for d, r := range k.places[node].readings {
					row[s.offsets[i]+d] = l.Sensors[r.group].Innovations[r.row]
				}
			}
		}
		return worker{func(i int) error { _, _, err := l.filter(nil, k.sequence(i), visit); return err }, s.flush}
	})
}

var errForeignState = errors.New("the saved state does not fit this model and engine")

// resume readies a stream for its next steps.
func (k *single) resume(from engine.State, first, end int, out *engine.Output) (span, error) {
	if k.lane == nil {
		k.lane, k.reporter = k.newLane(), k.newReporter()
	}
	k.reporter.aim(out)
	if from != nil && len(from) != k.BeliefSize() {
		return span{}, errForeignState
	}
	return window(from, first, end), nil
}

// window returns a stream's span. Its data starts with the sequence, or else at
// least the largest lag before first, which comes to the same families.
func window(from engine.State, first, end int) span {
	if from == nil {
		return span{first, first, end}
	}
	return span{0, first, end}
}

// Advance implements engine.Stepper.
func (k *single) Advance(from engine.State, first, end int, out *engine.Output) (engine.State, error) {
	s, err := k.resume(from, first, end, out)
	if err != nil {
		return nil, err
	}
	last, err := k.lane.filterTo(k.reporter, gauss.Belief(from), s)
	k.reporter.flush()
	return engine.State(slices.Clone(last)), err
}

// SmoothFrom implements engine.WindowSmoother.
func (k *single) SmoothFrom(from engine.State, first, end int, out *engine.Output) error {
	s, err := k.resume(from, first, end, out)
	if err == nil {
		err = k.lane.smoothTo(k.reporter, gauss.Belief(from), s)
	}
	k.reporter.flush()
	return err
}
