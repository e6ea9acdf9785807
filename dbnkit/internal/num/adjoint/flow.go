package adjoint

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Flow differentiates the exact step of dx = (b + A·x + B·u) dt + dw. That takes the
// Fréchet derivative of the matrix exponential, which it finds by going back through
// power series over a short time and the doublings of that time (Al-Mohy and Higham 2009).
type Flow struct {
	Space
	drift, transposed, scratch, other, byDrift []float64
	// terms has each term of the series, and levels the sums before each doubling and after the last.
	terms, levels []triple
	by, byTerm    triple
}

// triple is the exponential of the drift over some time, its integral, and the noise.
type triple struct{ carry, integral, noise []float64 }

func (s Space) newTriple() triple { return triple{s.NewMatrix(), s.NewMatrix(), s.NewMatrix()} }

func (t triple) clear() {
	clear(t.carry)
	clear(t.integral)
	clear(t.noise)
}

// seriesTerms leaves under 1e-14 where the drift's norm times the time is at most 1/4.
const seriesTerms = 14

// NewFlow returns working space for n numbers.
func NewFlow(n int) *Flow {
	f := &Flow{Space: NewSpace(n)}
	for _, matrix := range []*[]float64{&f.drift, &f.transposed, &f.scratch, &f.other, &f.byDrift} {
		*matrix = f.NewMatrix()
	}
	f.by = f.newTriple()
	f.byTerm = f.newTriple()
	for range seriesTerms {
		f.terms = append(f.terms, f.newTriple())
	}
	return f
}

// Linear is an offset b, weights [A B] and a covariance, or the derivatives by those. None is padded.
type Linear struct{ Offset, Weights, Cov []float64 }

// Back turns the derivatives by the step over dt into those by the equation's terms.
func (f *Flow) Back(by, equation Linear, dt float64) {
	n, width := f.N, len(by.Weights)/f.N
	norm := 0.0
	for i := range n {
		norm = max(norm, floats.Norm(equation.Weights[i*width:][:n], 1))
	}
	_, doublings := math.Frexp(4 * norm * dt)
	doublings = max(0, doublings)
	short := math.Ldexp(dt, -doublings)
	f.expand(equation, short)
	for level := range doublings {
		f.double(f.level(level+1), f.levels[level])
	}
	f.by.clear()
	for i := range n {
		copy(f.Row(f.by.carry, i), by.Weights[i*width:][:n])
		copy(f.Row(f.by.noise, i), by.Cov[i*n:][:n])
	}
	integral := f.levels[doublings].integral
	f.backColumn(by.Offset, equation.Offset, 1, integral)
	for j := n; j < width; j++ {
		f.backColumn(by.Weights[j:], equation.Weights[j:], width, integral)
	}
	for _, before := range slices.Backward(f.levels[:doublings]) {
		f.backDouble(before)
	}
	f.backExpand(short)
	for i := range n {
		floats.ScaleTo(by.Weights[i*width:][:n], short, f.Row(f.byDrift, i)[:n])
		floats.ScaleTo(by.Cov[i*n:][:n], short, f.Row(f.byTerm.noise, i)[:n])
	}
}

func (f *Flow) level(i int) triple {
	if i == len(f.levels) {
		f.levels = append(f.levels, f.newTriple())
	}
	return f.levels[i]
}

// expand sums the series over a short time. With D the drift times that time, term k is
// D·carry/k, time·carry/k and (D·noise + noise·Dᵀ)/k of the term before.
func (f *Flow) expand(equation Linear, time float64) {
	n, width := f.N, len(equation.Weights)/f.N
	sums := f.level(0)
	sums.clear()
	for i := range n {
		floats.ScaleTo(f.Row(f.drift, i)[:n], time, equation.Weights[i*width:][:n])
		floats.ScaleTo(f.Row(f.terms[1].noise, i)[:n], time, equation.Cov[i*n:][:n])
		f.terms[0].carry[i*(f.Stride+1)] = 1
	}
	copy(sums.carry, f.terms[0].carry)
	for k := 1; k < seriesTerms; k++ {
		term, before := f.terms[k], f.terms[k-1]
		floats.ScaleTo(f.other, 1/float64(k), f.drift)
		f.Mul(term.carry, nil, f.other, before.carry)
		if k > 1 {
			f.Mul(f.scratch, nil, f.other, before.noise)
			f.Transpose(term.noise, f.scratch)
			floats.Add(term.noise, f.scratch)
		}
		floats.Add(sums.carry, term.carry)
		floats.Add(sums.noise, term.noise)
		floats.AddScaled(sums.integral, time/float64(k), before.carry)
	}
}

// backExpand leaves the derivative by D in byDrift, and that by the first term's noise in byTerm.
func (f *Flow) backExpand(time float64) {
	clear(f.byDrift)
	copy(f.byTerm.carry, f.by.carry)
	copy(f.byTerm.noise, f.by.noise)
	for k := seriesTerms - 1; k > 0; k-- {
		before := f.terms[k-1]
		floats.Scale(1/float64(k), f.byTerm.carry)
		f.Transpose(f.transposed, before.carry)
		f.Mul(f.byDrift, f.byDrift, f.byTerm.carry, f.transposed)
		f.MulTransposed(f.scratch, f.by.carry, f.drift, f.byTerm.carry)
		floats.AddScaledTo(f.byTerm.carry, f.scratch, time/float64(k), f.by.integral)
		if k == 1 {
			break
		}
		floats.Scale(2/float64(k), f.byTerm.noise)
		f.Mul(f.byDrift, f.byDrift, f.byTerm.noise, before.noise)
		f.MulTransposed(f.scratch, nil, f.drift, f.byTerm.noise)
		f.Transpose(f.transposed, f.scratch)
		floats.Add(f.scratch, f.transposed)
		floats.AddScaledTo(f.byTerm.noise, f.by.noise, 0.5, f.scratch)
	}
}

// double sets next to carry², integral + carry·integral, and noise + carry·noise·carryᵀ.
func (f *Flow) double(next, t triple) {
	f.Transpose(f.transposed, t.carry)
	f.Mul(next.carry, nil, t.carry, t.carry)
	f.Mul(next.integral, t.integral, t.carry, t.integral)
	f.Mul(f.scratch, nil, t.carry, t.noise)
	f.Mul(next.noise, t.noise, f.scratch, f.transposed)
}

func (f *Flow) backDouble(t triple) {
	byCarry := f.other
	f.Transpose(f.transposed, t.carry)
	f.Mul(byCarry, nil, f.by.carry, f.transposed)
	f.MulTransposed(byCarry, byCarry, t.carry, f.by.carry)
	f.Transpose(f.transposed, t.integral)
	f.Mul(byCarry, byCarry, f.by.integral, f.transposed)
	f.MulTransposed(f.scratch, nil, t.carry, f.by.integral)
	floats.Add(f.by.integral, f.scratch)
	f.Mul(f.scratch, nil, f.by.noise, t.carry)
	f.MulTransposed(f.by.noise, f.by.noise, t.carry, f.scratch)
	floats.Scale(2, f.scratch)
	f.Mul(f.by.carry, byCarry, f.scratch, t.noise)
}

// backColumn goes back through integral·column, whose numbers lie stride apart.
func (f *Flow) backColumn(by, column []float64, stride int, integral []float64) {
	given := f.scratch[:f.N]
	for i := range given {
		given[i] = by[i*stride]
	}
	for j := range given {
		by[j*stride] = 0
		for i, x := range given {
			f.by.integral[i*f.Stride+j] += x * column[j*stride]
			by[j*stride] += x * integral[i*f.Stride+j]
		}
	}
}
