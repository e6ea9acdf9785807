package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

func init() {
	groups["linear"] = func() {
		for _, v := range []isa{avx2, avx512} {
			v.denseProduct()
			v.factorSymmetric()
			v.substitute()
			v.scaleTo()
		}
	}
}

// denseProduct keeps a tile of dst in registers while it runs down b.
func (v isa) denseProduct() {
	v.function("product", "func(dst, base, a, b *float64, m, k, n, aRow, aCol int)")
	aRows := newFourRows(inBytes("aRow"))
	aCol := inBytes("aCol")
	stride := inBytes("n")
	offset, columns := zero(), parameter("n")
	for _, width := range map[int][]int{4: {2, 1}, 8: {4, 3, 2, 1}}[v.lanes] {
		consume(columns, width*v.lanes, func() {
			cell, a, rows := clone(offset), parameter("a"), parameter("m")
			for _, height := range []int{4, 2, 1} {
				consume(rows, height, func() {
					sums := v.zeros(height * width)
					left, right := clone(a), parameter("b")
					b.ADDQ(offset, right)
					consume(parameter("k"), 1, func() {
						ys := v.loadTile(right, width)
						for i := range height {
							x := v.broadcast(aRows.row(left, i))
							for j, y := range ys {
								b.VFMADD231PD(y, x, sums[i*width+j])
							}
						}
						b.ADDQ(aCol, left)
						b.ADDQ(stride, right)
					})
					eachCell := func(p integer, do func(sum vector, cell mem)) {
						b.ADDQ(cell, p)
						for i := range height {
							for j := range width {
								do(sums[i*width+j], at(p).Offset(j*v.bytes()))
							}
							b.ADDQ(stride, p)
						}
					}
					start, store := parameter("base"), label()
					b.TESTQ(start, start)
					b.JZ(operand.LabelRef(store))
					eachCell(start, func(sum vector, cell mem) { b.VADDPD(cell, sum, sum) })
					b.Label(store)
					eachCell(parameter("dst"), func(sum vector, cell mem) { b.VMOVUPD(sum, cell) })
					b.LEAQ(mem{Base: cell, Index: stride, Scale: uint8(height)}, cell)
					aRows.skip(a, height)
				})
			}
			advance(width*v.bytes(), offset)
		})
	}
	finish()
}

func (v isa) loadTile(p integer, width int) []vector {
	tile := make([]vector, width)
	for j := range tile {
		tile[j] = v.load(at(p).Offset(j * v.bytes()))
	}
	return tile
}

// addEarlierRows adds to row, from a byte offset to the end of its columns, count
// rows that lie rowStep apart from first, weighted by numbers that lie along apart.
func (v isa) addEarlierRows(row, first, weights, count, rowStep, along, offset, columns integer) {
	for _, width := range []int{4, 3, 2, 1} {
		consume(columns, width*v.bytes(), func() {
			p, weight := clone(row), clone(weights)
			b.ADDQ(offset, p)
			sums := v.loadTile(p, width)
			b.LEAQ(indexed(first, offset), p)
			consume(clone(count), 1, func() {
				x := v.broadcast(at(weight))
				for j, sum := range sums {
					b.VFMADD231PD(at(p).Offset(j*v.bytes()), x, sum)
				}
				b.ADDQ(along, weight)
				b.ADDQ(rowStep, p)
			})
			for j, sum := range sums {
				b.VMOVUPD(sum, indexed(row, offset).Offset(j*v.bytes()))
			}
			advance(width*v.bytes(), offset)
		})
	}
}

// eachRowIndex runs body with i from 0 to the parameter k.
func eachRowIndex(body func(i integer)) {
	i, top := zero(), label()
	b.Label(top)
	body(i)
	b.INCQ(i)
	b.CMPQ(i, parameter("k"))
	b.JLT(operand.LabelRef(top))
}

// factorSymmetric finishes one row at a time, from the vector that holds its diagonal.
func (v isa) factorSymmetric() {
	v.function("factor", "func(a, multipliers, inverses *float64, k, stride int)")
	first, stride := parameter("a"), inBytes("stride")
	row := clone(first)
	eachRowIndex(func(i integer) {
		diagonal := func() integer {
			offset := clone(i)
			b.ANDQ(operand.I32(-v.lanes), offset)
			b.SHLQ(operand.U8(3), offset)
			return offset
		}
		ith := func(p integer) mem { return mem{Base: p, Index: i, Scale: 8} }
		offset := diagonal()
		columns := clone(stride)
		weights := parameter("multipliers")
		b.SUBQ(offset, columns)
		b.LEAQ(ith(weights), weights)
		v.addEarlierRows(row, first, weights, i, stride, stride, offset, columns)

		inverses, inverse := parameter("inverses"), b.XMM()
		b.VMOVSD(ith(inverses), inverse)
		b.VDIVSD(ith(row), inverse, inverse)
		b.VMOVSD(inverse, ith(inverses))
		scale := v.binary(b.VSUBPD, v.zeros(1)[0], v.broadcast(inverse))
		multipliers, top := parameter("multipliers"), label()
		b.ADDQ(row, multipliers)
		b.SUBQ(first, multipliers)
		offset = diagonal()
		b.Label(top)
		b.VMOVUPD(v.binary(b.VMULPD, scale, indexed(row, offset)), indexed(multipliers, offset))
		advance(v.bytes(), offset)
		b.CMPQ(offset, stride)
		b.JLT(operand.LabelRef(top))
		b.ADDQ(stride, row)
	})
	finish()
}

// substitute solves a unit triangle, whose cell (i, j) is i·across + j·along numbers on.
func (v isa) substitute() {
	v.function("substitute", "func(rows, multipliers *float64, k, n, rowStep, across, along int)")
	first := parameter("rows")
	weights := parameter("multipliers")
	rowStep := inBytes("rowStep")
	along := inBytes("along")
	row := clone(first)
	eachRowIndex(func(i integer) {
		v.addEarlierRows(row, first, weights, i, rowStep, along, zero(), inBytes("n"))
		b.ADDQ(rowStep, row)
		b.ADDQ(inBytes("across"), weights)
	})
	finish()
}

func (v isa) scaleTo() {
	v.function("scaleTo", "func(dst, rows, factors *float64, k, stride int)")
	dst := parameter("dst")
	row := parameter("rows")
	factor := parameter("factors")
	stride := inBytes("stride")
	consume(parameter("k"), 1, func() {
		x := v.broadcast(at(factor))
		v.acrossRow(stride, func(offset integer) { b.VMOVUPD(v.binary(b.VMULPD, x, indexed(row, offset)), indexed(dst, offset)) })
		b.ADDQ(stride, dst)
		b.ADDQ(stride, row)
		advance(8, factor)
	})
	finish()
}
