package dbnkit

import (
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/net/catalog"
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
// The options add further components to what is read.
//
// Options: [ARErrors], [Cycle], [Damped], [Drifting], [Readings], [Regressors], [Season], [Seed].
func LocalLevel(column string, v Variances, options ...Option) (*Model, error) {
	return ofSeries("LocalLevel", forStructural, options, func(s catalog.Series) ([]Part, error) {
		return catalog.LocalLevel(column, catalog.Variances(v), s)
	})
}

// LocalTrend is [LocalLevel] with a "slope", itself a random walk, that is added to the level at each step.
//
// Options: [ARErrors], [Cycle], [Damped], [Drifting], [Readings], [Regressors], [Season], [Seed].
func LocalTrend(column string, v Variances, options ...Option) (*Model, error) {
	return ofSeries("LocalTrend", forStructural, options, func(s catalog.Series) ([]Part, error) {
		return catalog.LocalTrend(column, catalog.Variances(v), s)
	})
}

// Seasonal is [LocalLevel], or [LocalTrend] if v has a Slope, plus a "season" whose
// values over any period of steps sum to a noise.
//
// Options: [ARErrors], [Cycle], [Damped], [Drifting], [Harmonics], [Readings], [Regressors], [Season], [Seed].
func Seasonal(column string, period int, v Variances, options ...Option) (*Model, error) {
	return ofSeries("Seasonal", forStructural|forSeasonal, options, func(s catalog.Series) ([]Part, error) {
		return catalog.Seasonal(column, period, catalog.Variances(v), s)
	})
}

// construct builds a model unless its arguments were at fault.
func construct(name string, parts []Part, err error) (m *Model, _ error) {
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
	parts, err := catalog.ConstantVelocity(columns, catalog.Variances(v))
	return construct("ConstantVelocity", parts, err)
}

// VAR returns a blank vector autoregression: the columns, as the node "observation",
// are linear in their last order values, with an intercept and correlated noise.
// The first order rows are [Diffuse], so [Fit] on complete data is least squares.
func VAR(columns []string, order int) (*Model, error) {
	parts, err := catalog.VAR(columns, order)
	return construct("VAR", parts, err)
}
