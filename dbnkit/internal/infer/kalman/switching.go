package kalman

import (
	"cmp"
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

const (
	defaultParticles = 256
	// defaultSearch is the most histories that Decode keeps, unless Particles says otherwise.
	defaultSearch = 64
	drawsAtOnce   = 256
)

// switching is an engine for networks that are linear-Gaussian once their discrete nodes are known.
type switching struct {
	*layout
	particles int // 0 for interacting multiple models
	// What lasts between the calls of a stream.
	stream   *bank
	reporter *reporter
	window   hindsight
}

// raoBlackwellised is the switching engine whose hypotheses are particles.
type raoBlackwellised struct{ *switching }

// hindsight is a switching engine's backward pass.
type hindsight interface {
	smoothTo(r *reporter, from *generation, s span) error
	expect(t *tally, s span) (loglik float64, err error)
}

// OpenInteracting returns interacting multiple models: one Gaussian for each
// combination of the discrete nodes, merged anew before each step.
func OpenInteracting(job *engine.Job) (engine.Engine, error) { return openSwitching(job, 0) }

// OpenParticles returns the Rao-Blackwellised particle filter: histories of the
// discrete nodes, each with its exact Gaussian.
func OpenParticles(job *engine.Job) (engine.Engine, error) {
	e, err := openSwitching(job, cmp.Or(job.Particles, defaultParticles))
	if err == nil && job.ResampleBelow != nil {
		err = engine.Unsuited("it resamples whenever there are more histories than particles, so option ResampleBelow means nothing to it")
	}
	return raoBlackwellised{e}, err
}

func openSwitching(job *engine.Job, particles int) (*switching, error) {
	l, err := newLayout(job, exact)
	if err != nil {
		return nil, err
	}
	for _, node := range l.modes {
		for _, family := range l.Net.Variables[node].Families {
			if _, ok := l.Net.Families[family].CPD.(cpd.Discrete); !ok {
				return nil, engine.Unsuited("%s does not list the probabilities of its states", l.Net.Families[family].Title)
			}
		}
	}
	e := &switching{layout: l, particles: particles}
	if method, bytes := e.Explain(); bytes > engine.MaxBytes {
		return nil, engine.TooLarge(bytes, "it would run %s", method)
	}
	return e, l.checkPaths()
}

// Noisy tells Fit that the likelihood is an estimate.
func (raoBlackwellised) Noisy() bool { return true }

func (e *switching) searchWidth() int { return cmp.Or(e.Particles, defaultSearch) }

// Explain implements engine.Explainer.
func (e *switching) Explain() (string, float64) {
	method := fmt.Sprintf("%d interacting Kalman filters", e.combinations)
	room, children := e.combinations, 1
	switch {
	case e.Verb == engine.Decode:
		room, children = e.histories(e.searchWidth()), e.successors()
		method = fmt.Sprintf("a search that keeps %d histories of the regimes, each with a Kalman filter", room)
	case e.particles > 0:
		room, children = max(e.particles, e.combinations+1), e.successors()
		method = fmt.Sprintf("%d particles over %d regimes, each with a Kalman filter", e.particles, e.combinations)
	}
	generation := float64(room) * float64(e.BeliefSize()+3)
	cells := generation*float64(2+children) + float64(e.combinations*(16*e.Cells()+2*e.successors()))
	if e.looksBack() && e.Verb != engine.Decode {
		steps, stretch := e.longest(), e.stretch(room)
		cells += generation * float64(min(steps, stretch)+steps/stretch)
		if e.particles > 0 {
			cells += float64(steps) * float64(e.particles/2+e.combinations*(e.BeliefSize()+10))
		}
	}
	return fmt.Sprintf("%s on a state of size %d", method, e.columns), 8 * cells
}

// successors returns the most combinations that can follow one.
func (l *layout) successors() int {
	count := 1
	for _, node := range l.modes {
		count *= len(l.Net.Variables[node].States)
	}
	return count
}

func (e *switching) bank() *bank {
	if e.particles > 0 {
		return e.newPruningBank(e.particles)
	}
	return e.newBank(e.combinations, nil)
}

func (e *switching) hindsight(b *bank) hindsight {
	if e.particles > 0 {
		return newWeaver(b, e.particles)
	}
	return newInteracting(b)
}

func (e *switching) Filter(out *engine.Output) error {
	return e.spread(func(int, bool) worker {
		b, r := e.bank(), e.reporterFor(out)
		return worker{func(i int) error { _, err := b.filterTo(r, nil, e.sequence(i)); return err }, r.flush}
	})
}

func (e *switching) Smooth(out *engine.Output) error {
	return e.spread(func(int, bool) worker {
		h, r := e.hindsight(e.bank()), e.reporterFor(out)
		return worker{func(i int) error { return h.smoothTo(r, nil, e.sequence(i)) }, r.flush}
	})
}

func (e *switching) Score() ([]float64, error) {
	logliks := make([]float64, e.Data.Sequences())
	return logliks, e.spread(func(int, bool) worker {
		b := e.bank()
		return worker{run: func(i int) (err error) { _, logliks[i], err = b.filter(nil, e.sequence(i), nil); return err }}
	})
}

func (e *switching) Expect() (network.Stats, float64, error) {
	return e.expect(func(t *tally, _ bool) func(int) (float64, error) {
		h := e.hindsight(e.bank())
		return func(i int) (float64, error) { return h.expect(t, e.sequence(i)) }
	})
}

func (e *switching) Decode(out *engine.Output) ([]float64, error) {
	logProbs := make([]float64, e.Data.Sequences())
	return logProbs, e.spread(func(_ int, alone bool) worker {
		s, d := e.newSearcher(e.searchWidth()), e.newDecoder(e.laneFor(alone), out)
		return worker{func(i int) (err error) {
			whole := e.sequence(i)
			if d.path, err = s.search(whole); err == nil {
				logProbs[i], err = d.decode(whole)
			}
			for slice := 0; err == nil && slice < len(d.path); slice++ {
				err = s.connect(whole.start+slice, slice)
				logProbs[i] += s.logMove(d.path, slice)
			}
			return err
		}, d.flush}
	})
}

// logMove returns the log weight of a path's edge into a slice that is connected.
func (r *regimes) logMove(path []int32, slice int) (logWeight float64) {
	for _, e := range r.incoming[path[slice]] {
		if slice == 0 && e.source == 0 || slice > 0 && e.source == int(path[slice-1]) {
			logWeight = e.logWeight
		}
	}
	return logWeight
}

// SamplePaths implements engine.PathSampler.
func (e raoBlackwellised) SamplePaths(draws []*engine.Output) error {
	return task.Ranges(len(draws), drawsAtOnce, func(first, end int) error {
		return e.spread(func(chunk int, _ bool) worker {
			w := newWeaver(e.bank(), e.particles)
			s := e.newSampler(w.lane, draws[first:end], first, chunk)
			return worker{func(i int) error {
				_, err := w.weave(nil, e.sequence(i), end-first, first*e.Data.Sequences()/drawsAtOnce+i)
				for d := 0; err == nil && d < end-first; d++ {
					s.path = w.threads[d].path
					err = s.sample(e.sequence(i), d, d+1)
				}
				return err
			}, s.flush}
		})
	})
}

// resume readies a stream for its next steps.
func (e *switching) resume(from engine.State, out *engine.Output) (*generation, error) {
	if e.stream == nil {
		e.stream, e.reporter = e.bank(), e.newReporter()
	}
	e.reporter.aim(out)
	return e.restore(from)
}

// Advance implements engine.Stepper.
func (e *switching) Advance(from engine.State, first, end int, out *engine.Output) (engine.State, error) {
	g, err := e.resume(from, out)
	if err == nil {
		g, err = e.stream.filterTo(e.reporter, g, window(from, first, end))
	}
	e.reporter.flush()
	if err != nil {
		return nil, err
	}
	return g.state(), nil
}

// SmoothFrom implements engine.WindowSmoother.
func (e *switching) SmoothFrom(from engine.State, first, end int, out *engine.Output) error {
	g, err := e.resume(from, out)
	if e.window == nil {
		e.window = e.hindsight(e.stream)
	}
	if err == nil {
		err = e.window.smoothTo(e.reporter, g, window(from, first, end))
	}
	e.reporter.flush()
	return err
}
