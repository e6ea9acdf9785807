package laplace

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/kalman"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/points"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// approximates reports whether Score is to give Laplace's approximation without its correction.
func (m *model) approximates() bool { return m.Smoothed && m.Verb == engine.Score }

// approximate finds the mode of some slices, and returns Laplace's approximation of their log-likelihood.
func (w *window) approximate(from *anchor, end int) (float64, error) {
	if err := w.load(from, end); err != nil {
		return 0, err
	}
	if err := w.findMode(tightTolerance); err != nil {
		return 0, err
	}
	return w.approximation(), nil
}

// NewDifferentiator serves linear transitions, under readings that are formulas.
func (m *model) NewDifferentiator() engine.Differentiator {
	if m.Curved {
		return nil
	}
	for family, form := range m.readings {
		if form != nil && form.taylor == nil && !m.Data.Series[m.Net.Families[family].Node].Empty() {
			return nil
		}
	}
	job := *m.Job
	d := &differentiator{window: m.newWindow(&job)}
	d.by = kalman.Sensitivity{Curvature: make([]float64, m.Cells()), Earlier: make([]float64, m.Cells()), Same: make([]float64, m.Cells())}
	d.product = make([]float64, m.Cells())
	d.transposed = make([]float64, m.Cells())
	return d
}

// differentiator finds the gradient of Laplace's approximation.
//
// With the mode held still, that is the score of the Gaussian model (Koopman and Shephard 1992), plus
// the change in the readings' own expansions. The mode moves too, and with it the curvature in the
// approximation's determinant. One more smoothing accounts for that, whatever the number of parameters
// (Skaug and Fournier 2006): it finds the mode's drift under the determinant's derivatives.
type differentiator struct {
	*window
	// guesses has, for each sequence, the states that the search for its mode starts from, or nil.
	guesses [][]float64
	// pulls has, for each stage, the derivatives of the log-likelihood by its state's mean, and drifts the mode's drift.
	pulls, drifts       []float64
	seeds, results      [][]float64
	by                  kalman.Sensitivity
	product, transposed []float64
}

var errSaddle = errors.New("the most probable path has no curvature to approximate by")

// Differentiate implements engine.Differentiator.
func (d *differentiator) Differentiate(net *network.Network, score *network.Score) (loglik float64, err error) {
	if d.guesses == nil {
		d.findGuesses()
	}
	d.job.Net = net
	d.rebind()
	for sequence := range d.Data.Sequences() {
		if err := d.findModeOf(sequence); err != nil {
			return 0, err
		}
		loglik += d.approximation()
		if err := d.findDrifts(); err != nil {
			return 0, err
		}
		for _, r := range d.readings {
			d.scoreReading(r, score)
		}
		if err := d.scoreTransitions(score); err != nil {
			return 0, err
		}
	}
	return loglik, nil
}

// findGuesses keeps each sequence's mode under the job's own numbers, where there is only one. Starting from
// the last call's would be quicker still, but the answer would then depend on the order of the calls.
func (d *differentiator) findGuesses() {
	d.guesses = make([][]float64, d.Data.Sequences())
	for sequence := range d.guesses {
		if d.findModeOf(sequence) == nil {
			states := slices.Clone(d.states)
			if d.looksConcave() {
				d.guesses[sequence] = states
			}
		}
	}
}

func (d *differentiator) findModeOf(sequence int) error {
	span := d.Data.Span(sequence)
	d.start = span.First
	d.key = driver.SequenceKey(d.Seed, d.Data, sequence)
	if err := d.load(d.beginning(), span.End-span.First); err != nil {
		return err
	}
	if guess := d.guesses[sequence]; guess != nil {
		copy(d.states, guess)
		if d.closeGaps() == nil && d.climb(tightTolerance, false) == nil {
			return nil
		}
	}
	return d.findMode(tightTolerance)
}

func (d *differentiator) findDrifts() error {
	stages := len(d.chain)
	d.findMarginals(stages)
	d.pulls = simd.Resize(d.pulls, stages*d.Stride)
	d.drifts = simd.Zeros(d.drifts, stages*d.Stride)
	for stage := range d.chain {
		copy(d.row(d.pulls, stage), d.chain[stage].Ahead.Slope)
	}
	for _, r := range d.readings {
		if r.taylor != nil {
			d.seed(r, 0)
			r.machine.Expand(r.taylor.ByRegressors(), r.shifts, r.values, &r.path, d.seeds...)
		}
	}
	_, exact, err := d.condition(stages)
	if err == nil && !exact {
		return errSaddle
	}
	for stage := 1; stage < stages; stage++ {
		d.twister.NextMean(d.row(d.drifts, stage), &d.chain[stage], d.row(d.drifts, stage-1))
	}
	return err
}

// seed weighs a reading's terms as value·log density + gradient·drift + trace(Hessian·covariance)/2.
func (d *differentiator) seed(r *reading, value float64) {
	k := len(r.hidden)
	d.seeds = points.Columns(d.seeds, len(r.terms), len(r.stages))
	simd.Fill(d.seeds[0], value)
	for a, j := range r.hidden {
		column := r.columns[j]
		for i, stage := range r.stages {
			d.seeds[1+a][i] = d.drifts[stage*d.Stride+column]
		}
		for b, other := range r.hidden[:a+1] {
			seeds, cell := d.seeds[1+k+a*(a+1)/2+b], column*d.Stride+r.columns[other]
			for i, stage := range r.stages {
				seeds[i] = d.marginals[stage].Cov[cell]
			}
			if a == b {
				floats.Scale(0.5, seeds)
			}
		}
	}
}

func (d *differentiator) scoreReading(r *reading, score *network.Score) {
	if len(r.stages) == 0 || len(r.machine.Uses()) == 0 {
		return
	}
	uses := r.machine.Uses()
	d.seed(r, 1)
	d.results = points.Columns(d.results, len(uses), len(r.stages))
	r.machine.Expand(r.taylor.ByParams(), d.results, r.values, &r.path, d.seeds...)
	for k, i := range uses {
		score.Named[i] += simd.Sum(d.results[k])
	}
}

func (d *differentiator) scoreTransitions(score *network.Score) error {
	n, stride, by := d.N, d.Stride, &d.by
	for stage := 1; stage < len(d.chain); stage++ {
		t := &d.chain[stage]
		by.Before, by.Now = d.row(d.states, stage-1), d.row(d.states, stage)
		by.BeforeDrift, by.NowDrift = d.row(d.drifts, stage-1), d.row(d.drifts, stage)
		by.Pull = d.row(d.pulls, stage)
		by.PullDrift = d.distance[:n]
		for i := range n {
			by.PullDrift[i] = t.Ahead.Slope[i] - by.Pull[i] - floats.Dot(t.Cross[i*stride:][:n], by.BeforeDrift)
		}
		simd.Product(by.Earlier, nil, t.Cross, d.marginals[stage-1].Cov, n, n, stride, stride)
		gauss.Transpose(d.transposed, stride, t.Cross, stride, n, n)
		simd.Product(d.product, nil, by.Earlier, d.transposed, n, n, stride, stride)
		simd.Sub(by.Curvature, t.Ahead.Curvature, d.product)
		simd.Add(d.product, t.Own.Curvature, t.Later.Curvature)
		simd.Product(by.Same, nil, d.product, d.marginals[stage].Cov, n, n, stride, stride)
		if err := d.mover.AddScore(score, by, d.stepOf(stage), d.sliceOf(stage)); err != nil {
			return err
		}
	}
	return nil
}
