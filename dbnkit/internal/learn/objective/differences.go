package objective

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// addDifferences takes central differences.
func (l *Likelihood) addDifferences(gradient []float64, space *free.Space, x []float64, net *network.Network) (float64, error) {
	const relativeStep = 1e-5 // near the cube root of the rounding error
	loglik, err := l.Value(net)
	if err != nil {
		return 0, err
	}
	return loglik, task.Parallel(len(x), func(i int) error {
		step := relativeStep * max(1, math.Abs(x[i]))
		moved := slices.Clone(x)
		for _, direction := range []float64{1, -1} {
			moved[i] = x[i] + direction*step
			near, err := space.At(moved)
			if err != nil {
				return err
			}
			value, err := l.Value(near)
			if err != nil {
				return err
			}
			gradient[i] += direction * (value - loglik) / (2 * step)
		}
		return nil
	})
}
