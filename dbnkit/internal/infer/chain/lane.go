package chain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/markov"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// lane evaluates the evidence, and gathers statistics, for one goroutine.
type lane struct {
	*chain
	batcher    evidence.Batcher
	evaluators []cpd.Evaluator // by family, for the witnesses
	visit      func(*lane, *markov.Block)
	stats      network.Stats
	rows, lone []float64
	belief     engine.Belief
}

// blankLane returns a lane that cannot yet evaluate evidence.
func (c *chain) blankLane(visit func(*lane, *markov.Block)) *lane {
	return &lane{chain: c, visit: visit, batcher: evidence.Batcher{Net: c.Net, Data: c.Data}, evaluators: make([]cpd.Evaluator, len(c.Net.Families))}
}

func (c *chain) newLane(visit func(*lane, *markov.Block)) (*lane, error) {
	l := c.blankLane(visit)
	return l, l.equip()
}

// equip makes the evaluators that the witnesses lack.
func (l *lane) equip() (err error) {
	for _, node := range l.witnesses {
		for _, family := range l.Net.Variables[node].Families {
			if l.evaluators[family] != nil {
				continue
			}
			if l.evaluators[family], err = l.Net.Families[family].CPD.NewEvaluator(); err != nil {
				l.evaluators[family] = nil
				return l.Net.Blame(&l.Net.Families[family], err)
			}
		}
	}
	return nil
}

func (l *lane) Visit(b *markov.Block) { l.visit(l, b) }

func (l *lane) LogLikelihoods(dst []float64, first, end int) {
	if len(l.witnesses) == 0 {
		l.spread(dst, nil)
	}
	for i, node := range l.witnesses {
		if i == 0 {
			l.witnessLogs(dst, node, first, end)
			continue
		}
		l.rows = simd.Resize(l.rows, len(dst))
		l.witnessLogs(l.rows, node, first, end)
		simd.Add(dst, dst, l.rows)
	}
	l.applyLabels(dst, first, end)
}

// loneStride is the stride of a family with one case.
var loneStride = simd.Pad(1)

func (l *lane) witnessLogs(dst []float64, node, first, end int) {
	l.Data.Runs(l.Net, node, first, end, func(family, from, to int) {
		f, rows := &l.Net.Families[family], dst[(from-first)*l.stride:(to-first)*l.stride]
		if f.Shape.Cases == l.size {
			l.evaluators[family].LogLikelihoods(rows, l.batcher.Batch(f, from, to))
			return
		}
		l.lone = simd.Resize(l.lone, (to-from)*loneStride)
		l.evaluators[family].LogLikelihoods(l.lone, l.batcher.Batch(f, from, to))
		l.spread(rows, l.lone)
	})
}

// spread gives every state the log-likelihood of a lone case, or 0 if lone is nil.
func (l *lane) spread(rows, lone []float64) {
	simd.Fill(rows, simd.Never)
	for t := range len(rows) / l.stride {
		value := 0.0
		if lone != nil {
			value = lone[t*loneStride]
		}
		simd.Fill(rows[t*l.stride:][:l.size], value)
	}
}

// applyLabels adds the evidence on the state itself.
func (l *lane) applyLabels(dst []float64, first, end int) {
	if l.Data.Series[l.state].Empty() {
		return
	}
	batch := l.batcher.Batch(&l.Net.Families[l.Net.FamilyAt(l.state, 0)], first, end)
	for t := range batch.Steps {
		row := dst[t*l.stride:][:l.size]
		if state := batch.State(t); state >= 0 {
			kept := row[state]
			simd.Fill(row, math.Inf(-1))
			row[state] = kept
		}
		for state, likelihood := range batch.SoftRow(t, l.size) {
			row[state] += cpd.LogOf(likelihood)
		}
	}
}

// findImpossible applies a step's evidence node by node until no state is left.
func (l *lane) findImpossible(step int, reachable []bool) error {
	row, culprit := make([]float64, l.stride), l.state
	l.applyLabels(row, step, step+1)
	for _, node := range l.witnesses {
		for state := range reachable {
			reachable[state] = reachable[state] && row[state] > simd.Never
		}
		if !slices.Contains(reachable, true) {
			break
		}
		l.witnessLogs(row, node, step, step+1)
		culprit = node
	}
	return evidence.Impossible(step, &l.Net.Variables[culprit])
}

func (l *lane) accumulate(b *markov.Block) {
	if l.stats == nil {
		l.stats = l.Net.NewStats()
	}
	posterior := func(first, end int) []float64 { return b.Posterior[(first-b.First)*l.stride : (end-b.First)*l.stride] }
	firstFamily := l.Net.FamilyAt(l.state, 0)
	if l.first != l.next {
		b.CountTransitions(l.stats[l.Net.FamilyAt(l.state, 1)].Counts)
	}
	l.Data.Runs(l.Net, l.state, b.First, b.End, func(family, first, end int) {
		for step := first; family == firstFamily && step < end; step++ {
			for entry, state := range l.first.State {
				l.stats[family].Counts[entry] += posterior(step, step+1)[state]
			}
		}
	})
	for _, node := range l.witnesses {
		l.Data.Runs(l.Net, node, b.First, b.End, func(family, first, end int) {
			f := &l.Net.Families[family]
			l.evaluators[family].Accumulate(l.stats[family], l.batcher.Batch(f, first, end), l.caseWeights(f, posterior(first, end)))
		})
	}
}

// caseWeights turns the state's posterior into weights over a family's cases.
func (l *lane) caseWeights(f *network.Family, posterior []float64) []float64 {
	if f.Shape.Cases == l.size {
		return posterior
	}
	steps := len(posterior) / l.stride
	l.lone = simd.Resize(l.lone, steps*loneStride)
	clear(l.lone)
	for t := range steps {
		l.lone[t*loneStride] = floats.Sum(posterior[t*l.stride:][:l.size])
	}
	return l.lone
}
