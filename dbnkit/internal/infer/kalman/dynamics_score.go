package kalman

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// LogPeak returns the log density of the last Move's noise at 0, on its support. A diffuse start adds nothing.
func (m *Mover) LogPeak() float64 {
	sum := 0.0
	for _, t := range m.a.moves.terms {
		for k, pivot := range t.pivots {
			sum -= math.Log(2*math.Pi)/2 + math.Log(t.root[k*t.dim+pivot])
		}
	}
	return sum
}

// Sensitivity is what a smoother knows of a linear transition. The pull is the derivative
// of the log-likelihood of this and the later steps by the state. Matrices have the state's stride.
type Sensitivity struct {
	// Before, Now and Pull are posterior means.
	Before, Now, Pull []float64
	// The drifts are first-order changes in those, whose effect on the score is wanted too.
	BeforeDrift, NowDrift, PullDrift []float64
	// Curvature is minus the second derivative of the whole log-likelihood by the state's mean.
	Curvature []float64
	// Earlier and Same are minus the covariance of the pull (rows) with the state before, and with this one.
	Earlier, Same []float64
}

// AddScore adds the derivatives of a log-likelihood by the numbers of a step's linear transition.
func (m *Mover) AddScore(score *network.Score, by *Sensitivity, step, slice int) error {
	a := m.a
	if !m.Repeats(slice) {
		if _, err := m.Move(a.now, a.origin, a.origin, step, slice); err != nil {
			return err
		}
	}
	a.step = step
	m.findEffects()
	for _, t := range a.moves.terms {
		if t.linearizer == nil {
			continue
		}
		own := score.Families[t.family]
		parametric, named := a.Net.Families[t.family].CPD.(cpd.Parametric)
		if named {
			m.named = simd.Zeros(m.named, len(parametric.Uses()))
			own = m.named
		}
		if len(own) == 0 {
			continue
		}
		r := &m.reversibles[t.family]
		m.pullBack(r.by, t, by)
		a.x = a.regressors(a.x[:0], t.rule, by.Now, by.Before)
		a.spare = simd.Zeros(a.spare, len(a.x))
		r.Back(own, a.spare, r.by, t.c, a.x)
		if named {
			score.AddNamed(parametric.Uses(), own)
		}
	}
	return nil
}

// findEffects gives each of a node's columns a row, with its effect on the state through the arcs within the slice.
func (m *Mover) findEffects() {
	a := m.a
	m.effects = simd.Zeros(m.effects, a.Cells())
	for _, t := range a.moves.terms {
		for i := range t.dim {
			m.effects[(t.first+i)*(a.Stride+1)] = 1
			for j, weight := range t.weights[i*len(t.columns):][:len(t.columns)] {
				if weight != 0 && !t.earlier[j] {
					addColumn(m.effects, a.Stride, t.first+i, weight, t.columns[j])
				}
			}
		}
	}
}

// pullBack sets the derivatives by a term's mean at the posterior mean of its regressors, by its weights about that, and by its covariance.
func (m *Mover) pullBack(result cpd.Linearization, t *term, by *Sensitivity) {
	n, stride := m.a.N, m.a.Stride
	effect := func(i int) []float64 { return m.effects[(t.first+i)*stride:][:n] }
	through := func(effect, matrix []float64, column int) (sum float64) {
		for k, x := range effect {
			sum += x * matrix[k*stride+column]
		}
		return sum
	}
	for i := range t.dim {
		pull, drift := floats.Dot(effect(i), by.Pull), floats.Dot(effect(i), by.PullDrift)
		result.Mean[i] = pull + drift
		weights := result.Weights[i*len(t.columns):][:len(t.columns)]
		for j, column := range t.columns {
			switch {
			case column < 0:
				weights[j] = 0
			case t.earlier[j]:
				weights[j] = pull*by.BeforeDrift[column] - through(effect(i), by.Earlier, column)
			default:
				weights[j] = pull*by.NowDrift[column] - through(effect(i), by.Same, column)
			}
		}
		for k := range t.dim {
			sum := floats.Dot(effect(k), by.Pull)*(pull+drift) + floats.Dot(effect(k), by.PullDrift)*pull
			for column, x := range effect(k) {
				if x != 0 {
					sum -= x * through(effect(i), by.Curvature, column)
				}
			}
			result.Cov[i*t.dim+k] = sum / 2
		}
	}
}
