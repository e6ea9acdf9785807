package markov

import (
	"context"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
)

func TestLimitOfAwkwardChains(t *testing.T) {
	for name, test := range map[string]struct{ matrix, start, want []float64 }{
		"periodic":   {[]float64{0, 1, 0, 0, 0, 1, 1, 0, 0}, []float64{1, 0, 0}, []float64{1. / 3, 1. / 3, 1. / 3}},
		"tiny rates": {[]float64{1, 1e-30, 3e-30, 1}, []float64{0, 1}, []float64{0.75, 0.25}},
		"two classes": {[]float64{
			0.5, 0, 0, 0.5,
			0.1, 0.6, 0.3, 0,
			0, 0, 1, 0,
			1, 0, 0, 0}, []float64{0, 0.8, 0, 0.2}, []float64{0.4 * 2 / 3, 0, 0.6, 0.4 / 3}},
		"steep": {[]float64{0, 1, 0, 0, 1e-200, 0, 1, 0, 0, 1e-200, 0, 1, 0, 0, 1e-200, 1}, []float64{1, 0, 0, 0}, []float64{0, 0, 0, 1}},
	} {
		got, err := Limit(test.matrix, test.start, task.Start(context.Background(), "", false))
		if err != nil || !floats.EqualApprox(got, test.want, 1e-15) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, test.want)
		}
	}
}
