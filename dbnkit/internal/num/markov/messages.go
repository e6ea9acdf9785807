package markov

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// A message is the forward prediction P(state at t, evidence before t), or the
// backward P(evidence after t | state at t), up to a factor. Both obey one
// recursion: weight by step t's evidence, then pass through the matrix.
//
// A message is held as plain numbers only while every state lies between lowest
// and about highest. Whatever underflows in a step is then far too small to
// matter. Otherwise it is held as logs, so a state can always come back.
const (
	lowest  = 0x1p-200
	highest = 0x1p200
	// trusted is the least result of a plain step that underflow cannot have touched.
	trusted = 0x1p-600
	// widest is the largest ratio between states at which a message returns to plain numbers.
	widest = 0x1p360
)

type form uint8

const (
	plain       form = iota
	recovered        // plain numbers, computed through logs
	logarithmic      // logs
)

type message struct {
	row  []float64
	form form
}

// messages holds a message for each row of a window.
type messages struct {
	stride   int
	rows     []float64
	forms    []form
	usesLogs bool    // some form is not plain
	boosts   []boost // of plain rows
}

// boost records a row that was multiplied by a power of two, to stay in range.
type boost struct {
	row    int
	factor float64
}

func (m *messages) reset(steps, stride int) {
	m.stride, m.rows, m.usesLogs, m.boosts = stride, simd.Resize(m.rows, steps*stride), false, m.boosts[:0]
	m.forms = slices.Grow(m.forms[:0], steps)[:steps]
	clear(m.forms)
}

func (m *messages) at(t int) []float64 { return m.rows[t*m.stride:][:m.stride] }

func (m *messages) set(t int, from message) {
	copy(m.at(t), from.row)
	m.forms[t], m.usesLogs = from.form, m.usesLogs || from.form != plain
}

// save copies the message of row t into dst, reusing its storage.
func (m *messages) save(dst *message, t int) {
	dst.row, dst.form = append(dst.row[:0], m.at(t)...), m.forms[t]
}

// logsWith sets dst to the logs of row t's message plus more.
func (m *messages) logsWith(dst []float64, t int, more []float64) {
	logs := m.at(t)
	if m.forms[t] != logarithmic {
		simd.Log(dst, logs)
		logs = dst
	}
	simd.Add(dst, logs, more)
}

// sweep fills the messages after row from, up to row to, in either direction.
// It returns the log of the factor by which the last falls short of its true
// size, and the row where the evidence proved impossible, or -1.
func (w *window) sweep(m *messages, o *operator, from, to int) (logScale float64, deadEnd int) {
	direction := 1
	if to < from {
		direction = -1
	}
	for t := from; t != to; {
		if m.forms[t] != logarithmic {
			t += direction * w.plainSteps(m, o, t, (to-t)*direction, direction)
			if factor, ok := w.keepInRange(m, t); ok {
				logScale -= factor
				continue
			}
			t -= direction
		}
		scale, ok := w.logStep(m, o, t, t+direction)
		if !ok {
			return 0, t
		}
		logScale, t = logScale+scale, t+direction
	}
	return logScale, -1
}

// plainSteps runs until a state falls below lowest, and returns the steps taken.
func (w *window) plainSteps(m *messages, o *operator, t, steps, direction int) int {
	weighted := w.scratch[0]
	if o.sparse == nil {
		scan := w.scan(o.matrix, w.evidence.weights)
		return scan.SumProduct(m.rows, t, steps, direction)
	}
	for done := 1; ; done++ {
		simd.Mul(weighted, m.at(t), w.weightsAt(t))
		t += direction
		clear(m.at(t)[w.size:])
		if o.sparse.Apply(m.at(t), weighted) < lowest || done == steps {
			return done
		}
	}
}

func (w *window) scan(matrix, weights []float64) *simd.Scan {
	w.scanner = simd.Scan{Size: w.size, Stride: w.stride, Matrix: matrix, Weights: weights, Index: w.index, Floor: w.floor, Scratch: w.scratch[0]}
	return &w.scanner
}

func extremes(xs []float64) (least, most float64) {
	least, most = xs[0], xs[0]
	for _, x := range xs {
		if x < least {
			least = x
		}
		if x > most {
			most = x
		}
	}
	return least, most
}

// keepInRange boosts a row that has sunk, and returns the log of the factor. It
// fails if the row's states are too far apart.
func (w *window) keepInRange(m *messages, t int) (logFactor float64, ok bool) {
	least, most := extremes(m.at(t)[:w.size])
	if least >= lowest {
		return 0, true
	}
	if !(least >= trusted && least*widest >= most) {
		return 0, false
	}
	_, exponent := math.Frexp(highest / most)
	factor := math.Ldexp(1, exponent)
	floats.Scale(factor, m.at(t))
	m.boosts = append(m.boosts, boost{t, factor})
	return float64(exponent) * math.Ln2, true
}

// weighLogs sets dst to the logs of row t's weighted message, less their
// largest, which it returns. It fails if all are log 0.
func (w *window) weighLogs(dst []float64, m *messages, t int) (float64, bool) {
	m.logsWith(dst, t, w.logsAt(t))
	simd.ShiftRows(dst, w.top[:], w.stride)
	top := w.top[0]
	return top, top+w.evidence.offsets[w.index[t]] > simd.Impossible
}
