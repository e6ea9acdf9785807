package cpd

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
)

// userCode is held while any user's function runs. A notebook's closures share
// the interpreter and their variables, so one lock serves all models.
var userCode sync.Mutex

// callEach gives call the arguments at each of n points, and turns a panic into an error.
func (m *FormulaMachine) callEach(name string, n int, call func(i int, args []float64)) (err error) {
	userCode.Lock()
	defer userCode.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its function %s panicked: %v", name, cause)
		}
	}()
	for i := range n {
		call(i, m.argumentsAt(i))
	}
	return nil
}

var errNoLogDensity = errors.New("this call needs its density, and its Functions have no LogDensity")

// HasDensity is false for Go functions that only draw.
func (f *Formula) HasDensity() bool { return f.Law != nil || f.declared.Functions.LogDensity != nil }

// HasCDF is false for Go functions without one.
func (f *Formula) HasCDF() bool { return f.Law != nil || f.declared.Functions.CDF != nil }

func (m *FormulaMachine) customLogDensity(dst, y []float64, at *Points) error {
	if !m.HasDensity() {
		return errNoLogDensity
	}
	m.evaluateArguments(at)
	return m.callEach("LogDensity", at.N, func(i int, args []float64) { dst[i] = m.declared.Functions.LogDensity(Cell(y, i), args) })
}

// customMoments estimates the moments from draws, with one fixed seed.
func (m *FormulaMachine) customMoments(mean, variance []float64, at *Points) error {
	draws, rng := make([]float64, max(256, 1<<14/at.N)), rand.New(rand.NewPCG(1, 2))
	m.evaluateArguments(at)
	err := m.callEach("Draw", at.N, func(i int, _ []float64) {
		for k := range draws {
			draws[k] = m.declared.Functions.Draw(m.argumentsAt(i), rng)
		}
		mean[i], variance[i] = stat.MeanVariance(draws, nil)
	})
	if err != nil {
		return err
	}
	return m.checkDraws(mean, at)
}

func (m *FormulaMachine) customCDF(weights []float64, y float64) (p float64) {
	err := errors.New(`quantiles need its CDF, which its Functions lack; engine "particle" does without`)
	if m.HasCDF() {
		err = m.callEach("CDF", len(weights), func(i int, args []float64) { p += weights[i] * m.declared.Functions.CDF(y, args) })
	}
	if err == nil && !(p >= 0 && p <= 1+1e-9) {
		err = fmt.Errorf("its function CDF gave %v at %v", p, y)
	}
	if err != nil {
		task.Abort(m.named(err))
	}
	return p
}
