package main

import (
	"math"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// These kernels give NaN wherever their method does not hold, and the caller mends that.
func init() {
	groups["functions"] = func() {
		for _, v := range []isa{avx2, avx512} {
			one, two := []string{"a"}, []string{"a", "b"}
			v.elementwise("sin", one, func(x []vector) vector { return v.sine(x[0], 0) })
			v.elementwise("cos", one, func(x []vector) vector { return v.sine(x[0], 1) })
			v.elementwise("log1p", one, func(x []vector) vector { return v.log1p(x[0]) })
			v.elementwise("atan2", two, func(x []vector) vector { return v.atan2(x[0], x[1]) })
			v.elementwise("hypot", two, func(x []vector) vector { return v.hypot(x[0], x[1]) })
			v.elementwise("pow", two, func(x []vector) vector { return v.pow(x[0], x[1]) })
		}
	}
}

const (
	signBit = 1 << 63
	// Adding wholeRounder leaves the nearest whole number in the low bits.
	wholeRounder = 0x1.8p52
)

func (v isa) abs(x vector) vector { return v.binary(b.VANDPD, x, bits(signBit-1)) }

func (v isa) giveUpIf(dst, x vector, predicate operand.U8, y op) {
	v.replaceIf(dst, x, predicate, y, constant(math.NaN()))
}

// replaceIfSigned sets to value the lanes of dst where x has its sign bit.
func (v isa) replaceIfSigned(dst, x, value vector) {
	v.replaceIf(dst, v.binary(b.VORPD, v.binary(b.VANDPD, x, bits(signBit)), constant(1)), less, constant(0), value)
}

// sine gives sin(x + quarters·π/2). It writes x = kπ/2 + r, and k chooses the series and the sign.
func (v isa) sine(x vector, quarters uint64) vector {
	const high, middle, low = 0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110 // their sum is π/2
	turns := v.load(constant(wholeRounder))
	b.VFMADD231PD(constant(2/math.Pi), x, turns)
	k, r := v.binary(b.VSUBPD, turns, constant(wholeRounder)), v.load(x)
	for _, part := range []float64{high, middle, low} {
		b.VFNMADD231PD(constant(part), k, r)
	}
	sine, cosine := sineSeries(18)
	square := v.binary(b.VMULPD, r, r)
	fourth := v.binary(b.VMULPD, square, square)
	y, flag := v.binary(b.VMULPD, v.polynomial(square, fourth, sine), r), v.vector()
	b.VPADDQ(bits(quarters), turns, turns)
	b.VPSLLQ(operand.U8(63), turns, flag)
	v.replaceIfSigned(y, flag, v.polynomial(square, fourth, cosine))
	b.VPSLLQ(operand.U8(62), turns, flag)
	b.VXORPD(v.binary(b.VANDPD, flag, bits(signBit)), y, y)
	v.giveUpIf(y, v.abs(x), notLess, constant(1e8))
	return y
}

// sineSeries returns the coefficients of sin(x)/x and cos(x) in x², below the given degree in x.
func sineSeries(degree float64) (sine, cosine []float64) {
	for n, term := 0.0, 1.0; n < degree; n, term = n+2, -term/((n+1)*(n+2)) {
		cosine, sine = append(cosine, term), append(sine, term/(n+1))
	}
	return sine, cosine
}

// log1p adds back what rounding took from 1 + x.
func (v isa) log1p(x vector) vector {
	sum := v.binary(b.VADDPD, x, constant(1))
	lost := v.binary(b.VSUBPD, x, v.binary(b.VSUBPD, sum, constant(1)))
	return v.binary(b.VADDPD, v.binary(b.VDIVPD, lost, sum), v.log(sum))
}

// atan2 folds the point to within π/8 of an axis or a diagonal, and sums the series there.
func (v isa) atan2(y, x vector) vector {
	up, across := v.abs(y), v.abs(x)
	small, large := v.binary(b.VMINPD, up, across), v.binary(b.VMAXPD, up, across)
	edge := v.binary(b.VMULPD, large, constant(math.Sqrt2-1))
	sum := v.binary(b.VADDPD, up, across)
	angle := v.load(constant(0))
	top := v.load(small)
	v.replaceIf(top, edge, less, small, v.binary(b.VSUBPD, small, large))
	v.replaceIf(large, edge, less, small, sum)
	v.replaceIf(angle, edge, less, small, constant(math.Pi/4))
	var series []float64
	for n, sign := 1.0, 1.0; n <= 41; n, sign = n+2, -sign {
		series = append(series, sign/n)
	}
	t := v.binary(b.VDIVPD, top, large)
	square := v.binary(b.VMULPD, t, t)
	b.VFMADD231PD(t, v.polynomial(square, v.binary(b.VMULPD, square, square), series), angle)
	v.replaceIf(angle, across, less, up, v.binary(b.VSUBPD, v.load(constant(math.Pi/2)), angle))
	v.replaceIfSigned(angle, x, v.binary(b.VSUBPD, v.load(constant(math.Pi)), angle))
	b.VORPD(v.binary(b.VANDPD, y, bits(signBit)), angle, angle)
	v.giveUpIf(angle, sum, notLess, constant(math.Inf(1)))
	return angle
}

func (v isa) hypot(x, y vector) vector {
	sum := v.binary(b.VMULPD, x, x)
	b.VFMADD231PD(y, y, sum)
	v.giveUpIf(sum, sum, less, constant(1e-290))
	v.giveUpIf(sum, sum, notLess, constant(math.Inf(1)))
	b.VSQRTPD(sum, sum)
	return sum
}

// pow leaves whole powers, which can be exact, and large results, whose logarithm loses digits.
func (v isa) pow(x, power vector) vector {
	log := v.binary(b.VMULPD, v.log(x), power)
	y := v.exp(log)
	v.giveUpIf(y, v.abs(log), notLess, constant(16))
	v.giveUpIf(y, v.binary(b.VSUBPD, v.binary(b.VADDPD, power, constant(wholeRounder)), constant(wholeRounder)), equal, power)
	return y
}
