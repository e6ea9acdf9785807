package kalman

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
)

// hypothesis is a history of the modes, or several merged.
type hypothesis struct {
	combination int32
	parent      int32 // in the generation before, or the cluster of parents that was merged
	certain     int32 // the number of the step's readings that it gave no variance
	recent      int32 // its last few combinations, as one number
	logWeight   float64
}

// generation is a switching filter's mixture at one step, in order of combination.
type generation struct {
	items   []hypothesis
	beliefs []float64
	size    int  // of a belief
	steps   int  // since the start of the sequence
	pruned  bool // a possible history has been dropped
}

// newGenerations returns n generations, each with room for so many hypotheses.
func (l *stateSpace) newGenerations(n, room int) []generation {
	list, size := make([]generation, n), l.BeliefSize()
	items, cells := make([]hypothesis, n*room), make([]float64, n*room*size)
	for i := range list {
		list[i] = generation{items: items[i*room:][:0:room], beliefs: cells[i*room*size:][: 0 : room*size], size: size}
	}
	return list
}

func (g *generation) belief(i int) gauss.Belief { return g.beliefs[i*g.size:][:g.size] }

func (g *generation) reset(steps int, pruned bool) {
	g.items = g.items[:0]
	g.beliefs = g.beliefs[:0]
	g.steps = steps
	g.pruned = pruned
}

// spare returns the place for the belief of the next hypothesis, which accept then adds.
func (g *generation) spare() gauss.Belief {
	g.beliefs = slices.Grow(g.beliefs, g.size)
	return g.beliefs[len(g.beliefs):][:g.size]
}

func (g *generation) accept(h hypothesis) {
	g.items, g.beliefs = append(g.items, h), g.beliefs[:len(g.beliefs)+g.size]
}

func (g *generation) add(h hypothesis, belief gauss.Belief) {
	g.items, g.beliefs = append(g.items, h), append(g.beliefs, belief...)
}

// set copies other, or with nil begins a sequence.
func (g *generation) set(other *generation) {
	if other == nil {
		g.reset(0, false)
		clear(g.spare())
		g.accept(hypothesis{})
		return
	}
	g.reset(other.steps, other.pruned)
	g.items, g.beliefs = append(g.items, other.items...), append(g.beliefs, other.beliefs...)
}

// keepCertain drops the hypotheses that foretold fewer readings exactly than
// another did: beside a point mass, any density is nothing.
func (g *generation) keepCertain() {
	least, most := int32(math.MaxInt32), int32(0)
	for _, h := range g.items {
		least, most = min(least, h.certain), max(most, h.certain)
	}
	if least == most {
		return
	}
	all := *g
	g.reset(g.steps, g.pruned)
	for i, h := range all.items {
		if h.certain == most {
			g.add(h, all.belief(i))
		}
	}
}

// save lays out the steps, whether it is pruned, and each hypothesis's combination, weight and belief.
func (g *generation) save(state engine.State) engine.State {
	pruned := 0.0
	if g.pruned {
		pruned = 1
	}
	state = append(state, float64(g.steps), pruned)
	for i, h := range g.items {
		state = append(append(state, float64(h.combination), h.logWeight), g.belief(i)...)
	}
	return state
}

// restore undoes save.
func (l *stateSpace) restore(state engine.State) (*generation, error) {
	g, previous := &generation{size: l.BeliefSize()}, 0.0
	if len(state) <= 2 || (len(state)-2)%(2+g.size) != 0 {
		return nil, engine.ErrForeignState
	}
	g.reset(int(state[0]), state[1] != 0)
	for own := range slices.Chunk(state[2:], 2+g.size) {
		if !(own[0] >= previous && own[0] < float64(l.combinations)) {
			return nil, engine.ErrForeignState
		}
		previous = own[0]
		g.add(hypothesis{combination: int32(own[0]), logWeight: own[1]}, gauss.Belief(own[2:]))
	}
	return g, nil
}
