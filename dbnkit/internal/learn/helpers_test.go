package learn_test

import (
	"math"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

type (
	rows    = [][]float64
	numbers = []float64
)

// must panics, which fails the test with the error and its place.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func build(parts ...dbnkit.Part) *dbnkit.Model { return must(dbnkit.NewModel(parts...)) }

func fit(m *dbnkit.Model, obs dataframe.DataFrame, options ...dbnkit.Option) dbnkit.FitResult {
	return must(dbnkit.Fit(m, obs, options...))
}

// observed simulates the observed nodes.
func observed(m *dbnkit.Model, steps int, options ...dbnkit.Option) dataframe.DataFrame {
	for _, node := range m.Nodes() {
		if node.Observed {
			options = append(options, dbnkit.Nodes(node.Name))
		}
	}
	return must(dbnkit.Simulate(m, steps, options...))
}

func column(name string, values []float64) dataframe.DataFrame {
	return dataframe.New(series.New(values, series.Float, name))
}

// mapped returns the frame with f applied to each value of a column.
func mapped(df dataframe.DataFrame, name string, f func(row int, x float64) float64) dataframe.DataFrame {
	values := df.Col(name).Float()
	for i, x := range values {
		values[i] = f(i, x)
	}
	return df.Mutate(series.New(values, series.Float, name))
}

func csv(text string) dataframe.DataFrame { return must(dbnkit.ParseCSV(strings.NewReader(text))) }

func loglik(m *dbnkit.Model, obs dataframe.DataFrame, options ...dbnkit.Option) float64 {
	return must(dbnkit.Score(m, obs, options...)).Col("loglik").Sum()
}

func normal(mean, variance float64, weights ...float64) dbnkit.Normal {
	n := dbnkit.Normal{Mean: numbers{mean}, Var: numbers{variance}}
	if weights != nil {
		n.Weights = rows{weights}
	}
	return n
}

func gaussian(n dbnkit.Normal, parents ...string) dbnkit.CPD {
	return dbnkit.Gaussian([]dbnkit.Normal{n}, parents...)
}

// sticky is a hidden chain of two states, a and b.
func sticky(name string, stayA, stayB float64) dbnkit.Node {
	return dbnkit.Discrete(name, "a", "b").Starts(dbnkit.Table(rows{{0.5, 0.5}})).
		Follows(dbnkit.Table(rows{{stayA, 1 - stayA}, {1 - stayB, stayB}}, name+"[t-1]"))
}

func blankChain(name string) dbnkit.Node {
	return dbnkit.Discrete(name, "a", "b").Starts(dbnkit.Table(nil)).Follows(dbnkit.Table(nil, name+"[t-1]"))
}

// twoRegimes is a Gaussian HMM of the column y.
func twoRegimes(a, b dbnkit.Normal) *dbnkit.Model {
	return build(sticky("s", 0.9, 0.8), dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{a, b}, "s")))
}

// cells lists a column of a Params frame by "node parameter | parents", with "initial " before initial ones.
func cells(params dataframe.DataFrame, name string) map[string]float64 {
	byKey := map[string]float64{}
	for i, value := range params.Col(name).Float() {
		text := func(c int) string { return strings.TrimPrefix(params.Elem(i, c).String(), "NaN") }
		key := strings.TrimSpace(strings.TrimPrefix(text(1), "cpd") + " " + text(0) + " " + text(3))
		if text(2) != "" {
			key += " | " + text(2)
		}
		byKey[key] = value
	}
	return byKey
}

func values(m *dbnkit.Model) map[string]float64 { return cells(m.Params(), "value") }

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g within %g", what, got, want, tolerance)
	}
}

// sameNumbers compares all but the initial distributions, within tolerance times 1 + the size.
func sameNumbers(t *testing.T, got, want *dbnkit.Model, tolerance float64) {
	t.Helper()
	have := values(got)
	for key, value := range values(want) {
		if found, ok := have[key]; !ok {
			t.Errorf("%s is missing", key)
		} else if !strings.HasPrefix(key, "initial") {
			near(t, key, found, value, tolerance*(1+math.Abs(value)))
		}
	}
}

func neverFalls(t *testing.T, objectives []float64) {
	t.Helper()
	for i := 1; i < len(objectives); i++ {
		if !(objectives[i] >= objectives[i-1]-1e-9*(1+math.Abs(objectives[i]))) {
			t.Errorf("the objective falls from %.12g to %.12g at iteration %d", objectives[i-1], objectives[i], i)
			return
		}
	}
}

func objectives(r dbnkit.FitResult) []float64 { return r.Trace.Col("objective").Float() }

func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("the error is %v, and should mention %q", err, word)
		}
	}
}
