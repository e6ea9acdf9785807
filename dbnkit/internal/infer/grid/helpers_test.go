package grid_test

import (
	"math"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

type verb = func(*dbnkit.Model, dataframe.DataFrame, ...dbnkit.Option) (dataframe.DataFrame, error)

var (
	byGrid   = dbnkit.Engine("grid")
	byKalman = dbnkit.Engine("kalman")
	nan      = math.NaN()

	drift  = state(normal("0", "1"), normal("0.9*x[t-1]", "0.5"))
	linear = build(drift, sensor(normal("x", "1")))
)

func normal(mean, sd string) dbnkit.CPD {
	return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": sd})
}

func law(name string, pairs ...string) dbnkit.CPD {
	args := dbnkit.Args{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i]] = pairs[i+1]
	}
	return dbnkit.Formula(name, args)
}

func state(initial, later dbnkit.CPD) dbnkit.Node {
	return dbnkit.Scalar("x").Starts(initial).Follows(later)
}

func sensor(d dbnkit.CPD) dbnkit.Node { return dbnkit.Scalar("y").Observe().Follows(d) }

func build(parts ...dbnkit.Part) *dbnkit.Model { return must(dbnkit.NewModel(parts...)) }

func column(name string, values ...float64) series.Series {
	return series.New(values, series.Float, name)
}

func readings(values ...float64) dataframe.DataFrame { return dataframe.New(column("y", values...)) }

// simulated has gaps at the start and in the middle.
func simulated(m *dbnkit.Model, steps int) dataframe.DataFrame {
	y := dbnkit.Must(dbnkit.Simulate(m, steps, dbnkit.Seed(3))).Col("y").Float()
	y[0], y[steps/2], y[steps/2+1] = nan, nan, nan
	return readings(y...)
}

func predict(m *dbnkit.Model, obs dataframe.DataFrame, options ...dbnkit.Option) (dataframe.DataFrame, error) {
	return dbnkit.Predict(m, obs, 3, options...)
}

func lagged(m *dbnkit.Model, obs dataframe.DataFrame, options ...dbnkit.Option) (dataframe.DataFrame, error) {
	return dbnkit.Smooth(m, obs, append(options, dbnkit.Lag(2))...)
}

func backtest(m *dbnkit.Model, obs dataframe.DataFrame, options ...dbnkit.Option) (dataframe.DataFrame, error) {
	return dbnkit.Backtest(m, obs, 2, options...)
}

func run(t *testing.T, title string, v verb, m *dbnkit.Model, obs dataframe.DataFrame, options ...dbnkit.Option) dataframe.DataFrame {
	t.Helper()
	result, err := v(m, obs, options...)
	if err != nil {
		t.Errorf("%s: %v", title, err)
	}
	return result
}

// agree compares every column of want, and reports the first difference.
func agree(t *testing.T, title string, got, want dataframe.DataFrame, tolerance float64) {
	t.Helper()
	if got.Err != nil || want.Err != nil {
		return // run has reported it
	}
	for _, name := range want.Names() {
		values := got.Col(name).Float()
		for row, expected := range want.Col(name).Float() {
			if math.IsNaN(expected) != math.IsNaN(values[row]) || math.Abs(values[row]-expected) > tolerance {
				t.Errorf("%s: %s in row %d is %.12g, want %.12g", title, name, row+1, values[row], expected)
				return
			}
		}
	}
}

// plainly is the textbook forward-backward pass on one fixed grid of midpoints.
// It returns the smoothed moments and the log-likelihood.
func plainly(low, high float64, n int, y []float64, initial func(x float64) float64, move, see func(from, to float64) float64) (dataframe.DataFrame, dataframe.DataFrame) {
	step, x, matrix := (high-low)/float64(n), make([]float64, n), make([]float64, n*n)
	for i := range x {
		x[i] = low + (float64(i)+0.5)*step
	}
	for cell := range matrix {
		matrix[cell] = step * move(x[cell/n], x[cell%n])
	}
	forward, predicted, loglik := make([][]float64, len(y)), make([][]float64, len(y)), 0.0
	for t := range y {
		forward[t], predicted[t] = make([]float64, n), make([]float64, n)
		total := 0.0
		for j := range x {
			if t == 0 {
				predicted[t][j] = step * initial(x[j])
			}
			for i := 0; t > 0 && i < n; i++ {
				predicted[t][j] += forward[t-1][i] * matrix[i*n+j]
			}
			if forward[t][j] = predicted[t][j]; !math.IsNaN(y[t]) {
				forward[t][j] *= see(x[j], y[t])
			}
			total += forward[t][j]
		}
		for j := range x {
			forward[t][j] /= total
		}
		loglik += math.Log(total)
	}
	means, sds := make([]float64, len(y)), make([]float64, len(y))
	for t := len(y) - 1; t >= 0; t-- {
		for i := range x {
			if t < len(y)-1 {
				gain := 0.0
				for j, p := range predicted[t+1] {
					gain += matrix[i*n+j] * forward[t+1][j] / max(p, 1e-300)
				}
				forward[t][i] *= gain
			}
			means[t], sds[t] = means[t]+forward[t][i]*x[i], sds[t]+forward[t][i]*x[i]*x[i]
		}
		sds[t] = math.Sqrt(sds[t] - means[t]*means[t])
	}
	return dataframe.New(column("x.mean", means...), column("x.sd", sds...)), dataframe.New(column("loglik", loglik))
}

func must[T any](value T, err error) T {
	dbnkit.Check(err)
	return value
}
