package oracle

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// World is one sequence with a state for every discrete node and step.
type World struct {
	Case
	// Filled is the evidence with those states in it.
	Filled *evidence.Data
}

// Each calls visit with every world that a case of one sequence allows, and the
// log of its joint probability with the evidence.
func (c Case) Each(visit func(w World, logProb float64)) {
	w := World{c, &evidence.Data{Bounds: c.Data.Bounds, Series: slices.Clone(c.Data.Series)}}
	nodes := len(c.Net.Nodes())
	evaluators := make([]cpd.Evaluator, len(c.Net.Families))
	for node, v := range c.Net.Nodes() {
		if v.Discrete() {
			w.Filled.Series[node] = evidence.Series{States: make([]int32, c.Data.Steps())}
		}
	}
	var descend func(i int, logProb float64)
	descend = func(i int, logProb float64) {
		step := i / nodes
		if math.IsInf(logProb, -1) {
			return
		}
		if step == c.Data.Steps() {
			visit(w, logProb)
			return
		}
		node := c.Net.Order(step)[i%nodes]
		family := c.Net.FamilyAt(node, step)
		f, batch, which := w.Family(node, step)
		if f.Shape.States == nil {
			if evaluators[family] == nil {
				evaluators[family] = must(f.CPD.NewEvaluator())
			}
			logs := make([]float64, simd.Pad(f.Shape.Cases))
			evaluators[family].LogLikelihoods(logs, batch)
			descend(i+1, logProb+logs[which])
			return
		}
		probs := make([]float64, len(f.Shape.States))
		f.CPD.(cpd.Discrete).Probs(probs, which, batch.Regressors)
		for state, p := range probs {
			if seen := batch.State(0); seen >= 0 && int(seen) != state {
				continue
			}
			logP := logOf(p)
			if soft := batch.SoftRow(0, len(probs)); soft != nil {
				logP += logOf(soft[state])
			}
			w.Filled.Series[node].States[step] = int32(state)
			descend(i+1, logProb+logP)
		}
	}
	descend(0, 0)
}

