package particle_test

import (
	"math"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

type verb = func(*dbnkit.Model, dataframe.DataFrame, ...dbnkit.Option) (dataframe.DataFrame, error)

var byParticles = dbnkit.Engine("particle")

func predict(m *dbnkit.Model, obs dataframe.DataFrame, options ...dbnkit.Option) (dataframe.DataFrame, error) {
	return dbnkit.Predict(m, obs, 3, options...)
}

func build(parts ...dbnkit.Part) *dbnkit.Model {
	m, err := dbnkit.NewModel(parts...)
	dbnkit.Check(err)
	return m
}

func normal(mean, sd string) dbnkit.CPD {
	return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": sd})
}

func exactly(value string) dbnkit.CPD {
	return dbnkit.Formula("deterministic", dbnkit.Args{"value": value})
}

func state(name string, start, next dbnkit.CPD) dbnkit.Node {
	return dbnkit.Scalar(name).Starts(start).Follows(next)
}

func sensor(name string, d dbnkit.CPD) dbnkit.Node { return dbnkit.Scalar(name).Observe().Follows(d) }

var (
	drift      = state("x", normal("0", "1"), normal("0.9*x[t-1]", "0.5"))
	linear     = build(drift, sensor("y", normal("x", "1")))
	volatility = build(drift, sensor("y", normal("0", "exp(x/2)")))
)

func rowsOf(lines ...string) dataframe.DataFrame {
	return dbnkit.Must(dbnkit.ParseCSV(strings.NewReader(strings.Join(lines, "\n"))))
}

// readings simulates the named nodes, and drops every seventh value.
func readings(m *dbnkit.Model, steps int, nodes ...string) dataframe.DataFrame {
	obs := dbnkit.Must(dbnkit.Simulate(m, steps, dbnkit.Nodes(nodes...), dbnkit.Seed(1)))
	for j, name := range obs.Names()[1:] {
		values := obs.Col(name).Float()
		for i := 2 * j; i < steps; i += 7 {
			values[i] = math.NaN()
		}
		obs = obs.Mutate(series.New(values, series.Float, name))
	}
	return obs
}

// agree checks every number of want, to within tolerance times the larger of 1 and the matching sd.
func agree(t *testing.T, title string, got, want dataframe.DataFrame, tolerance float64) {
	t.Helper()
	for _, name := range want.Names() {
		ours, sd := got.Col(name).Float(), want.Col(strings.Split(name, ".")[0]+".sd")
		for i, x := range want.Col(name).Float() {
			scale := 1.0
			if sd.Err == nil {
				scale = max(1, sd.Elem(i).Float())
			}
			if !(math.Abs(ours[i]-x) <= tolerance*scale) {
				t.Errorf("%s: %s in row %d is %v, want %v", title, name, i+1, ours[i], x)
				break
			}
		}
	}
}

func failsWith(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("the error %q lacks %q", err, word)
		}
	}
}
