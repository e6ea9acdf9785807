package kalman

import (
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// emissions evaluates the emitters, whose evidence says nothing about the state. It
// serves one goroutine.
type emissions struct {
	*stateSpace
	batcher     evidence.Batcher
	evaluators  []cpd.Evaluator // of each family
	logs        [][]float64     // for each emission, the log-likelihood of each case
	weights     []float64
	step, slice int
}

func (l *stateSpace) newEmissions() *emissions {
	return &emissions{stateSpace: l, batcher: evidence.Batcher{Net: l.Net, Data: l.Data}, evaluators: make([]cpd.Evaluator, len(l.Net.Families)), logs: make([][]float64, len(l.emitters))}
}

func (c *emissions) evaluator(family int) (_ cpd.Evaluator, err error) {
	if f := &c.Net.Families[family]; c.evaluators[family] == nil {
		if c.evaluators[family], err = f.CPD.NewEvaluator(); err != nil {
			c.evaluators[family] = nil
			return nil, c.Net.Blame(f, err)
		}
	}
	return c.evaluators[family], nil
}

// weigh evaluates the evidence of a step.
func (c *emissions) weigh(step, slice int) error {
	c.step, c.slice = step, slice
	for i, node := range c.emitters {
		family := c.Net.FamilyAt(node, slice)
		f := &c.Net.Families[family]
		c.logs[i] = simd.Zeros(c.logs[i], simd.Pad(f.Shape.Cases))
		if c.Data.Series[node].Empty() {
			continue
		}
		evaluator, err := c.evaluator(family)
		if err != nil {
			return err
		}
		evaluator.LogLikelihoods(c.logs[i], c.batcher.Batch(f, step, step+1))
	}
	return nil
}

// logLikelihood returns that of the weighed step under a combination of the modes.
func (c *emissions) logLikelihood(combination int) (sum float64, err error) {
	for i, node := range c.emitters {
		term := c.logs[i][c.caseOf(c.familyAt(node, c.slice), c.step, combination, 0)]
		sum += term
		if !(term > simd.Never/2) {
			return 0, evidence.Impossible(c.step, &c.Net.Variables[node])
		}
	}
	return sum, nil
}

// accumulate adds a step's evidence to stats, given the posterior over the combinations.
func (c *emissions) accumulate(stats network.Stats, step, slice int, posterior []float64) error {
	for _, node := range c.emitters {
		if family := c.Net.FamilyAt(node, slice); !c.Data.Series[node].Empty() {
			f := &c.Net.Families[family]
			evaluator, err := c.evaluator(family)
			if err != nil {
				return err
			}
			evaluator.Accumulate(stats[family], c.batcher.Batch(f, step, step+1), c.caseWeights(f, step, posterior))
		}
	}
	return nil
}

func (c *emissions) caseWeights(f *network.Family, step int, posterior []float64) []float64 {
	c.weights = simd.Zeros(c.weights, simd.Pad(f.Shape.Cases))
	for combination, weight := range posterior {
		if weight > 0 {
			c.weights[c.caseOf(f, step, combination, 0)] += weight
		}
	}
	return c.weights
}

// marginal returns an emission's distribution under a combination, as cpd.Marginals does.
func (c *emissions) marginal(f *network.Family, step, combination int) []float64 {
	stride := simd.Pad(f.Shape.Cases)
	c.weights = simd.Zeros(c.weights, stride+len(f.Shape.States)+2*len(f.Shape.Columns))
	c.weights[c.caseOf(f, step, combination, 0)] = 1
	cpd.Marginals(c.weights[stride:], f.CPD, f.Shape, c.batcher.Batch(f, step, step+1), c.weights)
	return c.weights[stride:]
}
