package kalman

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

var errUnsettled = errors.New("the data leaves part of a diffuse start unknown, so any path would be arbitrary; Smooth shows which part")

// checkPaths refuses to decode a hidden node whose most probable value is not its mean.
func (l *layout) checkPaths() error {
	for _, node := range l.bystanders {
		if v := &l.Net.Variables[node]; l.Verb == engine.Decode && !v.Observed && !v.Discrete() {
			return engine.Unsuited("node %q is hidden, and not Gaussian", v.Name)
		}
	}
	return nil
}

// scribe writes the value of each reported node, given the state.
type scribe struct {
	*lane
	gaps     []gaps // for each reported sensor, at the assembled step
	expected []float64
}

// prepare follows the assembly of a step.
func (s *scribe) prepare(nodes []int) error {
	if s.gaps == nil {
		s.gaps = make([]gaps, len(nodes))
	}
	for i, node := range nodes {
		if s.places[node].role != sensor {
			continue
		}
		s.gaps[i].of(s.assembler, &s.terms[node])
		if s.terms[node].linearizer == nil && floats.HasNaN(s.gaps[i].values) {
			return &evidence.StepError{Step: s.step, Err: errUnsettled}
		}
	}
	return nil
}

// write draws what the state leaves open, or without rng takes its most probable value.
func (s *scribe) write(to *sheet, state []float64, rng *rand.Rand) {
	row := to.row(s.step)
	for i, node := range to.out.Nodes {
		own, t := row[to.offsets[i]:to.offsets[i+1]], &s.terms[node]
		switch s.places[node].role {
		case carried:
			copy(own, state[t.first:])
		case mode:
			own[0] = float64(s.digit(s.combination, node, 0))
		case bystander:
			s.crowd.draw(own, s.familyAt(node, s.slice), s.step, s.combination, rng)
		case sensor:
			// Completing the evidence about a free draw gives a draw given the evidence.
			s.expected = simd.Resize(s.expected, t.dim)
			s.assembler.expected(s.expected, t, state)
			for at := 0; rng != nil && at < len(t.root); at += t.dim {
				floats.AddScaled(s.expected, rng.NormFloat64(), t.root[at:][:t.dim])
			}
			s.gaps[i].complete(own, s.expected)
		}
	}
}

// sampler draws several paths in one backward pass.
type sampler struct {
	scribe
	sheets []sheet
	rngs   []*rand.Rand
}

// newSampler serves the draws from the given one on, in one chunk of the sequences.
func (l *layout) newSampler(lane *lane, draws []*engine.Output, first, chunk int) *sampler {
	s := &sampler{scribe: scribe{lane: lane}}
	for i, out := range draws {
		s.sheets, s.rngs = append(s.sheets, l.newSheet(out, valueWidth)), append(s.rngs, task.Random(l.Seed, -1-(first+i)<<8-chunk))
	}
	return s
}

func (s *sampler) flush() {
	for i := range s.sheets {
		s.sheets[i].flush()
	}
}

// sample writes a sequence to the sampler's draws from first to end.
func (s *sampler) sample(whole span, first, end int) error {
	paths := s.NewPaths(s.rngs[first:end])
	settled := func(ok bool, step int) error {
		if ok {
			return nil
		}
		return &evidence.StepError{Step: step, Err: errUnsettled}
	}
	_, err := s.rewind(nil, whole, walker{
		careful: true,
		begin:   func(last gauss.Belief) error { return settled(paths.Start(last), whole.end-1) },
		visit: func(step int, link *gauss.Link, next, prev gauss.Belief) error {
			if err := s.goTo(step, whole.start, prev); err != nil {
				return err
			}
			if err := s.prepare(s.sheets[0].out.Nodes); err != nil {
				return err
			}
			states := paths.States(next)
			for d := first; d < end; d++ {
				s.write(&s.sheets[d], states[(d-first)*s.Stride:], s.rngs[d])
			}
			return settled(link == nil || paths.Back(link), step-1)
		},
	})
	return err
}

// decoder writes the most probable path, which for a Gaussian is the smoothed mean.
type decoder struct {
	scribe
	sheet
	density density
	now     []float64
}

