package objective

import (
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// burnIn is a likelihood given each sequence's first steps: that of the whole, less that of the head.
type burnIn struct{ whole, head *Likelihood }

func newBurnIn(job *engine.Job, engineName string) (*burnIn, error) {
	whole, head, err := plan.SplitBurnIn(job)
	if err != nil {
		return nil, err
	}
	b := new(burnIn)
	b.whole, err = New(whole, engineName)
	if err != nil {
		return nil, err
	}
	b.head, err = New(head, engineName)
	return b, err
}

func (b *burnIn) addGradient(gradient []float64, space *free.Space, x []float64, net *network.Network) (float64, error) {
	loglik, err := b.whole.AddGradient(gradient, space, x, net)
	if err != nil {
		return 0, err
	}
	ofHead := make([]float64, len(gradient))
	given, err := b.head.AddGradient(ofHead, space, x, net)
	floats.Sub(gradient, ofHead)
	return loglik - given, err
}
