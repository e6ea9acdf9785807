package kalman

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// edge leads to a combination of the modes from the one a step before. Its weight
// includes the evidence on the modes.
type edge struct {
	source    int
	logWeight float64
}

// regimes is the Markov chain over the combinations of the modes. It serves one goroutine.
type regimes struct {
	*emissions
	incoming [][]edge // by target
	// lasting is the class of slices that incoming serves at any step without evidence, or -1.
	lasting int
	order   []*network.Family // of the modes, parents first
	probs   [][]float64       // for each of order
	counts  [][]float64       // for each mode: by state, the weight of each case
	certain [1]int32
}

func (l *stateSpace) newRegimes() *regimes {
	return &regimes{emissions: l.newEmissions(), incoming: make([][]edge, l.combinations), lasting: -1,
		probs: make([][]float64, len(l.modes)), counts: make([][]float64, len(l.modes))}
}

func (r *regimes) seen(node, step int) (state int32, soft []float64) {
	series := &r.Data.Series[node]
	all := cpd.Batch{States: series.States, Soft: series.Soft}
	return all.State(step), all.SoftRow(step, len(r.Net.Variables[node].States))
}

// connect finds the edges into a step, and weighs its emitters.
func (r *regimes) connect(step, slice int) error {
	if err := r.weigh(step, slice); err != nil {
		return err
	}
	class := min(slice, r.Net.MaxLag)
	for _, node := range r.modes {
		f := r.familyAt(node, slice)
		known := slices.ContainsFunc(f.Parents, func(p network.Parent) bool { return r.places[p.Variable].role != mode })
		if state, soft := r.seen(node, step); known || state >= 0 || soft != nil {
			class = -1
		}
	}
	if class < 0 || class != r.lasting {
		r.build(len(r.modes))
		r.lasting = class
	}
	return nil
}

// build lists the edges, heeding the evidence on the first so many modes.
func (r *regimes) build(heeded int) {
	r.order, r.lasting = r.order[:0], -1
	for _, node := range r.Net.Order(r.slice) {
		if r.places[node].role == mode {
			r.order = append(r.order, r.familyAt(node, r.slice))
		}
	}
	for target := range r.incoming {
		r.incoming[target] = r.incoming[target][:0]
	}
	for source := range r.combinations {
		aged := 0
		for _, node := range r.modes {
			for lag, value := 1, r.places[node].first; lag < r.places[node].depth; lag++ {
				value *= len(r.Net.Variables[node].States)
				aged += value * r.digit(source, node, lag-1)
			}
		}
		r.branch(0, heeded, source, aged, 0)
	}
}

// branch tries each state of the i-th mode, after target has those of the ones before it.
func (r *regimes) branch(i, heeded, source, target int, logWeight float64) {
	if i == len(r.order) {
		r.incoming[target] = append(r.incoming[target], edge{source, logWeight})
		return
	}
	f := r.order[i]
	r.probs[i] = simd.Resize(r.probs[i], len(f.Shape.States))
	f.CPD.(cpd.Discrete).Probs(r.probs[i], r.caseOf(f, r.step, target, source), r.batcher.Batch(f, r.step, r.step+1).Regressors)
	seen, soft := r.seen(f.Node, r.step)
	for state, p := range r.probs[i] {
		if p == 0 || i < heeded && (seen >= 0 && int(seen) != state || soft != nil && soft[state] == 0) {
			continue
		}
		own := math.Log(p)
		if seen < 0 && soft != nil {
			own += math.Log(soft[state])
		}
		r.branch(i+1, heeded, source, target+state*r.places[f.Node].first, logWeight+own)
	}
}

// count notes the weight of a move into a step, which record then adds to the statistics.
func (r *regimes) count(step, slice, source, target int, weight float64) {
	for i, node := range r.modes {
		f := r.familyAt(node, slice)
		stride := simd.Pad(f.Shape.Cases)
		if len(r.counts[i]) == 0 {
			r.counts[i] = simd.Zeros(r.counts[i], len(f.Shape.States)*stride)
		}
		r.counts[i][r.digit(target, node, 0)*stride+r.caseOf(f, step, target, source)] += weight
	}
}

func (r *regimes) record(stats network.Stats, step, slice int) error {
	for i, node := range r.modes {
		family, counts := r.Net.FamilyAt(node, slice), r.counts[i]
		f := &r.Net.Families[family]
		r.counts[i] = counts[:0]
		if f.Carried {
			continue
		}
		evaluator, err := r.evaluator(family)
		if err != nil {
			return err
		}
		// A mode counts as seen in each state, with that state's share of the weight.
		batch := r.batcher.Batch(f, step, step+1)
		batch.States = r.certain[:]
		batch.Soft = nil
		batch.Complete = true
		r.certain[0] = 0
		for weights := range slices.Chunk(counts, simd.Pad(f.Shape.Cases)) {
			evaluator.Accumulate(stats[family], batch, weights)
			r.certain[0]++
		}
	}
	return nil
}

// logMove returns the log weight of a path's edge into a slice that is connected.
func (r *regimes) logMove(path []int32, slice int) (logWeight float64) {
	for _, e := range r.incoming[path[slice]] {
		if slice == 0 && e.source == 0 || slice > 0 && e.source == int(path[slice-1]) {
			logWeight = e.logWeight
		}
	}
	return logWeight
}
