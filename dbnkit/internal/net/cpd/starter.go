package cpd

import (
	"math/rand/v2"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Starter is a distribution that finds its own starting values when it is blank.
type Starter interface {
	// Start returns the distribution that suits the examples, each of which is
	// complete and belongs to one of cases. They may be guesses, and there may be
	// none. No two cases come out equal, since EM would keep them so.
	Start(examples Batch, cases []int, prior Prior, rng *rand.Rand) (CPD, error)
}

// gather returns the statistics of examples whose cases are known. Each also
// gives a share, doubt, of its weight to the other cases.
func gather(d CPD, shape Shape, examples Batch, cases []int, doubt float64) (Stats, error) {
	stats := d.NewStats()
	evaluator, err := d.NewEvaluator()
	if err != nil {
		return stats, err
	}
	stride := simd.Pad(shape.Cases)
	dim := len(shape.Columns)
	regressors := len(shape.Regressors)
	piece := max(1, 1<<12/stride)
	weights := make([]float64, piece*stride)
	for first := 0; first < examples.Steps; first += piece {
		end := min(examples.Steps, first+piece)
		batch := Batch{Steps: end - first, Values: examples.Values[first*dim : end*dim], Complete: true, Regressors: examples.Regressors[first*regressors : end*regressors]}
		if examples.States != nil {
			batch.States = examples.States[first:end]
		}
		for i, c := range cases[first:end] {
			simd.Fill(weights[i*stride:][:shape.Cases], doubt/float64(shape.Cases))
			weights[i*stride+c] += 1 - doubt
		}
		evaluator.Accumulate(stats, batch, weights)
	}
	return stats, nil
}
