// Package elim sums variables out of a product of tables.
//
// A [Plan] is a tree of products of two tables, each of which drops the variables
// that no other table has. It is chosen once, from the shapes alone. A [Program]
// runs the tree forwards for the result, and backwards for the result's derivative
// by any input, its adjoint. An input times its adjoint is the unnormalised
// posterior over that input's variables, so one pass each way does the work of a
// junction tree, and nothing is ever divided.
package elim

import (
	"cmp"
	"math"
	"slices"
)

// Problem is the shape of a sum of products. Variables are numbered from 0, and
// a table's last variable changes fastest.
type Problem struct {
	// Sizes has the number of each variable's states. Tables on the way keep their
	// variables in this order, so give a variable that replaces another the next number.
	Sizes  []int
	Inputs [][]int
	Output []int
	// Summed, if not nil, marks the variables that mode Max sums over, before it maximises over the rest.
	Summed []bool
}

// Plan is an order of work. Making one allocates no table.
type Plan struct {
	Problem
	// Cost estimates the nanoseconds of a pass forwards.
	Cost float64
	// Cells is the size of all the tables on the way, and Widest that of the largest.
	Cells, Widest float64

	// The inputs, a table that is the number 1, and then the products.
	tables []table
	root   int
}

type table struct {
	scope []int
	size  float64
	x, y  int  // the operands of a product
	sum   bool // it drops Summed variables
}

const (
	// MaxCells is the size of the largest table that a Program can have.
	MaxCells = 1 << 30
	// hopeless is the size of table at which planning stops.
	hopeless = 1e18
	// worthSearching is the cost from which more orders are tried.
	worthSearching = 5e4
)

// NewPlan searches for a cheap order.
func NewPlan(problem Problem) *Plan {
	best := eliminate(problem, (*planner).bucketSize)
	for _, score := range []func(*planner, int) float64{(*planner).fill, (*planner).growth} {
		if best.Cost < worthSearching {
			break
		}
		if other := eliminate(problem, score); other.Cost < best.Cost {
			best = other
		}
	}
	return best
}

func (p *Problem) size(scope []int) float64 {
	size := 1.0
	for _, v := range scope {
		size *= float64(p.Sizes[v])
	}
	return size
}

func (p *Plan) one() int { return len(p.Inputs) }

// planner runs variable elimination on shapes.
type planner struct {
	*Plan
	holders [][]int // the live tables that have each variable
	live    []bool
	kept    []bool // the variables of the output
	stale   []bool // the variables whose score has changed
}

func eliminate(problem Problem, score func(*planner, int) float64) *Plan {
	n := len(problem.Sizes)
	p := &planner{Plan: &Plan{Problem: problem}, holders: make([][]int, n), kept: make([]bool, n), stale: make([]bool, n)}
	for _, v := range problem.Output {
		p.kept[v] = true
	}
	for _, scope := range problem.Inputs {
		p.add(table{scope: scope})
	}
	p.live[p.add(table{})] = false
	for _, i := range p.bySize(p.living()) {
		if host := p.host(i); host >= 0 {
			p.multiply(host, i, -1)
		}
	}
	scores := make([]float64, n)
	for v := p.next(scores, score); v >= 0; v = p.next(scores, score) {
		p.absorb(p.combine(slices.Clone(p.holders[v]), v))
		if p.Widest > hopeless {
			p.Cost, p.Cells = p.Widest, p.Widest
			return p.Plan
		}
	}
	p.root = p.combine(p.living(), -1)
	if p.Summed == nil && p.Widest < 4096*MaxCells {
		for p.rotate(p.root) {
		}
	}
	p.walk(p.root, p.skipCopies)
	p.tables[p.root].scope, p.tables[p.root].size = problem.Output, p.size(problem.Output)
	p.Widest = 0
	p.walk(p.root, func(i int) {
		t := &p.tables[i]
		p.Cost = p.Cost + p.cost(t.scope, p.tables[t.x].scope, p.tables[t.y].scope)
		p.Cells = p.Cells + t.size
		p.Widest = max(p.Widest, t.size)
	})
	return p.Plan
}

// walk visits the products under a table, operands first.
func (p *Plan) walk(i int, visit func(i int)) {
	if i > p.one() {
		p.walk(p.tables[i].x, visit)
		p.walk(p.tables[i].y, visit)
		visit(i)
	}
}

