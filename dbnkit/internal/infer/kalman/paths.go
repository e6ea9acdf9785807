package kalman

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

var errUnsettled = errors.New("the data leaves part of a diffuse start unknown, so any path would be arbitrary; Smooth shows which part")

// checkPaths refuses to decode a hidden node whose most probable value is not its mean.
func (l *stateSpace) checkPaths() error {
	for _, node := range l.emitters {
		if v := &l.Net.Variables[node]; l.Verb == engine.Decode && !v.Observed && !v.Discrete() {
			return engine.Unsuited("node %q is hidden, and not Gaussian", v.Name)
		}
	}
	return nil
}

// write puts the state and the modes of a step in a path.
func (l *recursion) write(path engine.Path, step, start int, state []float64) {
	for node, v := range l.Net.Nodes() {
		switch p := &l.places[node]; p.role {
		case carried:
			path.Set(node, step, state[p.first:][:len(v.Columns)]...)
		case mode:
			path.Set(node, step, float64(l.digit(int(l.path[step-start]), node, 0)))
		}
	}
}

// sample is a simulation smoother: forward filtering and backward sampling (FFBS; Carter
// and Kohn 1994), with several paths in one backward pass.
func (l *recursion) sample(b *engine.Block, paths []engine.Path, firstDraw int) error {
	key, rngs := b.Random(), make([]*rand.Rand, len(paths))
	for i := range rngs {
		rngs[i] = key.At(firstDraw+i, engine.ForPaths).Rand()
	}
	draws := l.NewPaths(rngs)
	settled := func(ok bool, step int) error {
		if ok {
			return nil
		}
		return &evidence.StepError{Step: step, Err: errUnsettled}
	}
	_, err := l.rewind(nil, spanOf(b), backwardPass{
		squareRoot: true,
		begin:      func(last gauss.Belief) error { return settled(draws.Start(last), b.End-1) },
		visit: func(step int, kernel *gauss.BackwardKernel, next, _ gauss.Belief) error {
			states := draws.States(next)
			for i, path := range paths {
				l.write(path, step, b.Start, states[i*l.Stride:])
			}
			return settled(kernel == nil || draws.Back(kernel), step-1)
		},
	})
	return err
}

// decode fills in the most probable path, which for a Gaussian is the smoothed mean.
// It returns the log density of that and the evidence.
func (l *recursion) decode(d *density, path engine.Path, whole span) (logProb float64, err error) {
	d.begin(l.stateSpace, whole)
	var now []float64
	_, err = l.rewind(nil, whole, backwardPass{begin: l.startSmoother, visit: func(step int, kernel *gauss.BackwardKernel, next, prev gauss.Belief) (err error) {
		posterior := l.smoother.Posterior(next)
		now = append(now[:0], posterior.Mean...)
		if len(posterior.Diffuse) > 0 {
			return &evidence.StepError{Step: step, Err: errUnsettled}
		}
		l.write(path, step, whole.start, now)
		before := l.origin
		if kernel != nil {
			err = l.back(step, whole.start, kernel, next, prev)
			before = l.smoother.Posterior(prev).Mean
		}
		if err == nil {
			err = l.goTo(step, whole.start, prev)
		}
		if err == nil {
			err = l.emissions.weigh(step, step-whole.start)
		}
		if err != nil {
			return err
		}
		own, err := d.of(l.assembler, l.emissions, now, before)
		logProb += own
		return err
	}})
	return logProb, err
}

// density evaluates the joint density that Decode maximises. Singular noise counts
// on its support, and a diffuse start not at all.
type density struct {
	fates             evidence.Fates
	gaps              gaps
	residuals, values []float64
}

func (d *density) begin(l *stateSpace, whole span) {
	d.fates.Find(l.Net, l.Data, evidence.Span{First: whole.start, End: whole.end})
}

// of returns the log density of the step that a has assembled and c has weighed.
// Without the states, it returns the density at residuals of 0.
func (d *density) of(a *assembler, c *emissions, now, before []float64) (float64, error) {
	sum, err := c.logLikelihood(a.combination)
	if err != nil {
		return 0, err
	}
	for _, node := range a.emitters {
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
			if d.fates.Of(t.Node, a.slice) != evidence.Barren {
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
