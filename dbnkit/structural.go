package dbnkit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Variances are the sizes of the noises in [LocalLevel], [LocalTrend], [Seasonal]
// and [ConstantVelocity]. [Fit] starts from them, and one that is 0 stays 0.
type Variances struct {
	// Level, Slope and Season are the variances of each step's change.
	Level, Slope, Season float64
	// Acceleration is the variance that a velocity gains in a unit of time.
	Acceleration float64
	// Noise is the variance of a reading.
	Noise float64
}

// LocalLevel returns a random walk, "level", that the column reads with noise. Its start is [Diffuse].
func LocalLevel(column string, v Variances) (*Model, error) {
	return structural("LocalLevel", column, v, Variances{Level: v.Level, Noise: v.Noise}, false, 0)
}

// LocalTrend is [LocalLevel] with a "slope", itself a random walk, that is added to the level at each step.
func LocalTrend(column string, v Variances) (*Model, error) {
	return structural("LocalTrend", column, v, Variances{Level: v.Level, Slope: v.Slope, Noise: v.Noise}, true, 0)
}

// Seasonal is [LocalLevel], or [LocalTrend] if v has a Slope, plus a "season" whose
// values over any period of steps sum to a noise.
func Seasonal(column string, period int, v Variances) (*Model, error) {
	if period < 2 || period > network.MaxLag {
		return nil, fmt.Errorf("Seasonal: the period must be from 2 to %d, not %d", network.MaxLag, period)
	}
	return structural("Seasonal", column, v, Variances{Level: v.Level, Slope: v.Slope, Season: v.Season, Noise: v.Noise}, v.Slope != 0, period)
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

// sumOf is the weighted sum of scalar parents plus a noise, of which only the variance is learned.
func sumOf(weight, variance float64, parents ...string) CPD {
	weights := [][]float64{slices.Repeat([]float64{weight}, len(parents))}
	return Gaussian([]Normal{{Mean: []float64{0}, Weights: weights, Var: []float64{variance}}}, parents...).Fix("mean", "weights")
}

func structural(name, column string, given, v Variances, sloped bool, period int) (*Model, error) {
	taken := []string{column}
	level := unusedName("level", taken)
	slope := unusedName("slope", taken)
	season := unusedName("season", taken)
	walk := func(node string, follows CPD) Node { return Scalar(node).Starts(Diffuse()).Follows(follows) }
	parts, read := []Part{walk(level, sumOf(1, v.Level, level+"[t-1]"))}, []string{level}
	if sloped {
		parts = []Part{walk(level, sumOf(1, v.Level, level+"[t-1]", slope+"[t-1]")), walk(slope, sumOf(1, v.Slope, slope+"[t-1]"))}
	}
	if period > 0 {
		parts = append(parts, walk(season, sumOf(-1, v.Season, lagsOf(season, period-1)...)))
		read = append(read, season)
	}
	return construct(name, checkVariances(given, v), append(parts, Scalar(column).Observe().Follows(sumOf(1, v.Noise, read...)))...)
}

func lagsOf(node string, order int) (parents []string) {
	for lag := 1; lag <= order; lag++ {
		parents = append(parents, phrase.Lagged(node, lag))
	}
	return parents
}

// construct builds a model unless its arguments were at fault.
func construct(name string, err error, parts ...Part) (m *Model, _ error) {
	if err == nil {
		m, err = NewModel(parts...)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

// ConstantVelocity returns a body, in one to three dimensions, whose velocity is a
// random walk in continuous time and whose position the columns read. The times may
// be uneven. The node "state" has the columns x, y, z and vx, vy, vz, or true_x and
// so on if the data has such a name. Its start is [Diffuse].
func ConstantVelocity(columns []string, v Variances) (*Model, error) {
	n := len(columns)
	if n < 1 || n > 3 {
		return nil, fmt.Errorf("ConstantVelocity: name from 1 to 3 columns, not %d", n)
	}
	states := slices.Concat([]string{"x", "y", "z"}[:n], []string{"vx", "vy", "vz"}[:n])
	if slices.ContainsFunc(states, func(name string) bool { return slices.Contains(columns, name) }) {
		for i := range states {
			states[i] = unusedName("true_"+states[i], columns)
		}
	}
	state := unusedName("state", columns)
	strength := Parameter(unusedName("acceleration", columns), v.Acceleration).Above(0)
	if v.Acceleration == 0 {
		strength = strength.Fix()
	}
	motion := Terms{Var: slices.Concat(slices.Repeat([]Term{"0"}, n), slices.Repeat([]Term{strength.Name}, n))}
	reading := Normal{Mean: make([]float64, n), Var: slices.Repeat([]float64{v.Noise}, n)}
	for range states {
		motion.Weights = append(motion.Weights, slices.Repeat([]Term{"0"}, 2*n))
	}
	for i := range n {
		reading.Weights = append(reading.Weights, make([]float64, 2*n))
		motion.Weights[i][n+i], reading.Weights[i][i] = "1", 1
	}
	return construct("ConstantVelocity", checkVariances(v, Variances{Acceleration: v.Acceleration, Noise: v.Noise}), strength,
		Vector(state, states...).Starts(Diffuse()).Follows(ContinuousTime(motion, state+"[t-1]")),
		Vector(unusedName("reading", columns), columns...).Observe().Follows(Gaussian([]Normal{reading}, state).Fix("mean", "weights")))
}

// VAR returns a blank vector autoregression: the columns, as the node "observation",
// are linear in their last order values, with an intercept and correlated noise.
// The first order rows are [Diffuse], so [Fit] on complete data is least squares.
func VAR(columns []string, order int) (*Model, error) {
	if order < 1 || order > network.MaxLag {
		return nil, fmt.Errorf("VAR: the order must be from 1 to %d, not %d", network.MaxLag, order)
	}
	node := unusedName("observation", columns)
	return construct("VAR", nil, Vector(node, columns...).Observe().Starts(Diffuse()).Follows(Gaussian(nil, lagsOf(node, order)...).WithCovariance("full")))
}
