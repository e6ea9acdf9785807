package junction

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/logspace"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// message is a table over the interface, up to a factor: forwards P(interface,
// evidence so far), and backwards P(later evidence | interface).
//
// It is held as plain numbers only while underflow provably touched none of them,
// so a 0 is a true 0. Otherwise it is held as logs, and a state can always come back.
type message struct {
	values []float64
	logs   bool
	// total is the sum of the numbers, or of the exponentials of the logs.
	total float64
	// least is the least plain number that is not 0.
	least float64
}

// widestPlain is the log of the largest ratio between states at which a message returns to plain numbers.
const widestPlain = 300

// uniform returns the message that says nothing.
func uniform(cells int, logs bool) *message {
	m := &message{values: make([]float64, cells), logs: logs, total: float64(cells), least: 1}
	if !logs {
		simd.Fill(m.values, 1)
	}
	return m
}

func (m *message) set(other *message) {
	values := append(m.values[:0], other.values...)
	*m = *other
	m.values = values
}

// asLogs returns the message's logs, in scratch if it holds plain numbers.
func (m *message) asLogs(scratch *[]float64) []float64 {
	if m.logs {
		return m.values
	}
	*scratch = simd.Resize(*scratch, len(m.values))
	simd.Log(*scratch, m.values)
	return *scratch
}

// keepInRange rescales plain numbers whose total has drifted. A power of two changes no digit.
func (m *message) keepInRange() {
	if m.total > 0x1p-60 && m.total < 0x1p60 {
		return
	}
	_, exponent := math.Frexp(m.total)
	scale := math.Ldexp(1, -exponent)
	floats.Scale(scale, m.values)
	m.total, m.least = m.total*scale, m.least*scale
}

// settleLogs takes in logs that a run wrote, and returns the log of their total.
func (m *message) settleLogs(scratch *[]float64) float64 {
	*scratch = simd.Resize(*scratch, len(m.values))
	top := logspace.Exponentiate(*scratch, m.values)
	if math.IsInf(top, -1) {
		return top
	}
	floats.AddConst(-top, m.values)
	m.total, _, m.least = simd.Survey(*scratch)
	m.logs = leastLog(m.values) < -widestPlain
	if !m.logs {
		copy(m.values, *scratch)
	}
	return top + math.Log(m.total)
}

// settleScores takes in the scores that a run of mode Max wrote, and returns the best.
func (m *message) settleScores() float64 {
	top := simd.Largest(m.values)
	m.logs, m.total = true, 1
	if top > math.Inf(-1) {
		floats.AddConst(-top, m.values)
	}
	return top
}

// probabilities returns the message as plain numbers, in scratch if it holds logs. Their sum is total.
func (m *message) probabilities(scratch *[]float64) []float64 {
	if !m.logs {
		return m.values
	}
	*scratch = simd.Resize(*scratch, len(m.values))
	simd.Exp(*scratch, m.values)
	return *scratch
}
