package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

const never = -1e300 // simd.Never

func (v isa) rowKernels() {
	v.rowwise("shiftRows", b.VSUBPD, v.folding(b.VMAXPD, never))
	v.rowwise("normalizeRows", b.VDIVPD, v.folding(b.VADDPD, 0))
	v.rowwise("scaleRows", b.VMULPD, func(_, value, _ integer) vector { return v.broadcast(at(value)) })
	v.mulIndexed()
}

// rowValue yields the one number that is applied to a whole row.
type rowValue func(row, value, stride integer) vector

// folding combines a row into one number, and stores it.
func (v isa) folding(instruction func(...op), identity float64) rowValue {
	return func(row, value, stride integer) vector {
		total := v.load(constant(identity))
		v.acrossRow(stride, func(offset integer) { instruction(indexed(row, offset), total, total) })
		v.reduce(instruction, total)
		b.VMOVSD(total.AsX(), at(value))
		return total
	}
}

func (v isa) rowwise(name string, instruction func(...op), valueOf rowValue) {
	v.function(name, "func(rows, values []float64, stride int)")
	row, value, stride := base("rows"), base("values"), inBytes("stride")
	consume(length("values"), 1, func() {
		x := valueOf(row, value, stride)
		v.acrossRow(stride, func(offset integer) {
			b.VMOVUPD(v.binary(instruction, v.load(indexed(row, offset)), x), indexed(row, offset))
		})
		b.ADDQ(stride, row)
		advance(8, value)
	})
	finish()
}

// tableRow returns the address of the table row that index points to.
func tableRow(table, index, stride integer) integer {
	row := b.GP64()
	b.MOVLQSX(operand.Mem{Base: index}, row)
	b.IMULQ(stride, row)
	b.ADDQ(table, row)
	return row
}

func (v isa) mulIndexed() {
	v.function("mulIndexed", "func(dst, rows, table []float64, index []int32, stride int)")
	dst := base("dst")
	row := base("rows")
	table := base("table")
	index := base("index")
	stride := inBytes("stride")
	consume(length("index"), 1, func() {
		weights := tableRow(table, index, stride)
		v.acrossRow(stride, func(offset integer) {
			b.VMOVUPD(v.binary(b.VMULPD, v.load(indexed(row, offset)), indexed(weights, offset)), indexed(dst, offset))
		})
		b.ADDQ(stride, dst)
		b.ADDQ(stride, row)
		advance(4, index)
	})
	finish()
}
