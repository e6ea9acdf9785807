package approx

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/logspace"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// joinEntangled puts nodes in one block where zeros make what is possible for one
// depend on the state of another. Apart, neither could move without the other. Every
// block then has its own set of possible paths, whatever the rest do.
func (c *chains) joinEntangled() error {
	reader := c.NewReader()
	var rows []float64
	for _, t := range c.terms {
		if positive(c.Net.Families[t.Family].CPD) || len(axes(t.Factor, c.clusters)) < 2 {
			continue
		}
		var seen []bool // the last pattern of zeros
		inspect := func(logs []float64) {
			if slices.Contains(logs, logspace.Zero) && !slices.EqualFunc(logs, seen, func(x float64, zero bool) bool { return (x == logspace.Zero) == zero }) {
				seen = seen[:0]
				for _, x := range logs {
					seen = append(seen, x == logspace.Zero)
				}
				c.joinAcross(t, seen)
			}
		}
		if t.constant != nil {
			inspect(t.constant)
			continue
		}
		piece := max(1, 1<<14/t.Stride)
		for sequence, start := range c.Data.Bounds[:c.Data.Sequences()] {
			for first, end := t.span(c.Data.Bounds[sequence+1] - start); first < end; first += piece {
				rows = simd.Resize(rows, min(piece, end-first)*t.Stride)
				if err := reader.Logs(rows, t.Factor, start+first, start+min(end, first+piece)); err != nil {
					return err
				}
				for row := range slices.Chunk(rows, t.Stride) {
					inspect(row[:t.Cells])
				}
			}
		}
		if err := c.Task.Err(); err != nil {
			return err
		}
	}
	return nil
}

// positive reports whether a distribution is known to make nothing impossible, which saves reading the data.
func positive(d cpd.CPD) bool {
	switch d := d.(type) {
	case cpd.Tabular:
		return positive(d.AsTable())
	case *cpd.Table:
		return len(d.Prob) == d.Cases*len(d.States)
	case *cpd.Gaussian, *cpd.Mixture:
		return true
	}
	return false
}

// joinAcross joins the clusters whose possible cells in a table depend on the others'.
func (c *chains) joinAcross(t *term, zeros []bool) {
	groups := axes(t.Factor, c.clusters)
	var entangled []int
	for i, group := range groups {
		own := offsets(t.Factor, group)
		var allowed []bool
		for _, rest := range offsets(t.Factor, slices.Concat(slices.Concat(groups[:i]...), slices.Concat(groups[i+1:]...))) {
			pattern := make([]bool, len(own))
			for j, offset := range own {
				pattern[j] = !zeros[rest+offset]
			}
			if !slices.Contains(pattern, true) {
				continue
			}
			if allowed != nil && !slices.Equal(pattern, allowed) {
				entangled = append(entangled, t.Scope[group[0]].Variable)
				break
			}
			allowed = pattern
		}
	}
	for _, node := range entangled {
		c.clusters.Join(entangled[0], node)
	}
}

// joinStatic puts a static node in the block of its neighbours, while that stays small.
// A whole path of theirs all but decides its state, so on its own it seldom moves.
func (c *chains) joinStatic() {
	const mostCells = 256
	for _, t := range c.terms {
		for _, static := range t.Scope {
			if !c.Net.Variables[static.Variable].Static || t.silent() {
				continue
			}
			for _, other := range t.Scope {
				a, b := c.clusters.Of(static.Variable), c.clusters.Of(other.Variable)
				if a == b {
					continue
				}
				if size, order := c.measure(func(node int) bool { return c.clusters.Of(node) == a || c.clusters.Of(node) == b }); math.Pow(size, float64(order+1)) <= mostCells {
					c.clusters.Join(a, b)
				}
			}
		}
	}
}