func (p *planner) add(t table) int {
	t.size = p.size(t.scope)
	p.tables = append(p.tables, t)
	p.live = append(p.live, true)
	p.Widest = max(p.Widest, t.size)
	for _, v := range t.scope {
		p.holders[v], p.stale[v] = append(p.holders[v], len(p.tables)-1), true
	}
	return len(p.tables) - 1
}

func (p *planner) living() []int {
	var list []int
	for i, live := range p.live {
		if live {
			list = append(list, i)
		}
	}
	return list
}

func (p *planner) bySize(list []int) []int {
	slices.SortStableFunc(list, func(a, b int) int { return cmp.Compare(p.tables[a].size, p.tables[b].size) })
	return list
}

// host returns the smallest other table that has all of a live table's variables, or -1.
func (p *planner) host(i int) int {
	host := -1
	if scope := p.tables[i].scope; p.live[i] && len(scope) > 0 {
		for _, j := range p.holders[scope[0]] {
			if j != i && within(scope, p.tables[j].scope) && (host < 0 || p.tables[j].size < p.tables[host].size) {
				host = j
			}
		}
	}
	return host
}

// absorb multiplies a table by every other that adds no variable to it.
func (p *planner) absorb(i int) {
	for _, v := range p.tables[i].scope {
		for _, j := range slices.Clone(p.holders[v]) {
			if j != i && p.live[j] && within(p.tables[j].scope, p.tables[i].scope) {
				i = p.multiply(i, j, -1)
			}
		}
	}
}

// next returns the variable to eliminate, or -1.
func (p *planner) next(scores []float64, score func(*planner, int) float64) int {
	best := -1
	for v, holders := range p.holders {
		if len(holders) == 0 || p.kept[v] {
			continue
		}
		if p.stale[v] {
			scores[v], p.stale[v] = score(p, v), false
		}
		if best < 0 || p.summed(v) && !p.summed(best) || p.summed(v) == p.summed(best) && scores[v] < scores[best] {
			best = v
		}
	}
	return best
}

func (p *Problem) summed(v int) bool { return p.Summed != nil && p.Summed[v] }

// combine multiplies tables, the smallest first, and drops variable v.
func (p *planner) combine(list []int, v int) int {
	for list = p.bySize(list); len(list) < 2; {
		list = append(list, p.one())
	}
	product := list[0]
	for _, i := range list[1:] {
		product = p.multiply(i, product, v)
	}
	return product
}

// multiply drops the variables that no other table has. Where sums must come
// before maxima, it drops only the variable whose turn it is.
func (p *planner) multiply(x, y, turn int) int {
	p.live[x], p.live[y] = false, false
	t := table{x: x, y: y, sum: turn >= 0 && p.summed(turn)}
	for _, v := range union(p.tables[x].scope, p.tables[y].scope) {
		p.holders[v] = slices.DeleteFunc(p.holders[v], func(i int) bool { return i == x || i == y })
		if len(p.holders[v]) > 0 || p.kept[v] || p.Summed != nil && v != turn {
			t.scope = append(t.scope, v)
		}
	}
	return p.add(t)
}

func (p *planner) neighbours(v int) []int {
	var all []int
	for _, i := range p.holders[v] {
		all = append(all, p.tables[i].scope...)
	}
	return union(all, nil)
}

func (p *planner) bucketSize(v int) float64 { return p.size(p.neighbours(v)) }

// growth is how much larger the live tables get.
func (p *planner) growth(v int) float64 {
	growth := p.bucketSize(v) / float64(p.Sizes[v])
	for _, i := range p.holders[v] {
		growth -= p.tables[i].size
	}
	return growth
}

// fill weighs the pairs of variables that come to share a table.
func (p *planner) fill(v int) float64 {
	around, fill := p.neighbours(v), 0.0
	if size := p.size(around); size > hopeless {
		return size
	}
	for _, a := range around {
		for _, b := range around {
			if a < b && !slices.ContainsFunc(p.holders[a], func(i int) bool { return slices.Contains(p.tables[i].scope, b) }) {
				fill += float64(p.Sizes[a] * p.Sizes[b])
			}
		}
	}
	return fill + math.Log(p.size(around))/100
}

// union returns the variables of two scopes, sorted.
func union(a, b []int) []int {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

func within(a, b []int) bool {
	return !slices.ContainsFunc(a, func(v int) bool { return !slices.Contains(b, v) })
}
