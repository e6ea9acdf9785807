package junction

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/chain"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/markov"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// joint runs a part as one Markov chain over the combinations of its unknowns.
// That needs unknowns whose distributions are the same tables from the second step
// on, with no lag past 1, and evidence that bears on the unknowns of its own step.
type joint struct {
	*part
	nodes, sizes  []int // in declared order
	size, stride  int
	entries       int // at most, in the matrix
	windowSteps   int
	markov        func() *markov.Chain // also fills the fields below
	opening, next *factor.Slice

	// cells gives each factor's cell for each joint state, and before adds that of the step before.
	cells, before map[*factor.Factor][]int32
	stateOf       [][]int32 // of each node in each joint state
	from, to      []int32   // of each entry
	probs         []float64
}

// newJoint returns nil unless the part is such a chain, and cheaper as one.
func newJoint(p *part) *joint {
	if !p.Steady() || p.Memoryless() {
		return nil
	}
	j := &joint{part: p, opening: p.At(0, 0), next: p.At(0, 1)}
	if p.stages[j.next] == nil {
		return nil
	}
	j.nodes = slices.Sorted(slices.Values(j.opening.Unknown))
	size, varying := 1.0, 0.0
	for _, node := range j.nodes {
		j.sizes = append(j.sizes, p.Size(factor.Var{Variable: node}))
		size *= float64(j.sizes[len(j.sizes)-1])
	}
	const mostEntries = 1 << 23
	for slice := range p.stages {
		if size > mostEntries || slices.ContainsFunc(slice.Factors, func(f *factor.Factor) bool { return !j.allows(slice, f) }) {
			return nil
		}
	}
	if slices.ContainsFunc(j.next.Factors, func(f *factor.Factor) bool { return f.Copy && float64(f.Cells) > p.cost }) && !p.forced.joint {
		return nil // even reading that table would cost more
	}
	entries := size
	for _, slice := range []*factor.Slice{j.opening, j.next} {
		least := 1.0
		for _, node := range slice.Unknown {
			_, _, positive := simd.Survey(slice.Factors[slice.Own(node)].Constant())
			least *= positive
		}
		if least < 0x1p-1000 {
			return nil // an entry of the matrix might underflow
		}
	}
	for _, f := range j.next.Factors {
		if f.Kind == factor.Conditional {
			entries *= float64(fullestRow(f))
		} else if f.Constant == nil {
			varying++
		}
	}
	stepCost := min(size*size/16, entries/2) + size*(1+varying)/2 + varying*10
	cost := entries*(30+2*float64(len(j.nodes))) + stepCost*float64(p.Data.Steps())
	if entries > mostEntries || cost > p.cost && !p.forced.joint {
		return nil
	}
	j.size, j.stride, j.entries = int(size), simd.Pad(int(size)), int(entries)
	j.windowSteps = chain.WindowSteps(j.Job, j.size)
	j.markov = sync.OnceValue(j.newMarkov)
	return j
}

func (j *joint) allows(slice *factor.Slice, f *factor.Factor) bool {
	reach := 0
	if f.Kind == factor.Conditional {
		reach = 1
		if f.Constant == nil || slice != j.opening && f.Family != j.next.Factors[j.next.Own(f.Node)].Family {
			return false
		}
	}
	return !slices.ContainsFunc(f.Scope, func(v factor.Var) bool { return v.Lag > reach })
}

// fullestRow returns the most states that a distribution allows in one case.
func fullestRow(f *factor.Factor) (most int) {
	for row := range slices.Chunk(f.Constant(), f.Sizes[len(f.Sizes)-1]) {
		most = max(most, floats.Count(func(p float64) bool { return p > 0 }, row))
	}
	return most
}

// project lists, for each joint state, what its variables of one lag add to the cell of a table.
func (j *joint) project(scope []factor.Var, lag int) []int32 {
	weights, weight := make([]int32, len(j.nodes)), int32(1)
	for _, v := range slices.Backward(scope) {
		if v.Lag == lag {
			weights[slices.Index(j.nodes, v.Variable)] = weight
		}
		weight *= int32(j.Size(v))
	}
	return factor.Offsets(j.sizes, weights)
}

func (j *joint) newMarkov() *markov.Chain {
	j.cells = map[*factor.Factor][]int32{}
	j.before = map[*factor.Factor][]int32{}
	j.stateOf = nil
	for slice := range j.stages {
		for _, f := range slice.Factors {
			j.cells[f] = j.project(f.Scope, 0)
			if f.Kind == factor.Conditional {
				j.before[f] = j.project(f.Scope, 1)
			}
		}
	}
	for _, node := range j.nodes {
		j.stateOf = append(j.stateOf, j.project([]factor.Var{{Variable: node}}, 0))
	}
	prior := make([]float64, j.size)
	j.successors(j.opening)(0, func(to int32, p float64) { prior[to] = p })
	starts := make([]int32, 1, j.size+1)
	j.from = make([]int32, 0, j.entries)
	j.to = make([]int32, 0, j.entries)
	j.probs = make([]float64, 0, j.entries)
	successors := j.successors(j.next)
	for from := range int32(j.size) {
		successors(from, func(to int32, p float64) {
			j.from = append(j.from, from)
			j.to = append(j.to, to)
			j.probs = append(j.probs, p)
		})
		starts = append(starts, int32(len(j.probs)))
	}
	return markov.NewChain(prior, markov.NewTransition(starts, j.to, j.probs), nil, j.windowSteps)
}

// successors returns a function that visits the joint states that can follow one.
func (j *joint) successors(slice *factor.Slice) func(from int32, visit func(to int32, p float64)) {
	type link struct {
		table         []float64
		cells, before []int32
		states        int
		weight        int32
	}
	var links []link
	for _, node := range slice.Unknown {
		f, i := slice.Factors[slice.Own(node)], slices.Index(j.nodes, node)
		l := link{f.Constant(), j.cells[f], j.before[f], j.sizes[i], 1}
		for _, size := range j.sizes[i+1:] {
			l.weight *= int32(size)
		}
		links = append(links, l)
	}
	return func(from int32, visit func(int32, float64)) {
		var descend func(links []link, to int32, p float64)
		descend = func(links []link, to int32, p float64) {
			if len(links) == 0 {
				visit(to, p)
				return
			}
			l := &links[0]
			for state, q := range l.table[l.before[from]+l.cells[to]:][:l.states] {
				if q > 0 {
					descend(links[1:], to+int32(state)*l.weight, p*q)
				}
			}
		}
		descend(links, 0, 1)
	}
}

// SetPath implements chain.Model.
func (j *joint) SetPath(path engine.Path, first int, states []int32) {
	for i, node := range j.nodes {
		for t, state := range states {
			path[node].States[first+t] = j.stateOf[i][state]
		}
	}
}
