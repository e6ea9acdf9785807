package gauss

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/simd"
)

// Flow discretises dx = (b + A·x + B·u) dt + dw exactly. It sums power series
// over a short time and then doubles that time, which, unlike the exponential of
// Van Loan's matrix, never overflows for a stable system.
type Flow struct {
	Space
	drift []float64
	// Over the time so far: the exponential of the drift, its integral, and the noise.
	carry, integral, noise   []float64
	power, spread, temporary []float64
	column                   []float64
}

// NewFlow returns working space for n numbers.
func NewFlow(n int) *Flow {
	f := &Flow{Space: NewSpace(n)}
	c := f.Cells()
	carve(part{&f.drift, c}, part{&f.carry, c}, part{&f.integral, c}, part{&f.noise, c}, part{&f.power, c}, part{&f.spread, c}, part{&f.temporary, c}, part{&f.column, n})
	return f
}

// Discretize replaces b, the weights [A B] and the noise's covariance per unit of
// time, none of them padded, by those of the step over dt, during which u is
// constant. It reports false if they overflow.
func (f *Flow) Discretize(offset, weights, cov []float64, dt float64) bool {
	n, width, norm := f.N, len(weights)/f.N, 0.0
	for i := range n {
		norm = max(norm, floats.Norm(weights[i*width:][:n], 1))
	}
	if !(norm*dt <= math.MaxFloat64) {
		return false
	}
	_, doublings := math.Frexp(norm * dt)
	doublings = max(0, doublings)
	short := math.Ldexp(dt, -doublings)
	clear(f.power)
	for i := range n {
		floats.ScaleTo(f.row(f.drift, i)[:n], short, weights[i*width:][:n])
		floats.ScaleTo(f.row(f.spread, i)[:n], short, cov[i*n:][:n])
		f.power[i*(f.Stride+1)] = 1
	}
	f.sum(short)
	for range doublings {
		f.double()
	}
	f.integrate(offset, 1)
	for j := n; j < width; j++ {
		f.integrate(weights[j:], width)
	}
	simd.Mirror(f.noise, n, f.Stride)
	for i := range n {
		copy(weights[i*width:], f.row(f.carry, i)[:n])
		copy(cov[i*n:], f.row(f.noise, i)[:n])
	}
	return math.Abs(floats.Sum(weights)+floats.Sum(cov)+floats.Sum(offset)) <= math.MaxFloat64
}

func (f *Flow) times(dst, base, a, b []float64) {
	simd.Product(dst, base, a, b, f.N, f.N, f.Stride, f.Stride)
}

// sum adds terms until none changes any entry, so that small entries keep their digits too.
func (f *Flow) sum(short float64) {
	copy(f.carry, f.power)
	floats.ScaleTo(f.integral, short, f.power)
	copy(f.noise, f.spread)
	for k, moving := 1.0, true; moving && k < 60; k++ {
		moving = false
		f.times(f.temporary, nil, f.drift, f.power)
		own, next := 1/k, 1/(k+1)
		for at, x := range f.temporary {
			f.power[at] = x * own
			moving = moving || math.Abs(f.power[at]) > 0x1p-54*math.Abs(f.carry[at])
			f.carry[at] += f.power[at]
			f.integral[at] += f.power[at] * short * next
		}
		f.times(f.temporary, nil, f.drift, f.spread)
		for i := range f.N {
			for j := range f.N {
				at := i*f.Stride + j
				f.spread[at] = (f.temporary[at] + f.temporary[j*f.Stride+i]) * next
				moving = moving || math.Abs(f.spread[at]) > 0x1p-54*math.Abs(f.noise[at])
				f.noise[at] += f.spread[at]
			}
		}
	}
}

func (f *Flow) double() {
	Transpose(f.power, f.Stride, f.carry, f.Stride, f.N, f.N)
	f.times(f.temporary, nil, f.carry, f.noise)
	f.times(f.noise, f.noise, f.temporary, f.power)
	f.times(f.temporary, f.integral, f.carry, f.integral)
	f.integral, f.temporary = f.temporary, f.integral
	f.times(f.temporary, nil, f.carry, f.carry)
	f.carry, f.temporary = f.temporary, f.carry
}

// integrate multiplies a column, whose numbers lie stride apart, by the integral.
func (f *Flow) integrate(column []float64, stride int) {
	for i := range f.column {
		f.column[i] = column[i*stride]
	}
	for i := 0; i < f.N && !isZero(f.column); i++ {
		column[i*stride] = floats.Dot(f.row(f.integral, i)[:f.N], f.column)
	}
}
