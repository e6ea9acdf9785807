package cpd

import (
	"math/rand/v2"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/law"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Noiseless reports whether a continuous distribution is a function of its parents, whatever
// is learned. It is then Linearizable.
func Noiseless(d CPD) bool {
	varies := func(e *formula.Expr) bool {
		value, constant := e.Constant()
		return !constant || value != 0
	}
	switch d := d.(type) {
	case LawFormula:
		return d.Law == law.Deterministic || d.Law == law.Normal && !varies(d.args[1])
	case *Gaussian:
		return !slices.ContainsFunc(d.Normals, func(n Normal) bool { return n.support() != nil })
	case *Varying:
		_, _, cov := d.whole()
		return !slices.ContainsFunc(cov, varies)
	}
	return false
}

// Given stands for a continuous node whose values have been computed. They have probability 1.
type Given struct{ unlearned }

// Spec implements CPD. No declaration has this kind.
func (Given) Spec() model.CPD { return model.CPD{} }

// Sample implements CPD. It leaves the values as they are.
func (Given) Sample([]float64, int, []float64, *rand.Rand) {}

// Complete implements Continuous.
func (Given) Complete(mean, variance []float64, _ int, _, y []float64) {
	copy(mean, y)
	clear(variance[:len(y)])
}

// NewEvaluator implements CPD.
func (g Given) NewEvaluator() (Evaluator, error) { return g, nil }

// LogLikelihoods implements Evaluator.
func (Given) LogLikelihoods(dst []float64, batch Batch) {
	stride := simd.Pad(1)
	simd.Fill(dst[:batch.Steps*stride], simd.Never)
	for step := range batch.Steps {
		dst[step*stride] = 0
	}
}

// Accumulate implements Evaluator.
func (Given) Accumulate(Stats, Batch, []float64) {}

// Update implements CPD.
func (g Given) Update(Stats, Prior) (CPD, []Note, error) { return g, nil, nil }
