package catalog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Variances are the sizes of the noises; see dbnkit.Variances.
type Variances struct{ Level, Slope, Season, Acceleration, Noise float64 }

// LocalLevel is a random walk read with noise (Durbin and Koopman 2012, chapter 2).
func LocalLevel(column string, v Variances, s Series) ([]model.Part, error) {
	return structural(column, v, false, s)
}

// LocalTrend is the local linear trend model.
func LocalTrend(column string, v Variances, s Series) ([]model.Part, error) {
	return structural(column, v, true, s)
}

// Seasonal is the basic structural model (Harvey 1989).
func Seasonal(column string, period int, v Variances, s Series) ([]model.Part, error) {
	s.Seasons = append([]Season{{float64(period), s.Harmonics}}, s.Seasons...)
	return structural(column, v, v.Slope != 0, s)
}

// checkVariances takes the variances that were given, and those of them that the model has.
func checkVariances(given, used Variances) error {
	switch {
	case given == Variances{}:
		return errors.New("all the variances are 0; for Fit, any rough positive guess will do")
	case fmt.Sprint(given) != fmt.Sprint(used): // NaN is for the model to refuse
		return fmt.Errorf("it has no use for some of the variances: it takes %+v of %+v", used, given)
	}
	return nil
}

// sumOf is weighted with one weight for all its scalar parents.
func sumOf(weight, variance float64, parents ...string) model.CPD {
	return weighted(slices.Repeat([]float64{weight}, len(parents)), variance, parents...)
}

// weighted is a weighted sum of the parents' columns plus a noise, of which only the variance is learned.
func weighted(weights []float64, variance float64, parents ...string) model.CPD {
	return gaussian([]model.Normal{{Mean: []float64{0}, Weights: [][]float64{weights}, Var: []float64{variance}}}, parents...).Fix("mean", "weights")
}

// ConstantVelocity is the model of white-noise acceleration in continuous time.
func ConstantVelocity(columns []string, v Variances) ([]model.Part, error) {
	n := len(columns)
	if n < 1 || n > 3 {
		return nil, fmt.Errorf("name from 1 to 3 columns, not %d", n)
	}
	states := slices.Concat([]string{"x", "y", "z"}[:n], []string{"vx", "vy", "vz"}[:n])
	if slices.ContainsFunc(states, func(name string) bool { return slices.Contains(columns, name) }) {
		for i := range states {
			states[i] = unusedName("true_"+states[i], columns)
		}
	}
	state := unusedName("state", columns)
	strength := model.Param{Name: unusedName("acceleration", columns), Value: v.Acceleration}.Above(0)
	if v.Acceleration == 0 {
		strength = strength.Fix()
	}
	motion := model.Terms{Var: slices.Concat(slices.Repeat([]model.Term{"0"}, n), slices.Repeat([]model.Term{strength.Name}, n))}
	reading := model.Normal{Mean: make([]float64, n), Var: slices.Repeat([]float64{v.Noise}, n)}
	for range states {
		motion.Weights = append(motion.Weights, slices.Repeat([]model.Term{"0"}, 2*n))
	}
	for i := range n {
		reading.Weights = append(reading.Weights, make([]float64, 2*n))
		motion.Weights[i][n+i], reading.Weights[i][i] = "1", 1
	}
	moves := model.CPD{Kind: model.KindContinuous, Parents: []string{state + "[t-1]"}, Dynamics: model.Dynamics{Terms: &motion}}
	parts := []model.Part{strength,
		vector(state, states...).Starts(diffuse()).Follows(moves),
		vector(unusedName("reading", columns), columns...).Observe().Follows(gaussian([]model.Normal{reading}, state).Fix("mean", "weights"))}
	return parts, checkVariances(v, Variances{Acceleration: v.Acceleration, Noise: v.Noise})
}

// VAR is a blank vector autoregression, conditional on its first rows.
func VAR(columns []string, order int) ([]model.Part, error) {
	if order < 1 || order > network.MaxLag {
		return nil, fmt.Errorf("the order must be from 1 to %d, not %d", network.MaxLag, order)
	}
	node := unusedName("observation", columns)
	return []model.Part{vector(node, columns...).Observe().Starts(diffuse()).Follows(gaussian(nil, lagsOf(node, order)...).WithCovariance("full"))}, nil
}
