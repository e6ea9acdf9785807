package kalman

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// crowd evaluates the bystanders, whose evidence says nothing about the state. It
// serves one goroutine.
type crowd struct {
	*layout
	batcher     evidence.Batcher
	evaluators  []cpd.Evaluator // of each family
	logs        [][]float64     // for each bystander, the log-likelihood of each case
	weights     []float64
	step, slice int
}

func (l *layout) newCrowd() *crowd {
	return &crowd{layout: l, batcher: evidence.Batcher{Net: l.Net, Data: l.Data}, evaluators: make([]cpd.Evaluator, len(l.Net.Families)), logs: make([][]float64, len(l.bystanders))}
}

func (c *crowd) evaluator(family int) (_ cpd.Evaluator, err error) {
	if f := &c.Net.Families[family]; c.evaluators[family] == nil {
		if c.evaluators[family], err = f.CPD.NewEvaluator(); err != nil {
			c.evaluators[family] = nil
			return nil, c.Net.Blame(f, err)
		}
	}
	return c.evaluators[family], nil
}

// weigh evaluates the evidence of a step.
func (c *crowd) weigh(step, slice int) error {
	c.step, c.slice = step, slice
	for i, node := range c.bystanders {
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
func (c *crowd) logLikelihood(combination int) (sum float64, err error) {
	for i, node := range c.bystanders {
		term := c.logs[i][c.caseOf(c.familyAt(node, c.slice), c.step, combination, 0)]
		sum += term
		if !(term > simd.Never/2) {
			return 0, evidence.Impossible(c.step, &c.Net.Variables[node])
		}
	}
	return sum, nil
}

// accumulate adds a step's evidence to stats, given the posterior over the combinations.
func (c *crowd) accumulate(stats network.Stats, step, slice int, posterior []float64) error {
	for _, node := range c.bystanders {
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

func (c *crowd) caseWeights(f *network.Family, step int, posterior []float64) []float64 {
	c.weights = simd.Zeros(c.weights, simd.Pad(f.Shape.Cases))
	for combination, weight := range posterior {
		if weight > 0 {
			c.weights[c.caseOf(f, step, combination, 0)] += weight
		}
	}
	return c.weights
}

// marginal returns a bystander's distribution under a combination, as cpd.Marginals does.
func (c *crowd) marginal(f *network.Family, step, combination int) []float64 {
	stride := simd.Pad(f.Shape.Cases)
	c.weights = simd.Zeros(c.weights, stride+len(f.Shape.States)+2*len(f.Shape.Columns))
	c.weights[c.caseOf(f, step, combination, 0)] = 1
	cpd.Marginals(c.weights[stride:], f.CPD, f.Shape, c.batcher.Batch(f, step, step+1), c.weights)
	return c.weights[stride:]
}

// draw fills in a bystander's value. Without rng it takes the most probable state, or the mean.
func (c *crowd) draw(dst []float64, f *network.Family, step, combination int, rng *rand.Rand) {
	if f.Shape.States == nil && rng != nil {
		batch := c.batcher.Batch(f, step, step+1)
		copy(dst, batch.Values)
		cpd.SampleMissing(dst, f.CPD, c.caseOf(f, step, combination, 0), batch.Regressors, rng)
		return
	}
	marginal := c.marginal(f, step, combination)
	switch {
	case f.Shape.States == nil:
		for i := range dst {
			dst[i] = marginal[2*i]
		}
	case rng == nil:
		dst[0] = float64(floats.MaxIdx(marginal))
	default:
		dst[0] = float64(resample.Draw(marginal, rng.Float64()))
	}
}
