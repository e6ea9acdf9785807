package elim

import (
	"slices"
	"sync"
)

// Want says what a program computes.
type Want struct {
	Output bool
	// Adjoints lists inputs. The adjoint of an input is the derivative by it of
	// the sum of the output times the seed.
	Adjoints []int
	// Trace keeps the tables that Machine.Trace reads.
	Trace bool
	// Max prepares for mode Max, where other programs serve Plain and Logs.
	Max bool
}

// Program is a list of products. Goroutines may share it.
type Program struct {
	sizes    []int
	steps    []step
	lengths  []int // of each table, 0 if unused
	offsets  []int // of each table in a machine's memory, or -1 for the caller's tables
	memory   int
	one      int
	root     int
	adjoints int // the adjoint of table i is table adjoints+i
}

// step sets one table to the product of two.
type step struct {
	result, x, y  int
	scopes        [3][]int
	sum           bool
	kernel        *kernel
	kept, dropped []axis
	terms         func() [][3]int32
}

// Program returns the products that lead to what is wanted. No table of the plan may be larger than MaxCells.
func (p *Plan) Program(want Want) *Program {
	n := len(p.tables)
	g := &Program{sizes: p.Sizes, one: p.one(), root: p.root, adjoints: n, lengths: make([]int, 2*n)}
	var forwards, backwards []step
	add := func(list *[]step, result, x, y int, sum bool) {
		*list = append(*list, step{result: result, x: x, y: y, sum: sum, scopes: [3][]int{p.tables[x%n].scope, p.tables[y%n].scope, p.tables[result%n].scope}})
	}
	p.walk(p.root, func(i int) {
		t := &p.tables[i]
		add(&forwards, i, t.x, t.y, t.sum)
		add(&backwards, n+t.x, n+i, t.y, false)
		add(&backwards, n+t.y, n+i, t.x, false)
	})
	slices.Reverse(backwards)
	needed := make([]bool, 2*n)
	needed[p.root] = want.Output || want.Trace
	for _, i := range want.Adjoints {
		needed[n+i] = true
	}
	for _, s := range slices.Backward(append(forwards, backwards...)) {
		if needed[s.result] {
			needed[s.x], needed[s.y], g.steps = true, true, append(g.steps, s)
		}
	}
	slices.Reverse(g.steps)
	g.finish(want, func(i int) bool { return i%n < p.one() || i%n == p.root })
	return g
}

// NewMarginals returns the program that sums the product of two tables, inputs 0
// and 1, to each of their axes: the marginal of axis i is bound as adjoint i. By
// halving the axes it reads the tables only twice. With alone, there is no input 1.
func NewMarginals(sizes []int, alone bool) *Program {
	const one = 2
	g := &Program{sizes: sizes, one: one, adjoints: one + 1, lengths: make([]int, one+1+len(sizes))}
	var halve func(x, y int, scope []int)
	halve = func(x, y int, scope []int) {
		for half := range slices.Chunk(scope, (len(scope)+1)/2) {
			s := step{result: g.adjoints + half[0], x: x, y: y, scopes: [3][]int{scope, scope, half}}
			if y == one {
				s.scopes[inY] = nil
			}
			if len(half) > 1 {
				s.result, g.lengths = len(g.lengths), append(g.lengths, 0)
			}
			g.steps = append(g.steps, s)
			if len(half) > 1 {
				halve(s.result, one, half)
			}
		}
	}
	all, second := make([]int, len(sizes)), 1
	for i := range all {
		all[i] = i
	}
	if alone {
		second = one
	}
	halve(0, second, all)
	g.finish(Want{}, func(i int) bool { return i != one && i < g.adjoints+len(sizes) })
	return g
}

// finish makes the kernels and lays out the memory, in which a table that has
// been read for the last time gives its place to the next of its size.
func (g *Program) finish(want Want, callers func(table int) bool) {
	lastRead := make([]int, len(g.lengths))
	shape := Problem{Sizes: g.sizes}
	for i := range g.steps {
		s := &g.steps[i]
		s.kept, s.dropped = axesOf(g.sizes, s.scopes[inResult], s.scopes[inX], s.scopes[inY])
		s.kernel, s.terms = newKernel(s.kept, s.dropped, want.Max && !s.sum), sync.OnceValue(func() [][3]int32 { return places(s.dropped) })
		lastRead[s.x], lastRead[s.y] = i, i
		for k, table := range []int{s.x, s.y, s.result} {
			g.lengths[table] = int(shape.size(s.scopes[k]))
		}
	}
	g.offsets = slices.Repeat([]int{-1}, len(g.lengths))
	free := map[int][]int{}
	for i, s := range g.steps {
		length := g.lengths[s.result]
		if spare := free[length]; !callers(s.result) && len(spare) > 0 {
			g.offsets[s.result], free[length] = spare[len(spare)-1], spare[:len(spare)-1]
		} else if !callers(s.result) {
			g.offsets[s.result], g.memory = g.memory, g.memory+(length+7)&^7
		}
		for _, table := range []int{s.x, s.y} {
			if g.offsets[table] >= 0 && lastRead[table] == i && !want.Trace {
				free[g.lengths[table]] = append(free[g.lengths[table]], g.offsets[table])
			}
		}
	}
}
