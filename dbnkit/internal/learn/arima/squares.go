package arima

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/optimize"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// farthest keeps a partial autocorrelation, as log odds, where the likelihood still feels it: within 0.99.
const farthest = 5.3

// squares is the conditional sum of squares of a process (Box and Jenkins 1970, chapter 7).
type squares struct {
	*series
	space  *free.Space
	values []float64
	// places has the place in the space's vector of each free coefficient.
	places []int
}

// minimiseSquares returns the network with the process that leaves the least of the values unexplained.
func (s *series) minimiseSquares(net *network.Network, values []float64) (*network.Network, error) {
	q := squares{series: s, space: free.Named(net), values: values}
	for k, i := range q.space.Named {
		if i != s.process.Variance && slices.Contains(s.process.Uses(), i) {
			q.places = append(q.places, k)
		}
	}
	best := make([]float64, len(q.places))
	if len(best) > 0 && dot(values, values) > 0 {
		var err error
		best, err = q.search()
		if err != nil {
			return nil, err
		}
	}
	params := q.paramsAt(best)
	variance, _ := q.meanSquare(params)
	if p := &params[s.process.Variance]; !p.Fixed && p.Max == nil && variance > 0 && (p.Min == nil || variance > *p.Min) {
		p.Value = variance
	}
	started, err := withValues(net, params)
	if err != nil {
		return net, nil //nolint:nilerr // beside a fixed coefficient the others may leave the stationary region; the fit then starts from 0
	}
	return started, nil
}

// search climbs from white noise. A mixed process has more tops, where its two
// sides nearly cancel, so it also climbs from two points where they do.
func (q squares) search() ([]float64, error) {
	starts := [][]float64{make([]float64, len(q.places))}
	ar, ma := q.process.AR[0].Params, q.process.MA[0].Params
	for _, side := range []float64{-2, 2} {
		if len(ar) == 0 || len(ma) == 0 {
			break
		}
		start := make([]float64, len(q.places))
		for j, k := range q.places {
			if i := q.space.Named[k]; i == ar[0] || i == ma[0] {
				start[j] = side
			}
		}
		starts = append(starts, start)
	}
	problem := optimize.Problem{Rough: true, Func: func(gradient, x []float64) (float64, error) {
		value := q.loglik(x)
		fd.Gradient(gradient, q.loglik, x, &fd.Settings{OriginKnown: true, OriginValue: value, Step: 1e-6})
		return value, q.task.Err()
	}}
	best := optimize.Point{X: starts[0], Value: math.Inf(-1)}
	for _, start := range starts {
		top, err := problem.Climb(start, optimize.Settings{Tolerance: 1e-2, MaxSteps: 100})
		if err == nil && top.Value > best.Value {
			best = top.Point
		}
	}
	for j, x := range best.X {
		best.X[j] = max(-farthest, min(x, farthest))
	}
	return best.X, q.task.Err()
}

func (q squares) paramsAt(x []float64) []model.Param {
	vector := slices.Clone(q.space.Start)
	for j, k := range q.places {
		vector[k] = x[j]
	}
	params := slices.Clone(q.space.Net.Params)
	_ = q.space.SetNamed(params, vector) // an overflow shows in the squares
	return params
}

// loglik is the conditional log-likelihood at the best variance, up to a constant.
func (q squares) loglik(x []float64) float64 {
	variance, count := q.meanSquare(q.paramsAt(x))
	return -float64(count) / 2 * math.Log(variance)
}

// meanSquare runs the process from a past of zeros. A missing value is taken to equal its forecast.
func (q squares) meanSquare(params []model.Param) (mean float64, count int) {
	ar := q.process.Expand(q.process.AR, params)
	ma := q.process.Expand(q.process.MA, params)
	slices.Reverse(ar)
	slices.Reverse(ma)
	past := make([]float64, len(ar)+len(q.values))
	noises := make([]float64, len(ma)+len(q.values))
	for step, value := range q.values {
		forecast := floats.Dot(ar, past[step:][:len(ar)]) - floats.Dot(ma, noises[step:][:len(ma)])
		if math.IsNaN(value) {
			value = forecast
		} else {
			count++
		}
		past[len(ar)+step] = value
		noises[len(ma)+step] = value - forecast
	}
	return floats.Dot(noises, noises) / float64(count), count
}