// logOf is right for denormal numbers too.
func logOf(p float64) float64 {
	fraction, exponent := math.Frexp(p)
	return math.Log(fraction) + float64(exponent)*math.Ln2
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Family returns a node's family at a step, its evidence there, and its case in this world.
func (w World) Family(node, step int) (*network.Family, cpd.Batch, int) {
	f := &w.Net.Families[w.Net.FamilyAt(node, step)]
	return f, (&evidence.Batcher{Net: w.Net, Data: w.Data}).Batch(f, step, step+1), w.Filled.Case(w.Net, f, step)
}

// State returns a discrete node's state at a step.
func (w World) State(node, step int) int { return int(w.Filled.Series[node].States[step]) }

func (c Case) sequences() []Case {
	var list []Case
	for i, end := range c.Data.Bounds[1:] {
		list = append(list, c.Steps(c.Data.Bounds[i], end))
	}
	return list
}

// Score returns each sequence's log-likelihood.
func (c Case) Score() []float64 {
	var logliks []float64
	for _, one := range c.sequences() {
		terms := []float64{math.Inf(-1)}
		one.Each(func(_ World, logProb float64) { terms = append(terms, logProb) })
		logliks = append(logliks, floats.LogSumExp(terms))
	}
	return logliks
}

// Table holds a row for each node and step, as an engine writes it.
type Table [][][]float64

func (c Case) newTable() Table {
	t := make(Table, len(c.Net.Nodes()))
	for node := range t {
		t[node] = make([][]float64, c.Data.Steps())
	}
	return t
}

// posterior gives, for each node and step of one sequence, the probability of
// each case of its family together with each state.
func (c Case) posterior() Table {
	t, loglik := c.newTable(), c.Score()[0]
	c.Each(func(w World, logProb float64) {
		p := math.Exp(logProb - loglik)
		for node, rows := range t {
			for step := range rows {
				f := &c.Net.Families[c.Net.FamilyAt(node, step)]
				cell, stride := w.Filled.Case(c.Net, f, step), simd.Pad(f.Shape.Cases)
				if rows[step] == nil {
					rows[step] = make([]float64, stride*max(1, len(f.Shape.States)))
				}
				if f.Shape.States != nil {
					cell += w.State(node, step) * stride
				}
				rows[step][cell] += p
			}
		}
	})
	return t
}

// Smooth returns the marginals of every node given all of its sequence.
func (c Case) Smooth() Table {
	t := c.newTable()
	for i, one := range c.sequences() {
		for node, rows := range one.posterior() {
			for step, cells := range rows {
				f := &c.Net.Families[c.Net.FamilyAt(node, step)]
				row := make([]float64, 2*len(f.Shape.Columns))
				if f.Shape.States == nil {
					cpd.Marginals(row, f.CPD, f.Shape, (&evidence.Batcher{Net: c.Net, Data: one.Data}).Batch(f, step, step+1), cells)
				} else {
					for cases := range slices.Chunk(cells, simd.Pad(f.Shape.Cases)) {
						row = append(row, floats.Sum(cases))
					}
				}
				t[node][c.Data.Bounds[i]+step] = row
			}
		}
	}
	return t
}

// Filter returns the marginals of every node given its sequence so far, and each step's log-likelihood.
func (c Case) Filter() (Table, []float64) {
	t, logliks := c.newTable(), make([]float64, c.Data.Steps())
	for i, first := range c.Data.Bounds[:c.Data.Sequences()] {
		before := 0.0
		for step := first; step < c.Data.Bounds[i+1]; step++ {
			sofar := c.Steps(first, step+1)
			for node, rows := range sofar.Smooth() {
				t[node][step] = rows[step-first]
			}
			logliks[step] = sofar.Score()[0] - before
			before += logliks[step]
		}
	}
	return t, logliks
}

// Expect returns the expected statistics. A node without children adds nothing at
// the steps where it has no evidence, and the copies of a static node add nothing.
func (c Case) Expect() network.Stats {
	stats := c.Net.NewStats()
	for _, one := range c.sequences() {
		for node, rows := range one.posterior() {
			isParent := slices.ContainsFunc(c.Net.Families, func(f network.Family) bool {
				return slices.ContainsFunc(f.Parents, func(p network.Parent) bool { return p.Variable == node })
			})
			for step, cells := range rows {
				family := c.Net.FamilyAt(node, step)
				f := &c.Net.Families[family]
				if f.Carried || !isParent && !one.hasEvidence(node, step) {
					continue
				}
				evaluator := must(f.CPD.NewEvaluator())
				batch := (&evidence.Batcher{Net: c.Net, Data: one.Data}).Batch(f, step, step+1)
				for state := range max(1, len(f.Shape.States)) {
					if f.Shape.States != nil {
						batch.States, batch.Soft = []int32{int32(state)}, nil
					}
					evaluator.Accumulate(stats[family], batch, cells[state*simd.Pad(f.Shape.Cases):][:simd.Pad(f.Shape.Cases)])
				}
			}
		}
	}
	return stats
}

func (c Case) hasEvidence(node, step int) bool {
	v, s := &c.Net.Variables[node], &c.Data.Series[node]
	return c.state(node, step) >= 0 || s.Soft != nil && !math.IsNaN(s.Soft[step*len(v.States)]) || s.Values != nil && !math.IsNaN(s.Values[step*len(v.Columns)])
}

func (c Case) evidenceBelow(node, step int) bool {
	for later := step; later < c.Data.Steps(); later++ {
		for child := range c.Net.Nodes() {
			if slices.Contains(c.Net.Families[c.Net.FamilyAt(child, later)].Parents, network.Parent{Variable: node, Lag: later - step}) &&
				(c.hasEvidence(child, later) || c.evidenceBelow(child, later)) {
				return true
			}
		}
	}
	return false
}

// Decode returns, for each sequence, the log probability of the best path and of
// the given one. Missing or soft values of observed nodes with no evidence below
// them are summed out.
func (c Case) Decode(path Table) (best, given []float64) {
	for i, one := range c.sequences() {
		var chosen [][2]int
		var key []byte
		for node, v := range c.Net.Nodes() {
			for step := range one.Data.Steps() {
				if v.Discrete() && (!v.Observed || one.state(node, step) >= 0 || one.evidenceBelow(node, step)) {
					chosen = append(chosen, [2]int{node, step})
					key = append(key, byte(path[node][c.Data.Bounds[i]+step][0]))
				}
			}
		}
		wanted := string(key)
		terms := map[string][]float64{wanted: {math.Inf(-1)}}
		one.Each(func(w World, logProb float64) {
			for k, at := range chosen {
				key[k] = byte(w.State(at[0], at[1]))
			}
			terms[string(key)] = append(terms[string(key)], logProb)
		})
		top := math.Inf(-1)
		for _, list := range terms {
			top = max(top, floats.LogSumExp(list))
		}
		best, given = append(best, top), append(given, floats.LogSumExp(terms[wanted]))
	}
	return best, given
}
