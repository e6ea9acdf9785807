package gauss

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Flow discretises dx = (b + A·x + B·u) dt + dw exactly. It sums power series
// over a short time and then doubles that time, which, unlike the exponential of
// Van Loan's matrix, never overflows for a stable system.
type Flow struct {
	Space
	// sums holds, over the time so far, the exponential of the drift, its integral, and the noise.
	sums, carry, integral, noise []float64
	// terms has a row of those three for each power of the time, counted in units.
	// It belongs to the drift and noise in given, and if it is whole it serves any time.
	terms, powers, given     []float64
	unit                     float64
	whole                    bool
	drift, temporary, column []float64
}

// NewFlow returns working space for n numbers.
func NewFlow(n int) *Flow {
	f := &Flow{Space: NewSpace(n)}
	c := f.Cells()
	carve(part{&f.sums, 3 * c}, part{&f.drift, c}, part{&f.temporary, c}, part{&f.given, 2 * n * n}, part{&f.column, n})
	f.carry, f.integral, f.noise = f.thirds(f.sums)
	return f
}

func (f *Flow) thirds(cells []float64) (a, b, c []float64) {
	n := f.Cells()
	return cells[:n], cells[n : 2*n], cells[2*n : 3*n]
}

// Discretize replaces b, the weights [A B] and the noise's covariance per unit of
// time, none of them padded, by those of the step over dt, during which u is
// constant. It reports false if they overflow.
func (f *Flow) Discretize(offset, weights, cov []float64, dt float64) bool {
	n, width := f.N, len(weights)/f.N
	if f.note(weights, cov) {
		f.expand()
	}
	units, doublings := dt/f.unit, 0
	if !(units <= math.MaxFloat64) {
		return false
	} else if units > 1 && !f.whole {
		units, doublings = math.Frexp(units)
	}
	f.powers[0] = 1
	for k := range f.powers[1:] {
		f.powers[k+1] = f.powers[k] * units
	}
	simd.Product(f.sums, nil, f.powers, f.terms, 1, len(f.powers), len(f.sums), 0)
	for range doublings {
		f.double()
	}
	f.integrate(offset, 1)
	for j := n; j < width; j++ {
		f.integrate(weights[j:], width)
	}
	for i := range n {
		for j, x := range f.row(f.carry, i)[:n] {
			weights[i*width+j], cov[i*n+j] = x, f.noise[min(i, j)*f.Stride+max(i, j)]
		}
	}
	return math.Abs(floats.Sum(offset)+floats.Sum(weights)+floats.Sum(cov)) <= math.MaxFloat64
}

// note keeps the drift and the noise, and reports whether they are new.
func (f *Flow) note(weights, cov []float64) (changed bool) {
	n, width := f.N, len(weights)/f.N
	changed = f.terms == nil || !simd.Same(cov, f.given[n*n:])
	for i := 0; !changed && i < n; i++ {
		changed = !simd.Same(weights[i*width:][:n], f.given[i*n:][:n])
	}
	for i := 0; changed && i < n; i++ {
		copy(f.given[i*n:], weights[i*width:][:n])
		copy(f.given[(n+i)*n:], cov[i*n:][:n])
	}
	return changed
}

func (f *Flow) times(dst, base, a, b []float64) {
	simd.Product(dst, base, a, b, f.N, f.N, f.Stride, f.Stride)
}

// expand adds terms until none changes any entry, so that small entries keep their digits too.
func (f *Flow) expand() {
	const mostTerms, longestUnit = 60, 40
	n, size, norm := f.N, len(f.sums), 0.0
	for i := range n {
		norm = max(norm, floats.Norm(f.given[i*n:][:n], 1))
	}
	_, exponent := math.Frexp(norm)
	f.unit = math.Ldexp(1, min(-exponent, longestUnit))
	f.terms = append(f.terms[:0], make([]float64, size)...)
	for i := range n {
		floats.ScaleTo(f.row(f.drift, i)[:n], f.unit, f.given[i*n:][:n])
		f.terms[i*(f.Stride+1)] = 1
	}
	copy(f.sums, f.terms)
	for k, moving := 1, true; moving && k < mostTerms; k++ {
		f.terms, moving = append(f.terms, make([]float64, size)...), false
		term := f.terms[k*size:]
		f.nextTerm(term, f.terms[(k-1)*size:], k)
		if isZero(term) {
			break
		}
		for at, x := range term {
			moving = moving || math.Abs(x) > 0x1p-54*math.Abs(f.sums[at])
			f.sums[at] += x
		}
	}
	f.whole = isZero(f.terms[len(f.terms)-size:])
	if f.whole {
		f.terms = f.terms[:len(f.terms)-size]
	}
	f.powers = simd.Resize(f.powers, len(f.terms)/size)
}

func (f *Flow) nextTerm(term, before []float64, k int) {
	carry, integral, noise := f.thirds(term)
	lastCarry, _, lastNoise := f.thirds(before)
	f.times(carry, nil, f.drift, lastCarry)
	floats.ScaleTo(integral, f.unit, lastCarry)
	f.times(f.temporary, nil, f.drift, lastNoise)
	for i := range f.N {
		for j := range f.N {
			noise[i*f.Stride+j] = f.temporary[i*f.Stride+j] + f.temporary[j*f.Stride+i]
			if k == 1 {
				noise[i*f.Stride+j] = f.unit * f.given[(f.N+i)*f.N+j]
			}
		}
	}
	floats.Scale(1/float64(k), term)
}

func (f *Flow) double() {
	Transpose(f.drift, f.Stride, f.carry, f.Stride, f.N, f.N)
	f.times(f.temporary, nil, f.carry, f.noise)
	f.times(f.noise, f.noise, f.temporary, f.drift)
	f.times(f.temporary, f.integral, f.carry, f.integral)
	copy(f.integral, f.temporary)
	f.times(f.temporary, nil, f.carry, f.carry)
	copy(f.carry, f.temporary)
}

// integrate multiplies a column, whose numbers lie stride apart, by the integral.
func (f *Flow) integrate(column []float64, stride int) {
	for i := range f.column {
		f.column[i] = column[i*stride]
	}
	if isZero(f.column) {
		return
	}
	for i := range f.N {
		column[i*stride] = floats.Dot(f.row(f.integral, i)[:f.N], f.column)
	}
}
