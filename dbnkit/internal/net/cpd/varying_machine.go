package cpd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/num/adjoint"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// varyingMachine finds the Normal that a Varying is at one point after another.
type varyingMachine struct {
	*Varying
	machine       *formula.Machine
	slots, values []float64
	// The entries of the weights and of the noise start here.
	weightsAt, noiseAt int
	// normal follows from the entries in settled, and from elapsed.
	normal          Normal
	settled, noise  []float64
	elapsed         float64
	flow            *gauss.Flow
	rooter          gauss.Rooter
	root, residuals []float64
	rooted          bool
	view            *partial
	reverser        reverser
	flowBack        *adjoint.Flow
}

func (v *Varying) newMachine() *varyingMachine {
	dim := len(v.Columns)
	m := &varyingMachine{Varying: v, machine: v.program.NewMachine(), slots: make([]float64, len(v.Regressors)+len(v.Discrete)), values: make([]float64, len(v.entries)),
		weightsAt: len(v.terms.Mean), noiseAt: len(v.terms.Mean) + dim*v.Listed, noise: make([]float64, dim*dim), residuals: make([]float64, dim),
		normal: Normal{Mean: make([]float64, dim), Weights: make([]float64, dim*len(v.Regressors)), Var: make([]float64, dim), Cov: make([]float64, dim*dim)}}
	for _, p := range v.Params {
		m.slots = append(m.slots, p.Value)
	}
	if v.kind == model.KindContinuous {
		m.flow = gauss.NewFlow(dim)
	}
	return m
}

func (m *varyingMachine) named(err error) error {
	return fmt.Errorf("the distribution of %q: %w", m.Columns[0], err)
}

func (m *varyingMachine) evaluate(c int, x []float64) {
	copy(m.slots, x)
	for i, p := range slices.Backward(m.Discrete) {
		m.slots[len(x)+i], c = float64(c%len(p.States)), c/len(p.States)
	}
	m.machine.At(m.values, m.slots)
}

func (m *varyingMachine) checkFinite(first, end int) error {
	for i, value := range m.values[first:end] {
		if !(math.Abs(value) <= math.MaxFloat64) {
			return fmt.Errorf("%s, %q, is %v", m.entries[first+i], m.entries[first+i].text, value)
		}
	}
	return nil
}

// checkNoise sets noise to the entries' covariance, if they are one.
func (m *varyingMachine) checkNoise() error {
	dim, entries := len(m.Columns), m.values[m.noiseAt:]
	if err := m.checkFinite(m.noiseAt, len(m.values)); err != nil {
		return err
	}
	if len(entries) == dim {
		for i, variance := range entries {
			m.noise[i*(dim+1)] = variance
		}
		return checkVariances(entries)
	}
	copy(m.noise, entries)
	m.root, _ = m.rooter.Append(m.root[:0], dim, m.noise, dim, dim)
	m.rooted = false
	for at, gap := range m.noise {
		i, j := at/dim, at%dim
		for row := 0; row < len(m.root); row += dim {
			gap -= m.root[row+i] * m.root[row+j]
		}
		if !(math.Abs(gap) <= 1e-9*math.Sqrt(m.noise[i*(dim+1)])*math.Sqrt(m.noise[j*(dim+1)])) {
			// The slow check words the fault, and forgives rounding.
			return (&Normal{Mean: m.residuals}).setCov(m.noise)
		}
	}
	return nil
}

// settle makes normal the distribution in case c at regressors x.
func (m *varyingMachine) settle(c int, x []float64) error {
	m.evaluate(c, x)
	fresh := len(m.settled) == 0
	if !fresh && slices.Equal(m.values, m.settled) && (m.flow == nil || x[m.dt] == m.elapsed) {
		return nil
	}
	err := m.checkFinite(0, m.noiseAt)
	noisy := fresh || !slices.Equal(m.values[m.noiseAt:], m.settled[m.noiseAt:])
	m.settled = m.settled[:0]
	if noisy {
		err = cmp.Or(err, m.checkNoise())
	}
	if err != nil {
		return err
	}
	n, dim := &m.normal, len(m.Columns)
	clear(n.Mean[copy(n.Mean, m.values[:m.weightsAt]):])
	for i := range dim {
		copy(n.Weights[i*len(x):], m.values[m.weightsAt+i*m.Listed:][:m.Listed])
	}
	copy(n.Cov, m.noise)
	if m.flow != nil {
		m.elapsed, noisy = x[m.dt], true
		if !m.flow.Discretize(n.Mean, n.Weights, n.Cov, m.elapsed) {
			return fmt.Errorf("it overflows over dt = %v", m.elapsed)
		}
	}
	for i := range dim {
		n.Var[i] = n.Cov[i*(dim+1)]
	}
	m.settled = append(m.settled, m.values...)
	if noisy {
		m.rooted, m.view = false, nil
	}
	return nil
}

func (m *varyingMachine) Linearize(mean, weights, cov []float64, c int, x []float64) error {
	if err := m.settle(c, x); err != nil {
		return err
	}
	m.normal.MeanAt(mean, x)
	copy(weights, m.normal.Weights)
	copy(cov, m.normal.Cov)
	return nil
}

func (m *varyingMachine) sample(y, x []float64, rng *rand.Rand) {
	dim := len(m.Columns)
	if !m.rooted {
		m.root, _ = m.rooter.Append(m.root[:0], dim, m.normal.Cov, dim, dim)
		m.rooted = true
	}
	m.normal.MeanAt(y, x)
	for at := 0; at < len(m.root); at += dim {
		floats.AddScaled(y[:dim], rng.NormFloat64(), m.root[at:][:dim])
	}
}

func (m *varyingMachine) LogLikelihoods(dst []float64, batch Batch) {
	stride := simd.Pad(m.Cases)
	dim := len(m.Columns)
	regressors := len(m.Regressors)
	simd.Fill(dst[:batch.Steps*stride], simd.Never)
	for c := range m.Cases {
		for step := range batch.Steps {
			x, y := batch.Regressors[step*regressors:][:regressors], batch.Values[step*dim:][:dim]
			var err error
			if dst[step*stride+c], err = m.logDensity(c, x, y); err != nil {
				task.Abort(&StepError{batch.First + step, m.named(err)})
			}
		}
	}
}

func (m *varyingMachine) logDensity(c int, x, y []float64) (float64, error) {
	if err := m.settle(c, x); err != nil {
		return 0, err
	}
	if m.view == nil || len(m.view.present) < len(y) || floats.HasNaN(y) {
		m.view = m.normal.through(presentIn(y))
	}
	if m.view.singular {
		return 0, errors.New("the covariance is singular, so observations have no density")
	}
	m.normal.residualOf(m.residuals, x, y)
	return m.view.logDensity(m.residuals), nil
}
