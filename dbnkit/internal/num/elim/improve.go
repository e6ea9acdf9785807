package elim

import "slices"

// cost estimates the nanoseconds of one product: a start, the arithmetic, and the memory.
func (p *Plan) cost(result, x, y []int) float64 {
	terms := p.size(x)
	for _, v := range y {
		if !slices.Contains(x, v) {
			terms *= float64(p.Sizes[v])
		}
	}
	return 20 + 0.1*terms + 0.2*(p.size(result)+p.size(x)+p.size(y))
}

// rotate turns (a·b)·c into a·(b·c) wherever that is cheaper, which above all
// joins small tables before they meet a large one. It reports whether it changed anything.
func (p *Plan) rotate(i int) (changed bool) {
	if i <= p.one() {
		return false
	}
	t := &p.tables[i]
	changed = p.rotate(t.x)
	changed = p.rotate(t.y) || changed
	for _, pair := range [][2]int{{t.x, t.y}, {t.y, t.x}} {
		inner, c := &p.tables[pair[0]], p.tables[pair[1]].scope
		if pair[0] <= p.one() {
			continue
		}
		now := p.cost(t.scope, inner.scope, c) + p.cost(inner.scope, p.tables[inner.x].scope, p.tables[inner.y].scope)
		for _, operands := range [][2]int{{inner.x, inner.y}, {inner.y, inner.x}} {
			a, b := p.tables[operands[0]].scope, p.tables[operands[1]].scope
			joined := slices.DeleteFunc(union(b, c), func(v int) bool { return !slices.Contains(a, v) && !slices.Contains(t.scope, v) })
			if p.cost(joined, b, c)+p.cost(t.scope, a, joined) < 0.95*now {
				*inner = table{scope: joined, size: p.size(joined), x: operands[1], y: pair[1]}
				t.x, t.y = operands[0], pair[0]
				return true
			}
		}
	}
	return changed
}

// skipCopies has a product read a table itself where it would read that table times 1.
func (p *Plan) skipCopies(i int) {
	for _, operand := range []*int{&p.tables[i].x, &p.tables[i].y} {
		if t := &p.tables[*operand]; *operand > p.one() && (t.x == p.one() || t.y == p.one()) {
			if source := t.x + t.y - p.one(); len(p.tables[source].scope) == len(t.scope) {
				*operand = source
			}
		}
	}
}
