package accuracy

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func csv(text string) dataframe.DataFrame { return must(dbnkit.ParseCSV(strings.NewReader(text))) }

func normal(mean, variance float64, weights ...float64) dbnkit.Normal {
	n := dbnkit.Normal{Mean: []float64{mean}, Var: []float64{variance}}
	if weights != nil {
		n.Weights = [][]float64{weights}
	}
	return n
}

func gaussian(parents string, cases ...dbnkit.Normal) dbnkit.CPD {
	return dbnkit.Gaussian(cases, strings.Fields(parents)...)
}

// binary is a table with the given probabilities of the second state.
func binary(parents string, second ...float64) dbnkit.CPD {
	var rows [][]float64
	for _, p := range second {
		rows = append(rows, []float64{1 - p, p})
	}
	return dbnkit.Table(rows, strings.Fields(parents)...)
}

// sticky is a chain of two states that stays with the given probability.
func sticky(name string, stay float64) dbnkit.Node {
	return dbnkit.Discrete(name, "0", "1").Starts(binary("", 0.5)).Follows(binary(name+"[t-1]", 1-stay, stay))
}

// observe simulates the observed nodes alone.
func observe(m *dbnkit.Model, steps int, options ...dbnkit.Option) dataframe.DataFrame {
	var observed []string
	for _, node := range m.Nodes() {
		if node.Observed {
			observed = append(observed, node.Name)
		}
	}
	return must(dbnkit.Simulate(m, steps, append(options, dbnkit.Nodes(observed...))...))
}

// gaps returns the root mean square and the largest difference over the columns whose names end as given.
func gaps(got, want dataframe.DataFrame, ending string) (rms, largest float64) {
	count := 0.0
	for _, name := range want.Names() {
		if !strings.HasSuffix(name, ending) {
			continue
		}
		ours := got.Col(name).Float()
		for i, x := range want.Col(name).Float() {
			rms, largest, count = rms+(ours[i]-x)*(ours[i]-x), max(largest, math.Abs(ours[i]-x)), count+1
		}
	}
	return math.Sqrt(rms / count), largest
}

func near(t *testing.T, what string, got, want []float64, within float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= within }) {
		t.Errorf("%s:\n got %.4g\nwant %.4g, within %g", what, got, want, within)
	}
}

func values(m *dbnkit.Model) []float64 { return m.Params().Col("value").Float() }

func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, which lacks %q", err, word)
		}
	}
}

func noise(n int) []float64 {
	rng, list := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
	for i := range list {
		list[i] = rng.NormFloat64()
	}
	return list
}
