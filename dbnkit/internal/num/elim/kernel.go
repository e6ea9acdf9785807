package elim

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// axis is a variable with its stride in the two operands and the result: 0 where that table lacks it.
type axis struct {
	variable, size int
	stride         [3]int32
}

// The places in axis.stride.
const (
	inX = iota
	inY
	inResult
)

// axesOf splits the variables of a product into those that it keeps and those that it drops.
func axesOf(sizes []int, result, x, y []int) (kept, dropped []axis) {
	of := func(v int) axis {
		a := axis{variable: v, size: sizes[v]}
		for k, scope := range [][]int{x, y, result} {
			if i := slices.Index(scope, v); i >= 0 {
				a.stride[k] = 1
				for _, later := range scope[i+1:] {
					a.stride[k] *= int32(sizes[later])
				}
			}
		}
		return a
	}
	for _, v := range result {
		kept = append(kept, of(v))
	}
	for _, v := range union(x, y) {
		if !slices.Contains(result, v) {
			dropped = append(dropped, of(v))
		}
	}
	return kept, dropped
}

func cells(axes []axis) int {
	n := 1
	for _, a := range axes {
		n *= a.size
	}
	return n
}

// places lists the offsets of each combination of the axes, the last changing fastest.
func places(axes []axis) [][3]int32 {
	list := make([][3]int32, 1, cells(axes))
	for _, a := range slices.Backward(axes) {
		for i := range len(list) * (a.size - 1) {
			list = append(list, plus(list[i], a.stride))
		}
	}
	return list
}

