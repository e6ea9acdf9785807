package main

import (
	"fmt"
	"math"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

func init() {
	groups["contract"] = func() {
		for _, v := range []isa{avx2, avx512} {
			for ring, name := range []string{"Sum", "Max"} {
				for height := 1; height <= 5; height++ {
					(&contraction{isa: v, height: height, scaled: true, maxSum: ring == 1}).write(fmt.Sprint("scaled", name, height))
				}
				(&contraction{isa: v, height: 1, maxSum: ring == 1}).write("paired" + name)
			}
			(&contraction{isa: v, height: 1, dotted: true}).write("dotted")
			v.survey()
		}
	}
}

// contraction writes one kernel of simd.Contraction. A tile's run goes by pairs
// of vectors, of which the very last vector is masked.
type contraction struct {
	isa
	height                 int
	scaled, dotted, maxSum bool

	mask     op
	tile     integer
	c, y     integer
	xs       []integer
	termsEnd mem
	dots     []vector
}

// endOf stores the address just past a slice of int32.
func endOf(name string) mem {
	end, local := base(name), b.AllocLocal(8)
	b.LEAQ(mem{Base: end, Index: length(name), Scale: 4}, end)
	b.MOVQ(end, local)
	return local
}

func offsetAt(table integer, i int) integer {
	offset := b.GP64()
	b.MOVLQSX(at(table).Offset(4*i), offset)
	return offset
}

func element(base, offset integer) mem { return mem{Base: base, Index: offset, Scale: 8} }

func (k *contraction) pointer(name string, i int) integer {
	p := parameter(name)
	b.LEAQ(element(p, offsetAt(k.tile, i)), p)
	return p
}

func (k *contraction) write(name string) {
	k.function(name, "func(c, x, y *float64, tiles, terms []int32, run int, mask *int64, more bool)")
	lanes := k.load(at(parameter("mask")))
	k.mask = lanes
	if k.lanes == 8 {
		k.mask = b.K()
		b.VPMOVQ2M(lanes, k.mask)
	}
	tilesEnd := endOf("tiles")
	k.termsEnd, k.tile = endOf("terms"), base("tiles")
	top, single, done := label(), label(), label()
	b.Label(top)
	k.c, k.y = parameter("c"), k.pointer("y", 0)
	for row := range k.height {
		k.xs = append(k.xs, k.pointer("x", 1+2*row))
	}
	if k.dotted {
		k.dots = k.zeros(2)
	}
	beforeLast := parameter("run")
	b.DECQ(beforeLast)
	consume(beforeLast, 2*k.lanes, func() {
		k.chunk(false, false)
		advance(2*k.bytes(), k.y)
		if !k.scaled {
			advance(2*k.bytes(), k.xs...)
		}
		if !k.dotted {
			advance(2*k.bytes(), k.c)
		}
	})
	b.CMPQ(beforeLast, operand.I32(k.lanes))
	b.JLT(operand.LabelRef(single))
	k.chunk(false, true)
	b.JMP(operand.LabelRef(done))
	b.Label(single)
	k.chunk(true)
	b.Label(done)
	if k.dotted {
		k.storeDot()
	}
	advance(4*(1+2*k.height), k.tile)
	b.CMPQ(k.tile, tilesEnd)
	b.JCS(operand.LabelRef(top))
	finish()
}

func (k *contraction) ifMore(body func()) {
	skip, more := label(), b.Load(b.Param("more"), b.GP8())
	b.TESTB(more, more)
	b.JEQ(operand.LabelRef(skip))
	body()
	b.Label(skip)
}

func (k *contraction) loadInto(dst vector, src mem, masked bool) vector {
	switch {
	case !masked:
		b.VMOVUPD(src, dst)
	case k.lanes == 8:
		b.VMOVUPD_Z(src, k.mask, dst)
	default:
		b.VMASKMOVPD(src, k.mask, dst)
	}
	return dst
}

// chunk computes a vector of each row for each element of masked.
func (k *contraction) chunk(masked ...bool) {
	sums := k.dots
	cells := func(visit func(sum vector, cell mem, masked bool)) {
		for row := range k.height {
			first := element(k.c, offsetAt(k.tile, 2+2*row))
			for j := range masked {
				visit(sums[row*len(masked)+j], first.Offset(j*k.bytes()), masked[j])
			}
		}
	}
	if !k.dotted {
		sums = k.zeros(k.height * len(masked))
		if k.maxSum {
			for _, sum := range sums {
				b.VMOVUPD(constant(math.Inf(-1)), sum)
			}
		}
		k.ifMore(func() { cells(func(sum vector, cell mem, masked bool) { k.loadInto(sum, cell, masked) }) })
	}
	k.addTerms(sums, masked)
	if k.dotted {
		return
	}
	cells(func(sum vector, cell mem, masked bool) {
		switch {
		case !masked:
			b.VMOVUPD(sum, cell)
		case k.lanes == 8:
			b.VMOVUPD(sum, k.mask, cell)
		default:
			b.VMASKMOVPD(sum, k.mask, cell)
		}
	})
}

func (k *contraction) addTerms(sums []vector, masked []bool) {
	term, top := base("terms"), label()
	b.Label(top)
	xOffset, yOffset := offsetAt(term, 0), offsetAt(term, 1)
	var ys []vector
	for j := range masked {
		ys = append(ys, k.loadInto(k.vector(), element(k.y, yOffset).Offset(j*k.bytes()), masked[j]))
	}
	for row, pointer := range k.xs {
		var x vector
		if k.scaled {
			x = k.broadcast(element(pointer, xOffset))
		}
		for j, y := range ys {
			if !k.scaled {
				x = k.loadInto(k.vector(), element(pointer, xOffset).Offset(j*k.bytes()), masked[j])
			}
			if sum := sums[row*len(ys)+j]; k.maxSum {
				b.VMAXPD(k.binary(b.VADDPD, x, y), sum, sum)
			} else {
				b.VFMADD231PD(y, x, sum)
			}
		}
	}
	advance(8, term)
	b.CMPQ(term, k.termsEnd)
	b.JCS(operand.LabelRef(top))
}

func (k *contraction) storeDot() {
	sum := k.binary(b.VADDPD, k.dots[0], k.dots[1])
	k.reduce(b.VADDPD, sum)
	cell := element(k.c, offsetAt(k.tile, 2))
	k.ifMore(func() { b.VADDSD(cell, sum.AsX(), sum.AsX()) })
	b.VMOVSD(sum.AsX(), cell)
}

// survey takes a multiple of four vectors.
func (v isa) survey() {
	v.function("survey", "func(xs []float64) (sum, least, leastPositive float64)")
	infinity, nothing := v.load(constant(math.Inf(1))), v.zeros(1)[0]
	sums := v.zeros(2)
	leasts := []vector{v.load(infinity), v.load(infinity)}
	positives := []vector{v.load(infinity), v.load(infinity)}
	p := base("xs")
	consume(length("xs"), 4*v.lanes, func() {
		for i := range 4 {
			x := v.load(at(p).Offset(i * v.bytes()))
			b.VADDPD(x, sums[i%2], sums[i%2])
			b.VMINPD(x, leasts[i%2], leasts[i%2])
			v.replaceIf(x, x, equal, nothing, infinity)
			b.VMINPD(x, positives[i%2], positives[i%2])
		}
		advance(4*v.bytes(), p)
	})
	give := func(name string, instruction func(...op), pair []vector) {
		x := v.binary(instruction, pair[0], pair[1])
		v.reduce(instruction, x)
		result, _ := b.Return(name).Resolve()
		b.VMOVSD(x.AsX(), result.Addr)
	}
	give("sum", b.VADDPD, sums)
	give("least", b.VMINPD, leasts)
	give("leastPositive", b.VMINPD, positives)
	finish()
}
