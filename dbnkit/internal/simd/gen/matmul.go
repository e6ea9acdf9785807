package main

import b "github.com/mmcloughlin/avo/build"

// matMul keeps a tile of up to four rows by two vectors of c in registers.
func (v isa) matMul() {
	v.function("matMul", "func(c, a, b []float64, m, k, n, aRow, aCol int)")
	aRows, aCol, stride := newFourRows(inBytes("aRow")), inBytes("aCol"), inBytes("n")
	offset, columns := zero(), parameter("n")
	for _, width := range []int{2, 1} {
		consume(columns, width*v.lanes, func() {
			c, a, rows := base("c"), base("a"), parameter("m")
			b.ADDQ(offset, c)
			for _, height := range []int{4, 1} {
				consume(rows, height, func() {
					sums := v.zeros(height * width)
					left, right := clone(a), base("b")
					b.ADDQ(offset, right)
					consume(parameter("k"), 1, func() {
						var ys []vector
						for j := range width {
							ys = append(ys, v.load(at(right).Offset(j*v.bytes())))
						}
						for i := range height {
							x := v.broadcast(aRows.row(left, i))
							for j, y := range ys {
								b.VFMADD231PD(y, x, sums[i*width+j])
							}
						}
						b.ADDQ(aCol, left)
						b.ADDQ(stride, right)
					})
					for i := range height {
						for j := range width {
							cell := at(c).Offset(j * v.bytes())
							b.VMOVUPD(v.binary(b.VADDPD, sums[i*width+j], cell), cell)
						}
						b.ADDQ(stride, c)
					}
					aRows.skip(a, height)
				})
			}
			advance(width*v.bytes(), offset)
		})
	}
	finish()
}