func plus(a, b [3]int32) [3]int32 { return [3]int32{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }

// kernel computes one product. Its tables of offsets are in two levels, so that they stay small.
type kernel struct {
	simd.Contraction
	swap             bool       // the operands change places
	gather           [2][]int32 // if not nil, the operand is first copied into this order
	outer, moreTerms [][3]int32
}

// tiling is a way to run a product: the axes along which vectors lie, and the rest.
type tiling struct {
	form             simd.Form
	swap             bool
	run, rows, terms []axis
}

// mostGathered is the size of the largest operand that is copied into another order.
const mostGathered = 1 << 16

func newKernel(kept, dropped []axis, maxSum bool) *kernel {
	lone := func(a axis) bool { return a.size == 1 }
	kept = slices.DeleteFunc(slices.Clone(kept), lone)
	dropped = slices.DeleteFunc(slices.Clone(dropped), lone)
	best := tiling{form: simd.Paired, rows: kept, terms: dropped}
	least := best.cost()
	try := func(l tiling) {
		if cost := l.cost(); cost < least {
			best, least = l, cost
		}
	}
	for i := range len(kept) + 1 {
		for _, l := range []tiling{{form: simd.Scaled}, {form: simd.Scaled, swap: true}, {form: simd.Paired}} {
			l.rows, l.run, l.terms = kept[:i], kept[i:], dropped
			try(l)
		}
	}
	for i := 0; !maxSum && i < len(dropped); i++ {
		try(tiling{form: simd.Dotted, rows: kept, terms: dropped[:i], run: dropped[i:]})
	}
	return best.kernel()
}

// operands returns the places of the kernel's x and y.
func (l *tiling) operands() (x, y int) {
	if l.swap {
		return inY, inX
	}
	return inX, inY
}

// gathered returns the size of the copy in which an operand lies along the run, or 0 if it does already.
func (l *tiling) gathered(operand int) int {
	stride, lies := 1, true
	for _, a := range slices.Backward(l.run) {
		lies, stride = lies && int(a.stride[operand]) == stride, stride*a.size
	}
	if lies {
		return 0
	}
	for _, axes := range [][]axis{l.rows, l.terms} {
		for _, a := range axes {
			if a.stride[operand] != 0 {
				stride *= a.size
			}
		}
	}
	return stride
}

// tiled returns which of the rows share their y within a tile, and the tile's height.
func (l *tiling) tiled() (from, height int) {
	_, y := l.operands()
	group := 1
	for from = len(l.rows); l.form == simd.Scaled && from > 0 && group < 4; from-- {
		if a := l.rows[from-1]; a.stride[y] == 0 {
			group *= a.size
		}
	}
	tiles := (group + simd.MaxHeight - 1) / simd.MaxHeight
	return from, (group + tiles - 1) / tiles
}

// cost estimates cycles.
func (l *tiling) cost() float64 {
	x, y := l.operands()
	copied := l.gathered(y)
	if l.form != simd.Scaled {
		copied += l.gathered(x)
	} else if slices.ContainsFunc(l.run, func(a axis) bool { return a.stride[x] != 0 }) {
		return math.Inf(1)
	}
	if copied > mostGathered {
		return math.Inf(1)
	}
	_, height := l.tiled()
	run := cells(l.run)
	rows := float64(cells(l.rows))
	terms := float64(cells(l.terms))
	vectors, pairs := float64((run+7)/8), float64((run+15)/16)
	perRow := 6 + 8/float64(height) + vectors + terms*(vectors*(0.5+1/float64(height))+pairs/float64(height))
	if l.form != simd.Scaled {
		perRow += 0.5 * terms * vectors
	}
	return rows*perRow + 4*float64(copied)
}

func (l tiling) kernel() *kernel {
	k := &kernel{swap: l.swap, Contraction: simd.Contraction{Form: l.form, Run: cells(l.run)}}
	l.rows, l.terms = slices.Clone(l.rows), slices.Clone(l.terms)
	x, y := l.operands()
	k.gather[1] = l.reorder(y)
	if l.form != simd.Scaled {
		k.gather[0] = l.reorder(x)
	}
	from, height := l.tiled()
	var shared, others []axis
	for i, a := range l.rows {
		if i >= from && a.stride[y] == 0 {
			shared = append(shared, a)
		} else {
			others = append(others, a)
		}
	}
	group, rows := places(shared), [][3]int32(nil)
	k.outer, rows = twoLevels(others, len(group))
	k.Height, k.Tiles = height, make([]int32, 0, len(rows)*(len(group)+height-1)/height*(1+2*height))
	for _, row := range rows {
		for first := 0; first < len(group); first += height {
			k.Tiles = append(k.Tiles, row[y])
			for i := range height {
				at := plus(row, group[min(first+i, len(group)-1)])
				k.Tiles = append(k.Tiles, at[x], at[inResult])
			}
		}
	}
	// Few long runs at a time are what the processor reads ahead best.
	k.moreTerms, rows = twoLevels(l.terms, min(k.Run, 32))
	for _, term := range rows {
		k.Terms = append(k.Terms, term[x], term[y])
	}
	return k
}

// twoLevels splits axes so that the inner ones, times weight, have some hundreds of places.
func twoLevels(axes []axis, weight int) (outer, inner [][3]int32) {
	i := len(axes)
	for ; i > 0 && (i == len(axes) || weight*axes[i-1].size <= 512); i-- {
		weight *= axes[i-1].size
	}
	return places(axes[:i]), places(axes[i:])
}

// reorder returns the order of the copy in which an operand lies along the run,
// and gives the other axes their strides in it. It returns nil if no copy is needed.
func (l *tiling) reorder(operand int) []int32 {
	if l.gathered(operand) == 0 {
		return nil
	}
	order := l.run
	for _, axes := range [][]axis{l.terms, l.rows} {
		for i, a := range slices.Backward(axes) {
			if a.stride[operand] != 0 {
				axes[i].stride[operand], order = int32(cells(order)), append([]axis{a}, order...)
			}
		}
	}
	gather := make([]int32, cells(order))
	for i, place := range places(order) {
		gather[i] = place[operand]
	}
	return gather
}

func (k *kernel) apply(result, x, y []float64, maxSum bool, scratch *[2][]float64) {
	operands, ix, iy := [2][]float64{x, y}, inX, inY
	if k.swap {
		operands, ix, iy = [2][]float64{y, x}, inY, inX
	}
	for i, order := range k.gather {
		if order != nil {
			source, copied := operands[i], simd.Resize(scratch[i], len(order))
			for j, from := range order {
				copied[j] = source[from]
			}
			operands[i], scratch[i] = copied, copied
		}
	}
	for _, row := range k.outer {
		for i, term := range k.moreTerms {
			c := result[row[inResult]:]
			x := operands[0][row[ix]+term[ix]:]
			y := operands[1][row[iy]+term[iy]:]
			if maxSum {
				k.MaxSum(c, x, y, i > 0)
			} else {
				k.SumProduct(c, x, y, i > 0)
			}
		}
	}
}