func (l *layout) newDecoder(lane *lane, out *engine.Output) *decoder {
	return &decoder{scribe: scribe{lane: lane}, sheet: l.newSheet(out, valueWidth)}
}

// decode returns the log density of the path and the evidence.
func (d *decoder) decode(whole span) (logProb float64, err error) {
	d.density.begin(d.layout, whole)
	_, err = d.rewind(nil, whole, walker{begin: d.startSmoother, visit: func(step int, link *gauss.Link, next, prev gauss.Belief) (err error) {
		posterior := d.smoother.Posterior(next)
		d.now = append(d.now[:0], posterior.Mean...)
		if len(posterior.Vague) > 0 {
			return &evidence.StepError{Step: step, Err: errUnsettled}
		}
		before := d.origin
		if link != nil {
			err = d.back(step, whole.start, link, next, prev)
			before = d.smoother.Posterior(prev).Mean
		}
		if err == nil {
			err = d.goTo(step, whole.start, prev)
		}
		if err == nil {
			err = d.crowd.weigh(step, step-whole.start)
		}
		if err != nil {
			return err
		}
		if err := d.prepare(d.out.Nodes); err != nil {
			return err
		}
		d.write(&d.sheet, d.now, nil)
		own, err := d.density.of(d.assembler, d.crowd, d.now, before)
		logProb += own
		return err
	}})
	return logProb, err
}

// density evaluates the joint density that Decode maximises. Singular noise counts
// on its support, and a diffuse start not at all.
type density struct {
	// counted says, for each slice and node, whether all its columns are maximised. In
	// the others, the missing columns have nothing below them and are summed out.
	counted           []bool
	gaps              gaps
	residuals, values []float64
}

func (d *density) begin(l *layout, whole span) {
	nodes := len(l.Net.Nodes())
	d.counted = append(d.counted[:0], make([]bool, (whole.end-whole.start)*nodes)...)
	for slice := whole.end - whole.start - 1; slice >= 0; slice-- {
		for _, node := range slices.Backward(l.Net.Order(slice)) {
			v, values := &l.Net.Variables[node], l.Data.Series[node].Values
			d.counted[slice*nodes+node] = d.counted[slice*nodes+node] || !v.Observed
			matters := d.counted[slice*nodes+node]
			for i := 0; values != nil && i < len(v.Columns); i++ {
				matters = matters || !math.IsNaN(values[(whole.start+slice)*len(v.Columns)+i])
			}
			for _, p := range l.familyAt(node, slice).Continuous {
				if matters && p.Variable < nodes {
					d.counted[(slice-p.Lag)*nodes+p.Variable] = true
				}
			}
		}
	}
}

// of returns the log density of the step that a has assembled and c has weighed.
// Without the states, it returns the density at residuals of 0.
func (d *density) of(a *assembler, c *crowd, now, before []float64) (float64, error) {
	sum, err := c.logLikelihood(a.combination)
	if err != nil {
		return 0, err
	}
	for _, node := range a.bystanders {
		if f := a.familyAt(node, a.slice); !a.Net.Variables[node].Observed {
			sum += math.Log(floats.Max(c.marginal(f, a.step, a.combination)))
		}
	}
	for _, terms := range [2][]*term{a.moves.terms, a.sensors.terms} {
		for _, t := range terms {
			if t.linearizer == nil {
				continue
			}
			d.gaps.values = append(d.gaps.values[:0], a.evidenceOn(t)...)
			d.residuals = simd.Zeros(d.residuals, t.dim)
			if now != nil {
				if err := d.findResiduals(a, t, now, before); err != nil {
					return 0, err
				}
			}
			if d.counted[a.slice*len(a.terms)+t.Node] {
				clear(d.gaps.values)
			}
			sum += d.gaps.condition(t.cov, d.residuals)
		}
	}
	return sum, nil
}

func (d *density) findResiduals(a *assembler, t *term, now, before []float64) error {
	d.values = simd.Resize(d.values, t.dim)
	if err := a.meanOf(d.values, t, now, before); err != nil {
		return err
	}
	if t.role == carried {
		copy(d.residuals, now[t.first:])
	} else {
		d.gaps.condition(t.cov, nil)
		d.gaps.complete(d.residuals, d.values)
	}
	floats.Sub(d.residuals, d.values)
	return nil
}
