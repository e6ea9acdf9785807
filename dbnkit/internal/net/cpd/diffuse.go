package cpd

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Diffuse is the limit of a Gaussian whose variances grow without bound. Any
// engine can read values under it. Only the Kalman engines can infer them, and they
// know it by its type.
type Diffuse struct {
	unlearned
	kind    string
	columns int
}

func init() {
	kinds[model.KindDiffuse] = kind{compile: func(s model.CPD, shape Shape) (CPD, error) {
		if shape.States != nil || len(s.Parents) > 0 {
			return nil, errors.New("a diffuse distribution needs a node without states, and takes no parents")
		}
		return &Diffuse{kind: s.Kind, columns: len(shape.Columns)}, allowOnly(s)
	}}
	kinds[model.KindFlat] = kinds[model.KindDiffuse]
}

// Width is the sd, for each unit of the root of the variance κ that grows. A flat start's cancels the density's constant.
func (d *Diffuse) Width() float64 {
	if d.kind == model.KindFlat {
		return 1 / math.Sqrt(2*math.Pi)
	}
	return 1
}

// LogDensity is what each value adds, as in the Kalman filter: its log density plus log(κ)/2, as κ grows.
func (d *Diffuse) LogDensity() float64 {
	if d.kind == model.KindFlat {
		return 0
	}
	return -math.Log(2*math.Pi) / 2
}

// Spec implements CPD.
func (d *Diffuse) Spec() model.CPD { return model.CPD{Kind: d.kind} }

// Sample implements CPD. There is nothing to draw from, so it gives NaN.
func (*Diffuse) Sample(y []float64, _ int, _ []float64, _ *rand.Rand) { simd.Fill(y, math.NaN()) }

// Complete implements Continuous.
func (*Diffuse) Complete(mean, variance []float64, _ int, _, y []float64) {
	for i, v := range y {
		mean[i], variance[i] = v, 0
		if math.IsNaN(v) {
			mean[i], variance[i] = 0, math.Inf(1)
		}
	}
}

// NewEvaluator implements CPD.
func (d *Diffuse) NewEvaluator() (Evaluator, error) { return d, nil }

// LogLikelihoods implements Evaluator.
func (d *Diffuse) LogLikelihoods(dst []float64, batch Batch) {
	stride := simd.Pad(1)
	simd.Fill(dst[:batch.Steps*stride], simd.Never)
	for step := range batch.Steps {
		dst[step*stride] = float64(len(presentIn(batch.Values[step*d.columns:][:d.columns]))) * d.LogDensity()
	}
}

// Accumulate implements Evaluator.
func (*Diffuse) Accumulate(Stats, Batch, []float64) {}

// Update implements CPD.
func (d *Diffuse) Update(Stats, Prior) (CPD, []Note, error) { return d, nil, nil }

// unlearned is the part of a distribution that has no numbers of its own.
type unlearned struct{}

func (unlearned) Parameters(int) []Parameter { return nil }
func (unlearned) NewStats() Stats            { return Stats{} }
func (unlearned) LogPrior(Prior) float64     { return 0 }
