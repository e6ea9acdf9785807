package approx

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/partition"
	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// mostSiteCells limits a block's table at one step.
const mostSiteCells = 1 << 20

// block is some nodes over a whole sequence, taken as one Markov chain. Its site at
// a step is a table over its joint states at that step and at the order steps before,
// the newest fastest. Before the first step it is in state 0.
type block struct {
	nodes       []int
	size, order int
	cells       int // of a site
	stride      int
	views       []*view
	parts       []*part
}

// view is some of the variables of a block's sites.
type view struct {
	id        int
	variables []factor.Var
	cells     int
	index     []int32 // the view's cell for each of the site's
}

// term is a factor, over the positions in a sequence that have it.
type term struct {
	*factor.Factor
	id       int
	position int
	steady   bool // it serves all later positions too
	constant []float64
	parts    []*part
}

// part is the variables that a term has in one block. They are a view of the site lag steps before the term's.
type part struct {
	*term
	view    *view
	lag     int
	offsets []int32 // what each of the view's cells adds to the factor's cell
	others  []*part
	rest    []int32 // the same for each combination of the others' cells, the last fastest
}

// span returns the positions of a term in a sequence of the given length.
func (t *term) span(steps int) (first, end int) {
	if t.steady {
		return min(t.position, steps), steps
	}
	return min(t.position, steps), min(t.position+1, steps)
}

// silent reports whether the factor is all ones, and is there only to be reported.
func (t *term) silent() bool { return t.Kind == factor.Emission && t.constant != nil }

// chains is a factor graph cut into blocks.
type chains struct {
	base
	clusters partition.Classes
	blocks   []*block
	terms    []*term
	views    []*view
	alone    map[int]*view // the view of each unknown node at lag 0
}

func newChains(b base) (c *chains, err error) {
	job := b.Job
	c = &chains{base: b, alone: map[int]*view{}}
	if c.clusters, err = givenClusters(job); err != nil {
		return nil, err
	}
	all := b.slices()
	for position, s := range all {
		for _, f := range s.Factors {
			c.terms = append(c.terms, &term{Factor: f, id: len(c.terms), position: position, steady: position == len(all)-1, constant: constantLogs(f)})
		}
	}
	if err := c.joinEntangled(); err != nil {
		return nil, err
	}
	if job.Clusters == nil {
		joinTight(c.clusters, c.Net)
		c.joinStatic()
	}
	blockOf := map[int]*block{}
	for _, nodes := range groupBy(slices.Sorted(slices.Values(all[0].Unknown)), c.clusters.Of) {
		if blockOf[c.clusters.Of(nodes[0])], err = c.addBlock(nodes); err != nil {
			return nil, err
		}
	}
	for _, t := range c.terms {
		c.split(t, blockOf)
	}
	return c, nil
}

// measure returns the number of joint states of the unknown nodes that a test picks, and their order.
func (c *chains) measure(picks func(node int) bool) (size float64, order int) {
	size = 1
	for _, t := range c.terms {
		if t.position == 0 && t.Kind == factor.Conditional && picks(t.Node) {
			size *= float64(last(t.Sizes))
		}
		newest, oldest := math.MaxInt, 0
		for _, v := range t.Scope {
			if picks(v.Variable) {
				newest, oldest = min(newest, v.Lag), max(oldest, v.Lag)
			}
		}
		order = max(order, oldest-newest)
	}
	return size, order
}

func (c *chains) addBlock(nodes []int) (*block, error) {
	size, order := c.measure(func(node int) bool { return c.clusters.Of(node) == c.clusters.Of(nodes[0]) })
	cells := math.Pow(size, float64(order+1))
	if cells > mostSiteCells {
		var names []string
		for _, node := range nodes {
			names = append(names, c.Net.Variables[node].Name)
		}
		why := ""
		if len(nodes) > 1 {
			why = " (nodes form one chain if Clusters says so, or if zeros in a table tie their states together)"
		}
		return nil, engine.Unsuited("the chain of %s has %.3g combinations of states at a step, and the limit is %d%s", phrase.List(names), cells, mostSiteCells, why)
	}
	b := &block{nodes: nodes, size: int(size), order: order, cells: int(cells), stride: simd.Pad(int(cells))}
	for _, node := range nodes {
		c.alone[node] = c.view(b, []factor.Var{{Variable: node}})
	}
	c.blocks = append(c.blocks, b)
	return b, nil
}

func (c *chains) view(b *block, variables []factor.Var) *view {
	if i := slices.IndexFunc(b.views, func(v *view) bool { return slices.Equal(v.variables, variables) }); i >= 0 {
		return b.views[i]
	}
	var site, sizes []int
	v, subset := &view{id: len(c.views), variables: variables, cells: 1}, make([]int, len(variables))
	for lag := b.order; lag >= 0; lag-- {
		for _, node := range b.nodes {
			if i := slices.Index(variables, factor.Var{Variable: node, Lag: lag}); i >= 0 {
				subset[i], v.cells = len(site), v.cells*c.Size(variables[i])
			}
			site, sizes = append(site, len(site)), append(sizes, c.Size(factor.Var{Variable: node}))
		}
	}
	v.index = indexInto(site, subset, sizes)
	b.views, c.views = append(b.views, v), append(c.views, v)
	return v
}

// axes groups the places in a factor's scope by the cluster of their nodes.
func axes(f *factor.Factor, clusters partition.Classes) [][]int {
	all := make([]int, len(f.Scope))
	for i := range all {
		all[i] = i
	}
	return groupBy(all, func(axis int) int { return clusters.Of(f.Scope[axis].Variable) })
}

// offsets lists what each combination of some of a factor's variables adds to its cell.
func offsets(f *factor.Factor, axes []int) []int32 {
	var sizes []int
	var weights []int32
	for _, axis := range axes {
		weight := 1
		for _, size := range f.Sizes[axis+1:] {
			weight *= size
		}
		sizes, weights = append(sizes, f.Sizes[axis]), append(weights, int32(weight))
	}
	return factor.Offsets(sizes, weights)
}

// split gives a term its part in each block.
func (c *chains) split(t *term, blockOf map[int]*block) {
	groups := axes(t.Factor, c.clusters)
	for i, group := range groups {
		p := &part{term: t, lag: math.MaxInt, offsets: offsets(t.Factor, group), rest: offsets(t.Factor, slices.Concat(slices.Concat(groups[:i]...), slices.Concat(groups[i+1:]...)))}
		for _, axis := range group {
			p.lag = min(p.lag, t.Scope[axis].Lag)
		}
		var variables []factor.Var
		for _, axis := range group {
			variables = append(variables, factor.Var{Variable: t.Scope[axis].Variable, Lag: t.Scope[axis].Lag - p.lag})
		}
		b := blockOf[c.clusters.Of(variables[0].Variable)]
		p.view, t.parts = c.view(b, variables), append(t.parts, p)
		if !t.silent() {
			b.parts = append(b.parts, p)
		}
	}
	for i, p := range t.parts {
		p.others = slices.Concat(t.parts[:i], t.parts[i+1:])
	}
}

// numbers counts what is kept for each step: by the steady terms, by the views, and by the largest site.
func (c *chains) numbers() (terms, views, site int) {
	for _, t := range c.terms {
		if t.steady && t.constant == nil {
			terms += t.Stride
		}
	}
	for _, v := range c.views {
		views += v.cells
	}
	for _, b := range c.blocks {
		site = max(site, b.stride)
	}
	return terms, views, site
}
