package learn

import (
	"errors"
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/search"
)

// Uncertainty is the curvature of the objective at a fit.
type Uncertainty struct {
	space  *free.Space
	at     []float64
	spread search.Spread
}

// Errors returns the standard error of each of the numbers that list reads from a
// network: NaN where one is fixed, or is among those that the data leaves undetermined.
func (u *Uncertainty) Errors(list func(*network.Network) []float64) (errs []float64, undetermined []int) {
	return u.spread.Errors(u.at, func(x []float64) []float64 {
		net, err := u.space.At(x)
		if err != nil {
			return nil
		}
		return list(net)
	})
}

// uncertainty takes the Hessian, unasked only after a search of few numbers.
func (p *problem) uncertainty(r *Run) (*Uncertainty, error) {
	const cheap, cheapWithNamed, most = 8, 30, 1000
	if p.Errors != nil && !*p.Errors || p.Errors == nil && (!r.searched || r.Stop != Converged) {
		return nil, nil
	}
	space, way := free.Over(r.Net, p.groups, r.pivoted), p.overall()
	switch n := len(space.Start); {
	case r.uncertainty != nil:
		return r.uncertainty, nil
	case n == 0, p.Errors == nil && n > cheap && (n > cheapWithNamed || len(space.Named) == 0 && p.Method != Direct):
		return nil, nil
	case !way.scores:
		return nil, errors.New("the engine gives no likelihood")
	case n > most || way.noisy && n > mostDifferenced:
		return nil, fmt.Errorf("%d free parameters are too many", n)
	}
	p.Task.Stage("Fit: standard errors", 0)
	u := &Uncertainty{space: space, at: space.Start}
	var err error
	if !way.noisy {
		u.spread, err = task.Await(p.Task, func() (search.Spread, error) {
			return search.Curvature(p.objective(space, p.Task, 0), u.at)
		})
		return u, err
	}
	surveyor := search.Surveyor{F: p.objective(space, p.Task, p.Seed+1), X: u.at, Rng: task.Random(p.Seed, -1)}
	for settled, left := false, 20; !settled && left > 0 && err == nil; left-- {
		settled, err = surveyor.Step()
	}
	u.spread = surveyor.Spread
	return u, err
}
