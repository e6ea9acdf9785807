package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// sparseApply walks the layout of simd.Sparse. Four broadcasts and three blends
// are quicker than a gather instruction on most processors.
func (v isa) sparseApply() {
	const groupBytes, entriesBytes = 20, 48
	v.function("sparseApply", "func(dst, x *float64, groups *int32, entries *float64, n int) float64")
	dst := parameter("dst")
	x := parameter("x")
	group := parameter("groups")
	entries := parameter("entries")
	least := v.load(constant(-never))
	element := func(base integer, index mem) mem {
		i := b.GP64()
		b.MOVLQSX(index, i)
		return mem{Base: base, Index: i, Scale: 8}
	}
	consume(parameter("n"), 1, func() {
		sum, length := v.zeros(1)[0], b.GP64()
		b.MOVLQSX(at(group).Offset(16), length)
		consume(length, 1, func() {
			var xs [4]vector
			for lane := range xs {
				xs[lane] = v.broadcast(element(x, at(entries).Offset(32+4*lane)))
			}
			b.VBLENDPD(operand.U8(0b0010), xs[1], xs[0], xs[0])
			b.VBLENDPD(operand.U8(0b1000), xs[3], xs[2], xs[2])
			b.VBLENDPD(operand.U8(0b1100), xs[2], xs[0], xs[0])
			b.VFMADD231PD(at(entries), xs[0], sum)
			advance(entriesBytes, entries)
		})
		b.VMINPD(sum, least, least)
		upper := b.XMM()
		b.VEXTRACTF128(operand.U8(1), sum, upper)
		for half, pair := range []op{sum.AsX(), upper} {
			b.VMOVLPD(pair, element(dst, at(group).Offset(8*half)))
			b.VMOVHPD(pair, element(dst, at(group).Offset(8*half+4)))
		}
		advance(groupBytes, group)
	})
	v.reduce(b.VMINPD, least)
	b.VZEROUPPER()
	b.Store(least.AsX(), b.ReturnIndex(0))
	b.RET()
}
